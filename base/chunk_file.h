#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/errors.h"
#include "base/input.h"

// Chunks that are compressed and checksummed one by one, so that any prefix of a file of them can
// be read. docs/fgs.md gives the layout.
namespace fg {

inline constexpr std::size_t kChunkTagBytes = 4;

/// Throws Error if `contents` is longer than kMaxRecordBytes.
std::string EncodeChunk(std::string_view tag, std::string_view contents);

struct Chunk {
  std::string tag;
  std::string contents;
  Position position;
};

/// A chunk that is cut short or fails its checksum. Those before it are sound.
class BrokenChunk : public ParseError {
 public:
  using ParseError::ParseError;
};

class ChunkReader {
 public:
  explicit ChunkReader(Input& input) : input_(input) {}

  /// Nothing at the end of the input. Throws BrokenChunk, or ParseError past a limit.
  std::optional<Chunk> Next();

  /// The two halves of Next. The second may run on any thread.
  std::optional<Chunk> NextCompressed();
  void Expand(Chunk& chunk) const;

 private:
  Input& input_;
  std::uint64_t expanded_bytes_ = 0;
};

void AppendLittleEndian32(std::uint32_t value, std::string& out);

/// Of the first four of `bytes`.
std::uint32_t ReadLittleEndian32(std::string_view bytes);

}  // namespace fg
