#pragma once

#include <sys/stat.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "symbols/elf/guarded_mapping.h"

namespace fg {

/// A private copy of a file, of which only the parts that are asked for are read. A mapping would
/// show whatever is written to the file later, and fault where it has shrunk. Here what has been
/// read stays as it was, and the rest cannot be read once the file has changed. Thread-safe.
class FileImage {
 public:
  /// Throws ObjectError unless `path` is a regular file. It may be deleted or replaced afterwards.
  /// With `always_copy`, View is Read.
  explicit FileImage(const std::string& path, bool always_copy = false);
  /// Copies bytes that are in no file.
  explicit FileImage(std::span<const char> bytes);
  FileImage(const FileImage&) = delete;
  FileImage& operator=(const FileImage&) = delete;
  ~FileImage();

  /// Whether descriptors are left for files that may never be needed.
  static bool HasRoomToSpare();

  /// Up to `size` bytes, for as long as this lives; none if the file changed before they were read.
  std::string_view Read(std::uint64_t offset, std::uint64_t size) const;
  std::string_view ReadAll() const { return Read(0, UINT64_MAX); }

  /// The same bytes, for a large table of which little is used: they may be part of a
  /// GuardedMapping, and then change with the file. Never give them to libelf or libdw.
  std::string_view View(std::uint64_t offset, std::uint64_t size) const;

  /// The whole copy, with zeros where nothing has been read yet.
  std::span<char> memory() const { return memory_; }

  /// Whether the file is still open and as it was. No other file can have its inode meanwhile.
  bool IsCurrent() const;

 private:
  enum class Block : std::uint8_t { kUnread, kRead, kLost };

  void Reserve(std::size_t size, std::string_view name);
  bool ReadBlocks(std::size_t first, std::size_t end) const;
  bool Copy(std::size_t offset, std::span<char> out) const;

  Descriptor file_;
  struct stat status_ {};
  std::span<char> memory_;
  mutable std::vector<std::atomic<Block>> blocks_;
  bool always_copy_ = true;
  mutable std::optional<GuardedMapping> mapping_;
  mutable std::mutex mutex_;
};

/// Whether `path` is a regular file. Paths come from recordings, and opening
/// anything else could block or have side effects.
bool IsRegularFile(const std::string& path);

}  // namespace fg
