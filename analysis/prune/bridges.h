#pragma once

#include <vector>

#include "analysis/call_graph.h"
#include "model/profile.h"

namespace fg {

/// Saves pruning a second walk over the stacks, if it keeps just these nodes of the graph.
struct KnownBridges {
  std::vector<bool> kept;
  std::vector<CallGraph::Call> calls;
};

/// A bridged call for each pair of `kept` nodes of `graph` that a path through other nodes joins.
/// From stacks its cost is exact; otherwise a node's costs are shared among its callers.
/// They are sorted by caller, then callee.
std::vector<CallGraph::Call> FindBridges(const Profile& profile, MetricId metric,
                                         const CallGraph& graph, const std::vector<bool>& kept);

}  // namespace fg
