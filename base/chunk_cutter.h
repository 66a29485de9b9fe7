#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/chunk_pipeline.h"
#include "base/input.h"

namespace fg {

struct TextChunk {
  enum class Fault { kNone, kLongLine, kLongRecord };

  std::size_t ticket = 0;
  std::string_view text;  ///< After kLongLine, the lines before the long one.
  Fault fault = Fault::kNone;
  bool unfinished = false;
  std::exception_ptr failure;  ///< Reported in the chunk's turn, after earlier faults.
};

/// Cuts an input into chunks at the starts of records. Threads may take turns.
///
/// In a plain file, a turn reads only the chunk's end, to find where the next one starts. The gap
/// before that is read afterwards, beside the other threads.
class ChunkCutter {
 public:
  ChunkCutter(Input& input, const ChunkPlan& plan);

  /// Reads straight into `buffer`, which the chunk points into. Gives nothing after the last.
  std::optional<TextChunk> Next(std::string& buffer);

 private:
  /// Bytes of a chunk that are still to be read.
  struct Gap {
    std::span<char> bytes;
    std::uint64_t offset = 0;  ///< In the file.
  };

  std::optional<TextChunk> TakeTurn(std::string& buffer, Gap& gap);
  bool CutByEnd(std::string& buffer, TextChunk& chunk, Gap& gap);
  void Fill(std::string& buffer, TextChunk& chunk);
  void Read(const Gap& gap) const;

  Input& input_;
  const ChunkPlan& plan_;
  std::mutex mutex_;
  std::string carried_;  ///< The start of the record that the last chunk stopped before.
  std::size_t tickets_ = 0;
  std::uint64_t file_size_ = 0;  ///< Zero unless the input is a plain file.
  std::uint64_t skipped_ = 0;    ///< Bytes that did not pass through `input_`.
  std::size_t end_bytes_;        ///< Grows until a record's start is usually among them.
  bool ended_ = false;
};

}  // namespace fg
