#pragma once

#include <algorithm>

#include "base/apportion.h"
#include "model/profile.h"

namespace fg {

inline WideCost EndOf(const Moment& moment) { return WideCost{moment.time} + moment.duration; }

/// Cuts a moment to the window, and says whether any of it is left.
inline bool Clip(Moment& moment, WideCost from, WideCost to) {
  if (moment.duration <= 0) return moment.time >= from && moment.time < to;
  const WideCost start = std::max<WideCost>(moment.time, from);
  const WideCost end = std::min(EndOf(moment), to);
  if (start >= end) return false;
  // As a difference of two roundings, so that neighbouring windows add up exactly.
  const auto cost_until = [&](WideCost time) {
    return moment.sample.value * (time - moment.time) / moment.duration;
  };
  moment.sample.value = static_cast<std::int64_t>(cost_until(end) - cost_until(start));
  moment.time = static_cast<std::int64_t>(start);
  moment.duration = static_cast<std::int64_t>(end - start);
  return true;
}

}  // namespace fg
