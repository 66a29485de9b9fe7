#pragma once

#include <string>

namespace fg {

/// A new folder in $TMPDIR that only this user can enter. It goes, with all that it holds, at the
/// end of the scope.
class PrivateFolder {
 public:
  /// Throws Error.
  PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace fg
