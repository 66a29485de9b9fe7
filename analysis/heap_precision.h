#pragma once

#include <optional>
#include <string>

#include "model/profile.h"

namespace fg {

/// Whether some allocations of a heap profile may have been passed over.
bool IsHeapSampled(const Profile& profile);

/// How well a metric's total is known: "1,099 samples", and of the heap "exact" or "sampled,
/// ±2.0%", with 95% confidence. Nothing if the profile does not say, or the total says it already.
std::optional<std::string> DescribePrecision(const Profile& profile, MetricId metric);

}  // namespace fg
