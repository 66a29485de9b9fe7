#include "analysis/estimates/stated_cycle.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "analysis/estimates/edges_flow.h"
#include "base/apportion.h"

namespace fg {

std::int64_t CycleEnds::Total() const {
  return ClampCost(std::accumulate(exits.begin(), exits.end(), WideCost{0}));
}

CycleEnds StatedCycle::EndsIn(const CostFlow& part,
                              const std::vector<std::int64_t>& outflows) const {
  CycleEnds found;
  for (const CostFlow::Node node : nodes) found.exits.push_back(outflows[node]);
  found.entries = found.exits;
  const auto take = [](std::int64_t& sum, std::int64_t cost) { sum -= std::min(sum, cost); };
  for (std::size_t i = 0; i < arcs.size(); ++i) {
    take(found.exits[costs.arcs[i].caller], part.arcs[arcs[i]].cost);
    take(found.entries[costs.arcs[i].callee], part.arcs[arcs[i]].cost);
  }
  return found;
}

std::vector<StatedCycle> FindStatedCycles(const Edges& edges, MetricId metric,
                                          const CostFlow& whole) {
  constexpr std::uint32_t kNoCycle = UINT32_MAX;
  const Edges::Costs& costs = edges.costs[metric];
  if (costs.shared_by_calls || HasLevels(edges) ||
      std::none_of(costs.inclusive.begin(), costs.inclusive.end(), std::identity()) ||
      std::ranges::any_of(whole.self, [](std::int64_t self) { return self < 0; })) {
    return {};
  }
  const Components components(whole);
  std::vector<StatedCycle> cycles;
  std::vector<std::uint32_t> cycle_of(whole.self.size(), kNoCycle);
  std::vector<CostFlow::Node> member_of(whole.self.size());
  for (std::uint32_t component = 0; component < components.size(); ++component) {
    const auto nodes = components.Members(component);
    const auto is_stated = [&](CostFlow::Node n) { return costs.inclusive[NodeId{n}].has_value(); };
    if (nodes.size() == 1 || !std::ranges::all_of(nodes, is_stated)) continue;
    StatedCycle& cycle = cycles.emplace_back();
    for (const CostFlow::Node node : nodes) {
      cycle_of[node] = static_cast<std::uint32_t>(cycles.size() - 1);
      member_of[node] = static_cast<CostFlow::Node>(cycle.size());
      cycle.nodes.push_back(node);
      cycle.costs.self.push_back(ClampCost(costs.inclusive[NodeId{node}].value_or(0)));
      cycle.calls.push_back(edges.nodes[NodeId{node}].outside_calls);
    }
  }

  std::uint32_t next_arc = 0;
  for (const CallId id : edges.calls.ids()) {
    if (edges.calls[id].caller == edges.calls[id].callee) continue;
    const std::uint32_t index = next_arc++;
    const CostFlow::Arc& arc = whole.arcs[index];
    if (cycle_of[arc.callee] == kNoCycle) continue;
    StatedCycle& cycle = cycles[cycle_of[arc.callee]];
    const CostFlow::Node caller = member_of[arc.caller];
    const CostFlow::Node callee = member_of[arc.callee];
    cycle.calls[callee] = ClampCost(WideCost{cycle.calls[callee]} + arc.count);
    if (!components.InCycle(arc)) continue;
    // Python's `profile` times no calls.
    const std::int64_t most = std::min(cycle.costs.self[caller], cycle.costs.self[callee]);
    cycle.costs.arcs.push_back(
        {caller, callee, arc.count, ClampCost(costs.calls[id].value_or(most))});
    cycle.arcs.push_back(index);
  }
  const std::vector<std::int64_t> outflows = Outflows(whole);
  for (StatedCycle& cycle : cycles) cycle.ends = cycle.EndsIn(whole, outflows);
  return cycles;
}

}  // namespace fg
