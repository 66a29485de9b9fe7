#pragma once

#include <algorithm>

#include "sampler/clock.h"
#include "sampler/waits/news.h"

namespace fg::waits {

inline Nanos Now() { return MonotonicNow().count(); }

/// Bounds what some chore costs over time, and lets it save up for a burst.
class Allowance {
 public:
  Allowance(double per_second, double burst) : per_second_(per_second), burst_(burst) {}

  bool HasLeft(Nanos now) {
    left_ = std::min(burst_, left_ + per_second_ * static_cast<double>(now - time_) / kSecond);
    time_ = now;
    return left_ > 0;
  }
  void Spend(double cost) { left_ -= cost; }

 private:
  double per_second_;
  double burst_;
  double left_ = burst_;
  Nanos time_ = Now();
};

}  // namespace fg::waits
