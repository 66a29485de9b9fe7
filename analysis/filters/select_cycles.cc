#include "analysis/filters/select_cycles.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "analysis/filters/cycle_shares.h"
#include "base/apportion.h"

namespace fg {
namespace {

using Node = CostFlow::Node;

/// Stands in for the calls of a cycle that has chosen members, and has no loop. Cost enters at a
/// member's door, and goes on to where it leaves the cycle either by way of a chosen member or not:
///
///     doors -> kToChosen -> chosen members -> kFromChosen -> members
///     doors -> kAvoiding -> members
class Bypass {
 public:
  /// Adds its nodes and arcs to `flow`, and leads the calls into the cycle to them by `doors`.
  Bypass(const StatedCycle& cycle, NodeSet chosen, CostFlow& flow, std::vector<Node>& doors)
      : cycle_(cycle),
        chosen_(std::move(chosen)),
        split_(SplitCycle(cycle, chosen_)),
        first_(static_cast<Node>(flow.self.size())) {
    flow.self.resize(flow.self.size() + kHubs + cycle.size());
    for (const std::uint32_t arc : cycle.arcs) flow.arcs[arc].cost = 0;
    const auto link = [&](Node from, Node to, std::int64_t cost) {
      if (cost > 0) flow.arcs.push_back({.caller = from, .callee = to, .cost = cost});
    };
    const std::vector<std::int64_t> passed_on = PassedOnByChosen();
    for (Node member = 0; member < cycle.size(); ++member) {
      const Node node = cycle.nodes[member];
      const std::int64_t entry = split_.avoiding.entries[member];
      const std::int64_t exit = split_.avoiding.exits[member];
      doors[node] = Door(member);
      link(Door(member), first_ + kAvoiding, entry);
      link(Door(member), first_ + kToChosen, cycle.ends.entries[member] - entry);
      link(first_ + kAvoiding, node, exit);
      if (chosen_[member]) {
        link(first_ + kToChosen, node, cycle.ends.exits[member] + passed_on[member]);
        if (passed_on[member] > 0) onward_arcs_.emplace_back(member, flow.arcs.size());
        link(node, first_ + kFromChosen, passed_on[member]);
      } else {
        link(first_ + kFromChosen, node, cycle.ends.exits[member] - exit);
      }
    }
  }

  /// `outflows` and `roots` are those of `kept`.
  CycleEnds EndsIn(const CostFlow& kept, const std::vector<std::int64_t>& outflows,
                   const std::vector<std::int64_t>& roots) const {
    CycleEnds ends;
    for (Node member = 0; member < cycle_.size(); ++member) {
      const Node node = cycle_.nodes[member];
      ends.entries.push_back(ClampCost(WideCost{outflows[Door(member)]} + roots[node]));
      ends.exits.push_back(outflows[node]);
    }
    for (const auto& [member, arc] : onward_arcs_) ends.exits[member] -= kept.arcs[arc].cost;
    return ends;
  }

  /// The costs of the cycle's members and calls, given the Outflows before and after a selection.
  CostFlow Costs(Selection selection, const std::vector<std::int64_t>& before,
                 const std::vector<std::int64_t>& after) const {
    const auto kept_at = [&](Hub hub) {
      return Fraction(after[first_ + hub], before[first_ + hub]);
    };
    // The stacks through a chosen member are kept whole where another lies beyond the cycle.
    double whole = kept_at(selection == Selection::kBelow ? kToChosen : kFromChosen);
    if (selection == Selection::kThrough) whole = 1;
    const double kept_avoiding = kept_at(kAvoiding);
    const std::int64_t avoiding = split_.avoiding.Total();
    const std::int64_t through = cycle_.ends.Total() - avoiding;
    WideCost chosen_calls = 0;
    for (Node member = 0; member < cycle_.size(); ++member) {
      if (chosen_[member]) chosen_calls += cycle_.calls[member];
    }
    const std::int64_t chosen_mean = ClampCost(through / std::max<WideCost>(chosen_calls, 1));

    const auto scale = [&](std::int64_t& cost, Node first, Node last, std::int64_t calls) {
      const double share = std::max(split_.before[first], split_.after[last]);
      const std::int64_t held = std::min(std::max(ShareOf(cost, share), cost - avoiding), through);
      const double above = share > 0 ? split_.after[last] / share : 0;
      double part = selection == Selection::kNotThrough ? 0 : above;
      if (selection == Selection::kBelow) {
        // What takes longer a call than the chosen members more likely holds them than they it.
        const double fits = Fraction(chosen_mean, cost / std::max<std::int64_t>(calls, 1));
        part = split_.before[first] == 1 ? 1 : 1 - above * (1 - fits * fits);
      }
      cost = ShareOf(cost - held, kept_avoiding) + ShareOf(held, 1 - (1 - whole) * (1 - part));
    };
    CostFlow costs = cycle_.costs;
    for (Node member = 0; member < cycle_.size(); ++member) {
      scale(costs.self[member], member, member, cycle_.calls[member]);
    }
    for (CostFlow::Arc& arc : costs.arcs) scale(arc.cost, arc.caller, arc.callee, arc.count);
    return costs;
  }

