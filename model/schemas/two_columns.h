#pragma once

#include <algorithm>
#include <string_view>

#include "model/profile.h"

namespace fg {

/// In a profile that holds both sides of a change, as folded stacks with two counts do, the metric
/// of the side before. The default metric is the side after.
inline constexpr std::string_view kBeforeMetric = "before";

inline bool HasTwoColumns(const Profile& profile) {
  return std::any_of(profile.metrics.begin(), profile.metrics.end(),
                     [](const Metric& metric) { return metric.name == kBeforeMetric; });
}

}  // namespace fg
