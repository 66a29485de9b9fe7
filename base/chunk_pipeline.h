#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "base/input.h"

namespace fg {

/// So many bytes after a chunk may be read, though they mean nothing, so that vector code needs no
/// special case at the end.
inline constexpr std::size_t kChunkPadding = 128;

/// One thread's share of reading a text file in chunks.
class ChunkWorker {
 public:
  virtual ~ChunkWorker() = default;

  /// Comes before Scan if the input's last line had no line feed, and one was added.
  virtual void OnUnfinishedLine() {}

  /// Runs beside other workers. `chunk` holds whole records, ends with a line feed, and stays valid
  /// until Commit returns.
  virtual void Scan(std::string_view chunk) = 0;

  /// Runs after Scan, alone and in the order of the input. `first_line` is the number of the
  /// chunk's first line. Returns how many lines the chunk has.
  virtual std::uint64_t Commit(std::uint64_t first_line) = 0;
};

/// Committing is serial, so more threads than this would only wait.
inline constexpr int kMostChunkThreads = 8;

struct ChunkPlan {
  int jobs = 0;
  std::size_t chunk_bytes = std::size_t{512} << 10;  ///< Stays in cache, and needs few hand-overs.

  /// Where the last record of `text` starts; zero if it has only one. `text` is whole lines.
  std::function<std::size_t(std::string_view text)> last_record_start;

  /// Called on a thread that has a chunk and no worker for it: once a thread, unless they are
  /// light.
  std::function<std::unique_ptr<ChunkWorker>()> make_worker;

  /// Workers keep nothing that is costly to make again. There are then more of them than threads,
  /// each is made when it is needed, and all commit on one thread: see CommitOnOneThread.
  bool has_light_workers = false;
};

/// Feeds all of `input`, a file or a pipe, through workers. Each holds two chunks at most.
/// Throws ParseError for a line past kMaxLineBytes or a record past kMaxRecordBytes.
void ProcessChunks(Input& input, const ChunkPlan& plan);

}  // namespace fg
