#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/profile.h"

// The metrics of a heap profile, whichever tool recorded it.
//
// Sample::count is zero for an exact value. For an estimate it is the number of equal samples that
// would be as noisy, so the variance is value² / count. A recording that has both puts its
// estimates under kEstimatedLabel, so that no row sums the two.
namespace fg {

enum class HeapMetric : std::uint8_t { kPeak, kUnfreed, kAllocated, kAllocations, kTemporary };

inline constexpr std::array<std::string_view, 5> kHeapMetricNames{
    "heap-peak", "heap-unfreed", "heap-allocated", "heap-allocations", "heap-temporary"};
/// Page faults, in bytes, where malloc cannot be replaced.
inline constexpr std::string_view kTouchedMemory = "memory-touched";
/// A key in Thread::labels, with the value "yes".
inline constexpr std::string_view kEstimatedLabel = "estimated";

inline Metric MetricOf(HeapMetric metric) {
  return {.name = std::string(kHeapMetricNames.at(static_cast<std::size_t>(metric))),
          .unit = metric <= HeapMetric::kAllocated ? "bytes" : "allocations",
          .sampled = true,
          .kind = MetricKind::kMemory};
}

inline bool IsHeapMetricName(std::string_view name) {
  return std::ranges::count(kHeapMetricNames, name) > 0;
}

/// Not one that has come through a format without counts.
inline bool IsHeapMetric(const Metric& metric) {
  return metric.sampled && IsHeapMetricName(metric.name);
}

}  // namespace fg
