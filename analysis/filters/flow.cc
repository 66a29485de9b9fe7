#include "analysis/filters/flow.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/estimates/edges_flow.h"
#include "base/parallel.h"

namespace fg {
namespace {

/// `before` and `after` are by node.
void ScaleByFunction(const Profile& profile, MetricId metric,
                     const std::vector<std::int64_t>& before,
                     const std::vector<std::int64_t>& after, std::vector<Edges::FrameCost>& lines) {
  if (lines.empty()) return;
  const Edges& edges = profile.edges();
  Table<FunctionId, std::pair<WideCost, WideCost>> kept_of(profile.functions.size());
  for (const NodeId id : edges.nodes.ids()) {
    kept_of[edges.nodes[id].function].first += after[Index(id)];
    kept_of[edges.nodes[id].function].second += before[Index(id)];
  }
  for (Edges::FrameCost& cost : lines) {
    const auto [part, whole] = kept_of[profile.frames[cost.frame].function];
    if (cost.metric == metric && part < whole) {
      cost.value = static_cast<std::int64_t>(WideCost{cost.value} * ClampCost(part) / whole);
    }
  }
  std::erase_if(lines, [](const Edges::FrameCost& cost) { return cost.value == 0; });
}

/// What each node spends in its calls.
std::vector<std::int64_t> CallCosts(CostFlow flow) {
  std::ranges::fill(flow.self, 0);
  return Outflows(flow);
}

}  // namespace

std::vector<CostFlow::Node> CancelLoopsAmong(CostFlow& flow, const std::vector<bool>& inside) {
  const auto is_inner = [&](const CostFlow::Arc& arc) {
    return inside[arc.caller] && inside[arc.callee];
  };
  CostFlow inner{.self = flow.self};
  std::ranges::copy_if(flow.arcs, std::back_inserter(inner.arcs), is_inner);

  std::vector<CostFlow::Node> order;
  std::optional<Components> components;  // Which reads no cost.
  SideBySide(
      inner.arcs.size() >= kCallsWorthAThread, [&] { order = CancelLoops(inner); },
      [&] { components.emplace(inner); });
  auto cancelled = inner.arcs.begin();
  for (CostFlow::Arc& arc : flow.arcs) {
    if (is_inner(arc)) arc.cost = cancelled++->cost;
  }
  std::erase_if(order, [&](CostFlow::Node node) { return !inside[node]; });
  // That order heeds only arcs with a cost. Outside cycles, this makes it heed the others too.
  std::ranges::stable_sort(order, {}, [&](CostFlow::Node node) { return components->Of(node); });
  return order;
}

bool HasNegativeCost(const CostFlow& flow) {
  return std::ranges::any_of(flow.self, [](std::int64_t cost) { return cost < 0; });
}

WideCost SumOfCosts(std::span<const std::uint32_t> arcs, const CostFlow& flow) {
  WideCost sum = 0;
  for (const std::uint32_t arc : arcs) sum += flow.arcs[arc].cost;
  return sum;
}

std::vector<std::int64_t> DealOver(WideCost amount, std::int64_t first,
                                   std::span<const std::uint32_t> arcs, const CostFlow& flow,
                                   bool& estimated) {
  std::vector<std::int64_t> shares = {first};
  for (const std::uint32_t arc : arcs) shares.push_back(flow.arcs[arc].cost);
  if (amount >= first + SumOfCosts(arcs, flow)) return shares;
  estimated |= std::ranges::count(shares, 0) + 1 < std::ssize(shares);
  return Apportion(ClampCost(amount), shares);
}

Table<NodeId, std::optional<std::int64_t>> KnownInclusiveCosts(const Edges& edges, MetricId metric,
                                                               const CostFlow& flow) {
  Table<NodeId, std::optional<std::int64_t>> known = edges.costs[metric].inclusive;
  if (edges.costs[metric].shared_by_calls && !IsFlat(edges, metric)) {
    std::ranges::fill(known, std::nullopt);
  }
  if (!HasLevels(edges) || HasNegativeCost(flow)) return known;
  const std::vector<std::int64_t> spent = Outflows(flow);
  for (const NodeId id : edges.nodes.ids()) {
    if (!known[id] && edges.nodes[id].level == 0) known[id] = spent[Index(id)];
  }
  return known;
}

bool RestoreOverlaps(const Edges& edges, MetricId metric, const CostFlow& whole,
                     const std::vector<bool>& changed, CostFlow& part) {
  const Edges::Costs& costs = edges.costs[metric];
  if (costs.shared_by_calls) return false;
  std::vector<std::pair<std::size_t, std::int64_t>> lowered;
  std::size_t arc = 0;
  for (const CallId id : edges.calls.ids()) {
    if (edges.calls[id].caller == edges.calls[id].callee) continue;
    const std::int64_t recorded = costs.calls[id].value_or(0);
    if (recorded > whole.arcs[arc].cost) lowered.emplace_back(arc, recorded);
    ++arc;
  }
  if (lowered.empty()) return false;

  const Components components(whole);
  std::vector<bool> cycle_changed(components.size());
  std::vector<bool> cycle_in_use(components.size());
  const std::vector<std::int64_t> spent = Outflows(part);
  for (CostFlow::Node node = 0; node < changed.size(); ++node) {
    if (changed[node]) cycle_changed[components.Of(node)] = true;
    if (spent[node] > 0) cycle_in_use[components.Of(node)] = true;
  }
  bool stays = false;
  for (const auto& [index, recorded] : lowered) {
    const std::uint32_t cycle = components.Of(whole.arcs[index].caller);
    if (!cycle_changed[cycle]) part.arcs[index].cost = recorded;
    stays |= cycle_changed[cycle] && cycle_in_use[cycle];
  }
  return stays;
}

void ScaleLines(Profile& profile, MetricId metric, const CostFlow& before, const CostFlow& after) {
  Edges& edges = profile.edges();
  ScaleByFunction(profile, metric, before.self, after.self, edges.frame_costs);
  ScaleByFunction(profile, metric, CallCosts(before), CallCosts(after), edges.call_site_costs);
}

}  // namespace fg
