#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/estimates/edges_flow.h"
#include "analysis/estimates/stated_cycle.h"
#include "analysis/filters/edges.h"
#include "analysis/filters/flow.h"
#include "analysis/filters/select_cycles.h"
#include "analysis/filters/select_flow.h"
#include "analysis/filters/shape.h"
#include "base/checked.h"
#include "base/errors.h"
#include "model/units.h"

namespace fg {
namespace {

using Node = CostFlow::Node;

/// The nodes and calls that stay, even where they have no cost.
struct Survivors {
  NodeSet nodes;
  Table<CallId, bool> calls;
};

Survivors SurvivorsByShape(const Edges& edges, const NodeSet& chosen, Selection selection) {
  const CostFlow shape = ShapeOf(edges);
  const bool keeps_callees = selection == Selection::kThrough || selection == Selection::kBelow;
  const bool keeps_others =
      selection == Selection::kNotThrough || selection == Selection::kNotBelow;
  const bool keeps_callers = selection != Selection::kBelow && selection != Selection::kNotThrough;
  // The nodes whose calls all stay, and those to which all calls do.
  NodeSet callers(chosen.size());
  if (keeps_callees) callers = Reach(shape, chosen, Direction::kToCallees);
  if (keeps_others) {
    callers = Reach(shape, RootNodes(shape), Direction::kToCallees, kAnyDepth, chosen);
  }
  const NodeSet callees =
      keeps_callers ? Reach(shape, chosen, Direction::kToCallers) : NodeSet(chosen.size());
  Survivors survivors{.nodes = callers};
  for (Node node = 0; node < chosen.size(); ++node) {
    if (callees[node]) survivors.nodes[node] = true;
    if (chosen[node] && !keeps_callees) callers[node] = false;
    if (chosen[node] && selection == Selection::kNotThrough) survivors.nodes[node] = false;
  }
  for (const Edges::Call& call : edges.calls) {
    survivors.calls.Add((callers[Index(call.caller)] || callees[Index(call.callee)]) &&
                        survivors.nodes[Index(call.callee)]);
  }
  return survivors;
}

/// If one function is chosen and its inclusive cost is known, that much enters it from outside.
std::optional<FirstEntry> FindFirstEntry(const Edges& edges, MetricId metric, const CostFlow& flow,
                                         const NodeSet& chosen) {
  std::optional<NodeId> outermost;
  for (const NodeId id : edges.nodes.ids()) {
    if (!chosen[Index(id)] || edges.nodes[id].level > 0) continue;
    if (outermost) return std::nullopt;
    outermost = id;
  }
  if (!outermost) return std::nullopt;
  const std::optional<std::int64_t> cost = KnownInclusiveCosts(edges, metric, flow)[*outermost];
  if (!cost) return std::nullopt;
  return FirstEntry{Index(*outermost), *cost};
}

WideCost SelfSum(const CostFlow& flow) {
  return std::accumulate(flow.self.begin(), flow.self.end(), WideCost{0});
}

/// In a cycle, the calls may not lead a filter to all of the chosen function's cost.
void NoteShortfall(Profile& profile, const FirstEntry& entry, WideCost found) {
  constexpr int kLeastPercent = 90;
  if (entry.cost <= 0 || found * 100 >= WideCost{entry.cost} * kLeastPercent) return;
  const FunctionId function = profile.edges().nodes[NodeId{entry.node}].function;
  Report(profile, {DiagnosticCode::kInexactFilter,
                   fmt::format("{} is in a cycle, and the recorded calls let the filter find only "
                               "{} of its inclusive cost",
                               Excerpt(profile.functions[function].name),
                               FormatPercent(ClampCost(found), entry.cost))});
}

/// The nodes that do not spend what they did, or not in the same calls.
NodeSet ChangedNodes(const CostFlow& before, const CostFlow& after) {
  NodeSet changed(before.self.size());
  for (Node node = 0; node < changed.size(); ++node) {
    changed[node] = before.self[node] != after.self[node];
  }
  for (std::size_t i = 0; i < before.arcs.size(); ++i) {
    if (before.arcs[i].cost != after.arcs[i].cost) changed[before.arcs[i].caller] = true;
  }
  return changed;
}

/// Puts `kept` in the place of a metric's costs. Whatever has a cost survives. Adds the nodes whose
/// total is not what it was to `shrunk`.
void StoreCosts(Profile& profile, MetricId metric, const CostFlow& whole, CostFlow kept,
                Survivors& survivors, NodeSet& shrunk) {
  Edges& edges = profile.edges();
  Edges::Costs& costs = edges.costs[metric];
  const bool is_flat = IsFlat(edges, metric);
  const std::vector<std::int64_t> before = Outflows(whole);
  const std::vector<std::int64_t> after = Outflows(kept);
  for (const NodeId id : edges.nodes.ids()) {
    const Node node = Index(id);
    if (costs.self[id] >= 0 || kept.self[node] > 0) costs.self[id] = kept.self[node];
    if (before[node] != after[node]) shrunk[node] = true;
    if (before[node] != after[node] || (costs.shared_by_calls && !is_flat)) {
      costs.inclusive[id].reset();
    }
    if (after[node] > 0) survivors.nodes[node] = true;
  }
  profile.info.estimated |= RestoreOverlaps(edges, metric, whole, ChangedNodes(whole, kept), kept);
  auto arc = kept.arcs.begin();
  for (const CallId id : edges.calls.ids()) {
    if (edges.calls[id].caller == edges.calls[id].callee) continue;
    if (costs.calls[id] || edges.calls[id].count || arc->cost != 0) costs.calls[id] = arc->cost;
    if (arc->cost > 0) survivors.calls[id] = survivors.nodes[arc->callee] = true;
    ++arc;
  }
  costs.shared_by_calls = is_flat;
}

/// Level 0 holds a function's whole cost only while all deeper levels run under it. Where it lost
/// cost and another function leads to a deeper level, every node becomes one that may nest.
void ForgetLevels(Profile& profile, const NodeSet& shrunk, const Survivors& survivors) {
  Edges& edges = profile.edges();
  FunctionSet lost_cost(profile.functions.size());
  for (const NodeId id : edges.nodes.ids()) {
    if (edges.nodes[id].level == 0 && shrunk[Index(id)]) lost_cost[edges.nodes[id].function] = true;
  }
  FunctionSet reentered(profile.functions.size());
  for (const CallId id : edges.calls.ids()) {
    const Edges::Node& callee = edges.nodes[edges.calls[id].callee];
    if (survivors.calls[id] && callee.level > 0 &&
        edges.nodes[edges.calls[id].caller].function != callee.function) {
      reentered[callee.function] = true;
    }
  }
  for (const NodeId id : edges.nodes.ids()) {
    Edges::Node& node = edges.nodes[id];
    if (!lost_cost[node.function] || !reentered[node.function]) continue;
    node.level = 1;
    node.variant = Index(id);
    for (Edges::Costs& costs : edges.costs) costs.inclusive[id].reset();
  }
}

void DropAllBut(Edges& edges, const Survivors& survivors) {
  Edges kept{.costs = Table<MetricId, Edges::Costs>(edges.costs.size())};
  for (const MetricId metric : edges.costs.ids()) {
    kept.costs[metric].shared_by_calls = edges.costs[metric].shared_by_calls;
  }
  Table<NodeId, NodeId> to(edges.nodes.size());
  for (const NodeId id : edges.nodes.ids()) {
    if (!survivors.nodes[Index(id)]) continue;
    to[id] = kept.nodes.Add(edges.nodes[id]);
    for (const MetricId metric : edges.costs.ids()) {
      kept.costs[metric].self.Add(edges.costs[metric].self[id]);
      kept.costs[metric].inclusive.Add(edges.costs[metric].inclusive[id]);
    }
  }
  for (const CallId id : edges.calls.ids()) {
    const Edges::Call& call = edges.calls[id];
    if (!survivors.calls[id]) continue;
    kept.calls.Add({to[call.caller], to[call.callee], call.count});
    for (const MetricId metric : edges.costs.ids()) {
      kept.costs[metric].calls.Add(edges.costs[metric].calls[id]);
    }
  }
  kept.frame_costs = std::move(edges.frame_costs);
  kept.call_site_costs = std::move(edges.call_site_costs);
  edges = std::move(kept);
}

/// A new root still says how often it was called.
void KeepCountsOfRoots(Edges& edges, const NodeSet& roots, const Survivors& survivors) {
  for (const CallId id : edges.calls.ids()) {
    const Edges::Call& call = edges.calls[id];
    if (roots[Index(call.callee)] && !survivors.calls[id]) {
      Accumulate(edges.nodes[call.callee].outside_calls, call.count.value_or(0));
    }
  }
}

/// Costs that count once a stack do not tell where stacks start; calls from outside do. A new root
/// was called at least once from what is now outside.
void EnterCyclesAtRoots(Edges& edges, const NodeSet& roots, const NodeSet& members) {
  for (const NodeId id : edges.nodes.ids()) {
    if (members[Index(id)] && !roots[Index(id)]) edges.nodes[id].outside_calls = 0;
  }
  for (Edges::Call& call : edges.calls) {
    const Node callee = Index(call.callee);
    if (!members[callee] || !roots[callee] || call.caller == call.callee) continue;
    if (edges.nodes[call.callee].outside_calls > 0 || call.count == 0) continue;
    edges.nodes[call.callee].outside_calls = 1;
    if (call.count) --*call.count;
  }
}

}  // namespace

void SelectEdges(Profile& profile, const FunctionSet& functions, Selection selection) {
  Edges& edges = profile.edges();
  const NodeSet chosen = NodesOf(edges, functions);
  Survivors survivors = SurvivorsByShape(edges, chosen, selection);
  NodeSet shrunk(chosen.size());
  NodeSet in_cut_cycle(chosen.size());
  for (const MetricId metric : edges.costs.ids()) {
    const CostFlow whole = FlowOf(edges, metric, chosen);
    const std::optional<FirstEntry> entry = FindFirstEntry(edges, metric, whole, chosen);
    auto [kept, inclusive] = SelectWithCycles(whole, FindStatedCycles(edges, metric, whole), chosen,
                                              selection, entry, profile.info.estimated);
    if (entry && selection != Selection::kNotBelow && metric == profile.info.default_metric) {
      const bool inverse = selection == Selection::kNotThrough;
      NoteShortfall(profile, *entry, inverse ? SelfSum(whole) - SelfSum(kept) : SelfSum(kept));
    }
    ScaleLines(profile, metric, whole, kept);
    StoreCosts(profile, metric, whole, std::move(kept), survivors, shrunk);
    for (const auto& [node, cost] : inclusive) {
      edges.costs[metric].inclusive[NodeId{node}] = cost;
      // The stated cost of a variant in a cycle is shown as an estimate.
      if (!chosen[node]) edges.nodes[NodeId{node}].variant = node + 1;
      in_cut_cycle[node] = true;
    }
  }
  ForgetLevels(profile, shrunk, survivors);
  if (selection == Selection::kBelow) {
    KeepCountsOfRoots(edges, chosen, survivors);
    EnterCyclesAtRoots(edges, chosen, in_cut_cycle);
  }
  DropAllBut(edges, survivors);
}

}  // namespace fg
