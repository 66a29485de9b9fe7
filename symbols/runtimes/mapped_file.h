#pragma once

#include <string>
#include <string_view>

namespace fg {

/// The contents of a symbol file, of which only the parts in use are read. It is empty unless the
/// path is a regular file that can be read.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  bool exists() const { return exists_; }
  std::string_view text() const { return text_; }

 private:
  void* mapping_ = nullptr;
  std::string copy_;  // For the files of /proc and /sys, which cannot be mapped.
  std::string_view text_;
  bool exists_ = false;
};

}  // namespace fg
