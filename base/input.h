#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/byte_source.h"

namespace fg {

/// Told, from whichever thread reads, how many of a file's bytes have been read. `size` is zero
/// for a pipe.
using ProgressHandler = std::function<void(std::uint64_t done, std::uint64_t size)>;

/// One profile's bytes, decompressed and, if they are text, in UTF-8 with no byte-order mark.
/// Files and pipes behave alike. Files are read, never mapped, so that one which shrinks meanwhile
/// gives an Error and no signal.
class Input {
 public:
  /// "-" is standard input. Throws Error.
  static Input Open(const std::string& path, ProgressHandler on_progress = {});
  static Input FromBytes(std::string bytes, std::string name = "input");
  static Input FromSource(std::unique_ptr<ByteSource> source, std::string name);

  /// For messages: the path as given, or "<stdin>".
  const std::string& name() const { return name_; }

  /// The path, for finding files that lie beside this one; empty if there is none.
  const std::string& path() const { return path_; }

  /// For formats that must seek: a descriptor on which pread gives this input's bytes. It is -1
  /// for a pipe, and for a file that is compressed.
  int seekable_descriptor() const { return seekable_descriptor_; }

  /// How many bytes have been consumed.
  std::uint64_t offset() const { return offset_; }

  /// The next `size` bytes, or all that remain, left unconsumed. Valid until the next call.
  std::string_view Peek(std::size_t size) { return source_->Peek(size); }

  /// Fills `out`, unless the input ends first. Returns the number of bytes read.
  std::size_t Read(std::span<char> out);

  /// All that remains. Throws ParseError past kMaxWholeInputBytes.
  std::string ReadAll();

 private:
  Input(std::unique_ptr<ByteSource> raw, std::string name, int seekable_descriptor);

  std::unique_ptr<PeekableSource> source_;
  std::string name_;
  std::string path_;
  int seekable_descriptor_ = -1;
  std::uint64_t offset_ = 0;
};

}  // namespace fg
