#include "analysis/estimates/edges_flow.h"

#include <algorithm>
#include <functional>

#include "analysis/estimates/balance_cycles.h"
#include "analysis/estimates/cost_propagation.h"

namespace fg {
namespace {

/// Where two functions share a line and a name, cProfile keeps the calls to only one, but the calls
/// from both. What the callee then lacks is what its caller has left over.
void MakeUpLostCalls(const Edges& edges, MetricId metric, CostFlow& flow) {
  const auto& stated = edges.costs[metric].inclusive;
  if (std::find_if(stated.begin(), stated.end(), std::identity()) == stated.end()) return;
  std::vector<WideCost> shortfalls = Shortfalls(flow);
  const Components components(flow);
  for (CostFlow::Arc& arc : flow.arcs) {
    const NodeId callee{arc.callee};
    if (!stated[callee] || edges.nodes[callee].outside_calls > 0) continue;
    if (components.InCycle(arc.callee)) continue;
    const std::int64_t lost = ClampCost(std::min(shortfalls[arc.callee], -shortfalls[arc.caller]));
    arc.cost = ClampCost(WideCost{arc.cost} + lost);
    shortfalls[arc.callee] -= lost;
    shortfalls[arc.caller] += lost;
  }
}

}  // namespace

CostFlow FlowOf(const Edges& edges, MetricId metric, const std::vector<bool>& spared) {
  const Edges::Costs& costs = edges.costs[metric];
  CostFlow flow{.self = {costs.self.begin(), costs.self.end()}};
  flow.arcs.reserve(edges.calls.size());
  for (const CallId id : edges.calls.ids()) {
    const Edges::Call& call = edges.calls[id];
    if (call.caller == call.callee) continue;
    // Shares that were rounded for a report no longer add up, so they are worked out again.
    const bool recorded = costs.calls[id] && !costs.shared_by_calls;
    CostFlow::Arc& arc = flow.arcs.emplace_back();
    arc.caller = Index(call.caller);
    arc.callee = Index(call.callee);
    arc.count = std::max<std::int64_t>(call.count.value_or(1), 0);
    arc.cost = recorded ? std::max<std::int64_t>(*costs.calls[id], 0) : CostFlow::kUnknown;
  }
  PropagateByCalls(flow);
  if (costs.shared_by_calls) return flow;
  MakeUpLostCalls(edges, metric, flow);
  std::vector<bool> entered;
  for (const Edges::Node& node : edges.nodes) entered.push_back(node.outside_calls > 0);
  BalanceCycles(flow, entered, spared);
  return flow;
}

bool HasLevels(const Edges& edges) {
  return std::any_of(edges.nodes.begin(), edges.nodes.end(),
                     [](const Edges::Node& node) { return node.level > 0; });
}

bool IsFlat(const Edges& edges, MetricId metric) {
  const auto is_called = [](const Edges::Node& node) { return node.outside_calls > 0; };
  return edges.calls.empty() && edges.costs[metric].shared_by_calls &&
         std::any_of(edges.nodes.begin(), edges.nodes.end(), is_called);
}

}  // namespace fg