 private:
  enum Hub : std::uint8_t { kToChosen, kFromChosen, kAvoiding, kHubs };

  Node Door(Node member) const { return first_ + kHubs + member; }

  /// By member, the cost of the stacks that leave the cycle further down, with no chosen member
  /// after this one.
  std::vector<std::int64_t> PassedOnByChosen() const {
    WideCost amount = 0;
    std::vector<std::int64_t> weights(cycle_.size());
    for (Node member = 0; member < cycle_.size(); ++member) {
      if (!chosen_[member]) amount += cycle_.ends.exits[member] - split_.avoiding.exits[member];
      weights[member] = chosen_[member] ? 1 : 0;
    }
    for (const CostFlow::Arc& arc : cycle_.costs.arcs) {
      if (!chosen_[arc.caller] || chosen_[arc.callee]) continue;
      weights[arc.caller] = ClampCost(WideCost{weights[arc.caller]} + arc.cost);
    }
    return Apportion(ClampCost(amount), weights);
  }

  const StatedCycle& cycle_;
  NodeSet chosen_;
  CycleSplit split_;
  Node first_;                                             // The hubs, then the doors.
  std::vector<std::pair<Node, std::size_t>> onward_arcs_;  // From chosen members to kFromChosen.
};

NodeSet MembersAmong(const StatedCycle& cycle, const NodeSet& nodes) {
  NodeSet members;
  for (const Node node : cycle.nodes) members.push_back(nodes[node]);
  return members;
}

}  // namespace

SelectedCosts SelectWithCycles(const CostFlow& whole, const std::vector<StatedCycle>& cycles,
                               const NodeSet& chosen, Selection selection,
                               std::optional<FirstEntry> first_entry, bool& estimated) {
  if (cycles.empty()) return {SelectFlow(whole, chosen, selection, first_entry, estimated)};

  CostFlow flow = whole;
  std::vector<Node> doors(whole.self.size());
  std::iota(doors.begin(), doors.end(), 0);
  std::vector<std::optional<Bypass>> bypasses(cycles.size());
  for (std::size_t i = 0; i < cycles.size(); ++i) {
    if (std::ranges::none_of(cycles[i].nodes, [&](Node node) { return chosen[node]; })) continue;
    bypasses[i].emplace(cycles[i], MembersAmong(cycles[i], chosen), flow, doors);
  }
  for (CostFlow::Arc& arc : std::span(flow.arcs).first(whole.arcs.size())) {
    if (arc.cost > 0) arc.callee = doors[arc.callee];
  }
  if (first_entry && doors[first_entry->node] != first_entry->node) first_entry.reset();
  NodeSet padded = chosen;
  padded.resize(flow.self.size());
  const CostFlow kept = SelectFlow(flow, padded, selection, first_entry, estimated);

  SelectedCosts selected{.flow = whole};
  std::copy_n(kept.self.begin(), whole.self.size(), selected.flow.self.begin());
  for (std::size_t i = 0; i < whole.arcs.size(); ++i)
    selected.flow.arcs[i].cost = kept.arcs[i].cost;
  const std::vector<std::int64_t> before = Outflows(flow);
  const std::vector<std::int64_t> after = Outflows(kept);
  const std::vector<std::int64_t> roots = RootCosts(kept);
  for (std::size_t i = 0; i < cycles.size(); ++i) {
    const StatedCycle& cycle = cycles[i];
    const std::optional<Bypass>& bypass = bypasses[i];
    const CycleEnds ends = bypass ? bypass->EndsIn(kept, after, roots) : cycle.EndsIn(kept, after);
    if (ends == cycle.ends) {
      for (const std::uint32_t arc : cycle.arcs) selected.flow.arcs[arc] = whole.arcs[arc];
      continue;
    }
    estimated |= ends.Total() > 0;
    CostFlow costs = bypass ? bypass->Costs(selection, before, after) : CostsBetween(cycle, ends);
    const NodeSet sure = MembersAmong(cycle, chosen);
    const NodeSet barred = selection == Selection::kNotThrough ? sure : NodeSet(cycle.size());
    MakePossible(cycle, ends, sure, barred, costs);
    for (std::size_t call = 0; call < cycle.arcs.size(); ++call) {
      selected.flow.arcs[cycle.arcs[call]].cost = costs.arcs[call].cost;
    }
    for (Node member = 0; member < cycle.size(); ++member) {
      selected.inclusive.emplace_back(cycle.nodes[member], costs.self[member]);
    }
  }
  return selected;
}

}  // namespace fg
