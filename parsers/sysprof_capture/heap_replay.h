#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "parsers/heap/heap_tally.h"

namespace fg::syscap {

/// Follows allocations and frees, in memory that follows the blocks that are live.
class HeapReplay {
 public:
  struct Event {
    std::int64_t time = 0;
    std::int32_t pid = 0;
    std::int32_t tid = 0;
    std::uint64_t block = 0;
    std::int64_t size = 0;  ///< Zero or less for a free.
    std::size_t trace = 0;
  };

  /// Events may be somewhat out of order, because each thread has a buffer of its own.
  void Add(const Event& event);

  /// By trace.
  std::vector<HeapUse> Finish() &&;

 private:
  void ReplayOldest(std::size_t count);
  void Replay(const Event& event);

  std::vector<Event> waiting_;
  absl::flat_hash_map<std::pair<std::int32_t, std::uint64_t>, Event> live_;
  absl::flat_hash_map<std::int32_t, std::uint64_t> newest_blocks_;  ///< By thread.
  HeapTally tally_;
};

}  // namespace fg::syscap
