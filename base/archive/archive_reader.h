#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <string_view>

struct archive;

namespace fg {

/// Owns a reader of libarchive. Its user turns on only the formats and filters that it needs, so
/// that a static link takes in no others.
class ArchiveReader {
 public:
  /// Waits for at least one byte; zero means the end.
  using Fill = std::function<std::size_t(std::span<char>)>;

  ArchiveReader();
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;
  ~ArchiveReader();

  archive* get() const { return archive_; }

  /// Starts to read a stream that cannot seek. Returns libarchive's status.
  int Open(Fill fill);

  /// What libarchive says of its last failure. If that came from `fill`, rethrows it instead.
  std::string Problem() const;

  /// How many bytes `fill` has given, the last block of them, and whether it has ended.
  std::uint64_t filled() const { return filled_; }
  std::string_view last_block() const { return {block_.data(), block_size_}; }
  bool starved() const { return starved_; }

 private:
  archive* archive_;
  Fill fill_;
  std::string block_;
  std::size_t block_size_ = 0;
  std::uint64_t filled_ = 0;
  bool starved_ = false;
  std::exception_ptr failure_;  ///< It must not pass through C.
};

}  // namespace fg
