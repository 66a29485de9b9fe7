#pragma once

#include <chrono>
#include <ctime>

namespace fg {

/// CLOCK_MONOTONIC, which also stamps the samples of the kernel and of the agent.
inline std::chrono::nanoseconds MonotonicNow() {
  return std::chrono::steady_clock::now().time_since_epoch();
}

/// How often the kernel looks at CPU timers.
inline std::chrono::nanoseconds KernelTick() {
  timespec tick{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  return std::chrono::nanoseconds(tick.tv_nsec);
}

}  // namespace fg
