#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace fg {

/// A stream of bytes: a file, a pipe, or a decoder reading another stream.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Waits for at least one byte; zero means the end. `out` is not empty.
  virtual std::size_t ReadSome(std::span<char> out) = 0;

  /// If all bytes are in memory, those read so far too, gives them up. Nothing is left to read.
  virtual std::optional<std::string> TakeWhole() { return std::nullopt; }
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string bytes) : bytes_(std::move(bytes)) {}

  std::size_t ReadSome(std::span<char> out) override {
    const std::size_t size = bytes_.copy(out.data(), out.size(), done_);
    done_ += size;
    return size;
  }

  std::optional<std::string> TakeWhole() override {
    done_ = 0;
    return std::exchange(bytes_, {});
  }

 private:
  std::string bytes_;
  std::size_t done_ = 0;
};

/// Lets a reader look ahead in a stream that cannot seek.
class PeekableSource final : public ByteSource {
 public:
  explicit PeekableSource(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  /// The next `size` bytes, or all that remain. The view lasts until the next call.
  std::string_view Peek(std::size_t size);

  /// Consumes `size` bytes that Peek has shown.
  void Drop(std::size_t size) {
    start_ += size;
    is_whole_ = false;
  }

  std::size_t ReadSome(std::span<char> out) override;

  /// Only before any byte is consumed.
  std::optional<std::string> TakeWhole() override;

 private:
  std::unique_ptr<ByteSource> source_;
  std::string ahead_;
  std::size_t start_ = 0;
  bool is_whole_ = true;
  bool ended_ = false;  ///< A terminal would wait for a second end of file.
};

}  // namespace fg
