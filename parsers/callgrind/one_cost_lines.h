#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace fg::callgrind {

/// The padding after a chunk lets this look past the end of a short line.
inline bool IsJump(const char* at) {
  const auto is = [at](const char* word) {
    return static_cast<int>(std::memcmp(at, word, 4) == 0);
  };
  return ((is("jcnd") | is("jump")) & static_cast<int>(at[4] == '=')) != 0;
}

/// Sums and counts the lines from `at` on that have so many positions and at most one cost, as
/// nearly all do in a file of one event, and the jumps between them. Returns the first line that it
/// leaves, which may be any: only on x86-64 does it take some. `at` is in a chunk, within a block
/// of costs.
const char* SumOneCostLines(const char* at, const char* end, std::size_t positions,
                            std::int64_t& sum, std::uint32_t& lines);

}  // namespace fg::callgrind
