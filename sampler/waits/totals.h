#pragma once

#include <cstdint>
#include <vector>

#include "model/diagnostics.h"

namespace fg {

/// What a recording of waits came to, in nanoseconds summed over threads.
struct WaitTotals {
  std::int64_t running = 0;
  std::int64_t runnable = 0;
  std::int64_t blocked = 0;  ///< Without the idle time.
  std::int64_t idle = 0;
  std::int64_t glimpses = 0;  ///< Stacks that were taken of blocked threads.
  std::vector<Diagnostic> findings;

  std::int64_t busy() const { return running + runnable + blocked; }
};

}  // namespace fg
