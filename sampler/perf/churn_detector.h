#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <optional>

namespace fg {

/// Tells when threads end so often that sampling misses much of their time.
///
/// The kernel starts each thread's period anew, so a thread loses half a period on average, and
/// one that is shorter than a period is never seen.
class ChurnDetector {
 public:
  explicit ChurnDetector(std::chrono::nanoseconds period) : period_(period) {}

  void CountExit(std::chrono::nanoseconds cpu_time) {
    ++exits_;
    sum_of_logs_ += std::log(std::max<double>(cpu_time.count(), 1000));
  }
  void CountSample(std::chrono::nanoseconds weight) { sampled_ += weight; }

  /// The CPU time of a typical thread, while they churn. Quick to say so, and slow to take it back.
  std::optional<std::chrono::nanoseconds> Judge(std::chrono::nanoseconds now) {
    constexpr std::int64_t kFewestExits = 8;
    constexpr std::int64_t kTolerableLoss = 10;  // One part in this many.
    constexpr std::chrono::milliseconds kWindow{250};
    const bool lossy = exits_ >= kFewestExits && exits_ * period_ / 2 * kTolerableLoss > sampled_;
    if (lossy || now >= window_end_) {
      typical_.reset();
      if (lossy) typical_.emplace(std::llround(std::exp(sum_of_logs_ / exits_)));
      exits_ = 0;
      sum_of_logs_ = 0;
      sampled_ = {};
      window_end_ = now + kWindow;
    }
    return typical_;
  }

 private:
  std::chrono::nanoseconds period_;
  std::int64_t exits_ = 0;
  double sum_of_logs_ = 0;
  std::chrono::nanoseconds sampled_{};
  std::chrono::nanoseconds window_end_{};
  std::optional<std::chrono::nanoseconds> typical_;
};

}  // namespace fg
