// Leaving out what is too small to matter, without changing any total.
#pragma once

#include <cstddef>
#include <vector>

#include "analysis/call_graph.h"
#include "analysis/view.h"
#include "model/profile.h"

namespace fg {

/// A view's thresholds as stored costs.
struct PruneLimits {
  double node = 0;
  double edge = 0;
  std::size_t node_count = 0;  ///< Zero for no limit, as is the next.
  std::size_t edge_count = 0;
  bool telling_bridges_only = false;  ///< In a picture, the others would be clutter.

  bool Prunes() const { return node > 0 || edge > 0 || node_count > 0 || edge_count > 0; }
};

PruneLimits LimitsOf(const View& view);

/// The functions of `graph` that are within the limits. If too many are, those stay at which the
/// most cost ends, branches or joins, rather than those that only pass it on.
Table<FunctionId, bool> ChooseFunctions(const Profile& profile, const CallGraph& graph,
                                        const PruneLimits& limits);

/// Takes out the functions that are not in `keep`, in either kind of body. Their cost goes to the
/// nearest caller that stays, or to a new function "[pruned]".
void KeepFunctions(Profile& profile, const Table<FunctionId, bool>& keep);

/// Ends each stack before its first call that costs less than `limit` in `graph`.
void CutLightCalls(Profile& profile, const CallGraph& graph, double limit);

struct PrunedGraph {
  CallGraph graph;
  std::size_t light_calls = 0;  ///< Calls between the functions that stay, which were left out.
};

/// `whole`, which is the graph of `profile`, with only the functions in `keep`. Their costs and the
/// total stand. Paths through the others become bridged calls.
/// Calls under the edge limit go, unless a function would be cut off from its callers and
/// that limit is no higher than the one for nodes.
PrunedGraph PruneGraph(const Profile& profile, MetricId metric, const CallGraph& whole,
                       const Table<FunctionId, bool>& keep, const PruneLimits& limits);

/// What a call weighs: its cost or, if that is not known, the most that it can be.
std::int64_t WeightOf(const CallGraph& graph, const CallGraph::Call& call);

}  // namespace fg
