#pragma once

#include <vector>

#include "analysis/estimates/cost_flow.h"
#include "model/edges.h"

namespace fg {

/// One metric of `edges`, with a cost on every arc. Nodes keep their ids. The arcs are the calls,
/// in order, without those of a node to itself. Recorded costs that do not add up are adjusted,
/// and those at the `spared` nodes least.
CostFlow FlowOf(const Edges& edges, MetricId metric, const std::vector<bool>& spared = {});

/// Whether the profiler tells levels of recursion apart. Then level 0 is never twice on a stack.
bool HasLevels(const Edges& edges);

/// Whether this is gprof's flat profile alone, in which functions have callees that are not listed.
bool IsFlat(const Edges& edges, MetricId metric);

}  // namespace fg
