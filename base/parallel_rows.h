#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "base/parallel.h"

namespace fg {

inline constexpr std::size_t kRowsInBlock = 128;
inline constexpr std::size_t kRowsWorthAThread = 500;

/// Calls `task` for each row below `count`: on all cores, if there are enough to be worth a thread.
/// For about a microsecond of work a row, such as taking a name apart.
template <typename Task>
void ForEachRow(std::size_t count, Task task) {
  const std::size_t threads = count / kRowsWorthAThread;
  ParallelFor((count + kRowsInBlock - 1) / kRowsInBlock,
              threads < 2 ? 1 : static_cast<int>(std::min<std::size_t>(threads, ResolveJobs(0))),
              [&](std::size_t block) {
                const std::size_t end = std::min((block + 1) * kRowsInBlock, count);
                for (std::size_t row = block * kRowsInBlock; row < end; ++row) task(row);
              });
}

/// The text that `make` gives for each row, as in ForEachRow. Threads that each kept a string for
/// every row would spend longer waiting for the allocator's lock than working.
template <typename Make>
std::vector<std::string> TextOfEachRow(std::size_t count, Make make) {
  std::vector<std::string> blocks(count / kRowsInBlock + 1);
  std::vector<std::size_t> ends(count);
  ForEachRow(count, [&](std::size_t row) {
    constexpr std::size_t kUsualBytes = 64;
    std::string& block = blocks[row / kRowsInBlock];
    if (block.empty()) block.reserve(kRowsInBlock * kUsualBytes);
    ends[row] = block.append(make(row)).size();
  });
  std::vector<std::string> texts;
  texts.reserve(count);
  for (std::size_t row = 0; row < count; ++row) {
    const std::size_t start = row % kRowsInBlock == 0 ? 0 : ends[row - 1];
    texts.emplace_back(blocks[row / kRowsInBlock], start, ends[row] - start);
  }
  return texts;
}

}  // namespace fg
