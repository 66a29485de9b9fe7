#pragma once

#include "model/profile.h"

namespace fg {

/// Estimates stacks for one metric of a profile of Edges. Every function keeps its self cost
/// exactly, and every table keeps its ids. A deeper level of recursion becomes one more frame of
/// the same function. Throws Error if a stack would be deeper than kMaxStackDepth.
Profile Unfold(const Profile& graph, MetricId metric);

/// Whether `profile` has Edges and no cost at all in `metric`, as a static call graph has, or a
/// gprof report in which no time accumulated.
bool HasOnlyCalls(const Profile& profile, MetricId metric);

/// Gives such a profile something to draw: a metric "calls", in which a function's self cost is
/// how often it was called, or where calls were not counted, "functions", in which it is one.
MetricId AddCallsMetric(Profile& graph);

}  // namespace fg
