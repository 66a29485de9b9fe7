#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/output.h"

namespace fg {

/// A folder of files that is written whole or not at all. Until Commit they are in a hidden folder
/// beside it, which a fatal signal leaves there. Every failure throws Error.
class AtomicFolder {
 public:
  explicit AtomicFolder(const std::string& path);
  AtomicFolder(const AtomicFolder&) = delete;
  AtomicFolder& operator=(const AtomicFolder&) = delete;
  ~AtomicFolder();

  void AddFile(const std::string& name, const std::function<void(Output&)>& write);

  /// Throws if the folder is there, and holds anything but files with these names.
  void CheckReplaceable(const std::vector<std::string>& names) const;

  /// Replaces an old folder only if each of its files has a successor.
  void Commit();

 private:
  std::string name_;
  std::string target_;
  std::string hidden_;  ///< Holds the folders "new" and, at the end, "old".
  std::vector<std::string> files_;
};

}  // namespace fg
