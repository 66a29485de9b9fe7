// What a file for another viewer holds under the key "fgkit", for each of its tracks. The viewer
// passes over it, and we read the track back to the numbers that it was written from.
//
//   "metric"   {"name", "unit", "decimals", "kind", "period", "sampled", "moreIsWorse"}
//   "threads"  [{"name", "pid", "tid", "labels": {KEY: VALUE}}]: those that share the track
//   "command", "estimated", "threadRoots"   as in ProfileInfo
//   "origin"   the nanosecond, on the profiler's clock, from which the file's times count
//
// Truth values are 0 and 1. The rest are columns with an element for each of the track's samples,
// or one for all of them:
//
//   "rows"                          indexes into "threads"
//   "counts", "cuts", "durations"   as in Sample and Moment
//   "times", "values"               only where the viewer's own fields are not exact
//   "events"                        in a track of events, the last one before each sample
#pragma once

#include <array>
#include <string_view>

namespace fg {

inline constexpr const char* kViewerFieldsKey = "fgkit";

/// In the order of MetricKind.
inline constexpr std::array<std::string_view, 6> kViewerMetricKinds{"unknown", "cpu",    "wait",
                                                                    "wall",    "memory", "count"};

}  // namespace fg
