#pragma once

#include <algorithm>
#include <cstddef>

#include "base/parallel.h"

namespace fg {

/// Calls `task` for each row below `count`: on all cores, if there are enough to be worth a thread.
/// For about a microsecond of work a row, such as taking a name apart.
template <typename Task>
void ForEachRow(std::size_t count, Task task) {
  constexpr std::size_t kBlock = 128;
  constexpr std::size_t kWorthThreads = 1000;
  ParallelFor((count + kBlock - 1) / kBlock, count < kWorthThreads ? 1 : 0, [&](std::size_t block) {
    const std::size_t end = std::min((block + 1) * kBlock, count);
    for (std::size_t row = block * kBlock; row < end; ++row) task(row);
  });
}

}  // namespace fg
