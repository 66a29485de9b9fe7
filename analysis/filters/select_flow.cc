#include "analysis/filters/select_flow.h"

#include <algorithm>
#include <utility>

#include "analysis/filters/flow.h"
#include "base/apportion.h"

namespace fg {
namespace {

using Node = CostFlow::Node;

NodeSet Flipped(NodeSet nodes) {
  nodes.flip();
  return nodes;
}

/// Adds or subtracts the costs of a flow of the same shape.
CostFlow Combine(CostFlow flow, const CostFlow& other, int sign) {
  for (std::size_t i = 0; i < flow.self.size(); ++i) flow.self[i] += sign * other.self[i];
  for (std::size_t i = 0; i < flow.arcs.size(); ++i) flow.arcs[i].cost += sign * other.arcs[i].cost;
  return flow;
}

class FlowSelector {
 public:
  FlowSelector(const CostFlow& recorded, const NodeSet& chosen)
      : recorded_(recorded),
        chosen_(chosen),
        components_(recorded),
        flow_(recorded),
        out_(ArcIndex::ByCaller(recorded)),
        in_(ArcIndex::ByCallee(recorded)) {
    for (std::int64_t& self : flow_.self) self = std::max<std::int64_t>(self, 0);
    order_ = CancelLoopsAmong(flow_, Flipped(chosen));
  }

  CostFlow Select(Selection selection, std::optional<FirstEntry> first_entry) {
    CostFlow kept = Part(selection, Below(first_entry ? Tiers(*first_entry) : std::vector{flow_}));
    RestoreLoops(kept);
    return kept;
  }

  bool estimated() const { return estimated_; }

 private:
  CostFlow Empty() const { return Combine(flow_, flow_, -1); }

  CostFlow Part(Selection selection, const CostFlow& below) {
    if (selection == Selection::kBelow) return below;
    const CostFlow rest = Combine(flow_, below, -1);
    if (selection == Selection::kNotBelow) return Combine(rest, CutAtChosen(below), 1);
    const CostFlow above = Above(rest);
    if (selection == Selection::kNotThrough) return Combine(rest, above, -1);
    return Combine(above, selection == Selection::kAbove ? CutAtChosen(below) : below, 1);
  }

  /// As DealOver. Adds their shares to the arcs of `part`, and returns the share of `first`.
  std::int64_t Deal(WideCost amount, std::int64_t first, std::span<const std::uint32_t> arcs,
                    const CostFlow& whole, CostFlow& part) {
    if (amount <= 0) return 0;
    const std::vector<std::int64_t> shares = DealOver(amount, first, arcs, whole, estimated_);
    for (std::size_t i = 0; i < arcs.size(); ++i) part.arcs[arcs[i]].cost += shares[i + 1];
    return shares.front();
  }

  /// The cost at and under the chosen nodes. It takes from one of `tiers`, which add up to the
  /// flow, only where the earlier ones are used up.
  CostFlow Below(const std::vector<CostFlow>& tiers) {
    CostFlow below = Empty();
    for (Node node = 0; node < chosen_.size(); ++node) {
      if (!chosen_[node]) continue;
      below.self[node] = flow_.self[node];
      for (const std::uint32_t arc : out_[node]) below.arcs[arc] = flow_.arcs[arc];
    }
    for (auto node = order_.rbegin(); node != order_.rend(); ++node) {
      const WideCost amount = SumOfCosts(in_[*node], below);
      std::int64_t& self = below.self[*node];
      for (const CostFlow& tier : tiers) {
        const WideCost left = amount - self - SumOfCosts(out_[*node], below);
        self += Deal(left, tier.self[*node], out_[*node], tier, below);
      }
    }
    return below;
  }

  /// Adds the cost in `whole` that is on its way to the calls in `ends`.
  CostFlow WithCallers(CostFlow ends, const CostFlow& whole) {
    const std::vector<std::int64_t> roots = RootCosts(whole);
    for (const Node node : order_) {
      Deal(SumOfCosts(out_[node], ends), roots[node], in_[node], whole, ends);
    }
    return ends;
  }

  /// The cost in `whole` that is on its way to a chosen node.
  CostFlow Above(const CostFlow& whole) {
    CostFlow ends = Empty();
    for (std::size_t arc = 0; arc < whole.arcs.size(); ++arc) {
      if (chosen_[whole.arcs[arc].callee]) ends.arcs[arc] = whole.arcs[arc];
    }
    return WithCallers(std::move(ends), whole);
  }

  /// Splits the flow by how likely it is to lie under the chosen function: what is on its way to
  /// enter it again, all else, and what is on its way to enter it first.
  std::vector<CostFlow> Tiers(const FirstEntry& entry) {
    WideCost amount = WideCost{entry.cost} - RootCosts(flow_)[entry.node];
    std::vector<std::uint32_t> from_cycle;
    CostFlow again = Empty();
    for (std::uint32_t i = 0; i < flow_.arcs.size(); ++i) {
      const CostFlow::Arc& arc = flow_.arcs[i];
      if (arc.callee == entry.node && !components_.InCycle(arc)) {
        amount -= arc.cost;
      } else if (chosen_[arc.callee]) {
        again.arcs[i] = arc;
        if (arc.callee == entry.node) from_cycle.push_back(i);
      }
    }
    const bool was_estimated = estimated_;
    CostFlow first = Empty();
    Deal(amount, 0, from_cycle, flow_, first);
    again = Combine(std::move(again), first, -1);
    first = WithCallers(std::move(first), flow_);
    const CostFlow others = Combine(flow_, first, -1);
    again = WithCallers(std::move(again), others);
    estimated_ = was_estimated;  // None of this is shown.
    return {again, Combine(others, again, -1), first};
  }

  /// `below`, with each self cost moved up to the innermost chosen node above it.
  CostFlow CutAtChosen(const CostFlow& below) {
    CostFlow cut = Above(below);
    WideCost moved = 0;
    std::vector<Node> nodes;
    std::vector<std::int64_t> weights;
    for (Node node = 0; node < chosen_.size(); ++node) {
      if (chosen_[node]) {
        nodes.push_back(node);
        weights.push_back(ClampCost(SumOfCosts(out_[node], below) - SumOfCosts(out_[node], cut)));
      } else {
        moved += below.self[node];
      }
    }
    const std::vector<std::int64_t> shares = Apportion(ClampCost(moved), weights);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      cut.self[nodes[i]] = ClampCost(WideCost{below.self[nodes[i]]} + shares[i]);
    }
    return cut;
  }

  /// Cycles that are kept whole get their recorded costs back.
  void RestoreLoops(CostFlow& kept) {
    std::vector<bool> changed(components_.size());
    const std::vector<std::int64_t> before = Outflows(flow_);
    const std::vector<std::int64_t> after = Outflows(kept);
    for (Node node = 0; node < before.size(); ++node) {
      if (before[node] != after[node]) changed[components_.Of(node)] = true;
    }
    for (std::size_t i = 0; i < kept.arcs.size(); ++i) {
      CostFlow::Arc& arc = kept.arcs[i];
      const std::int64_t loop = recorded_.arcs[i].cost - flow_.arcs[i].cost;
      if (loop == 0 || after[arc.caller] == 0) continue;
      if (changed[components_.Of(arc.caller)]) {
        estimated_ = true;
      } else {
        arc.cost += loop;
      }
    }
  }

  const CostFlow& recorded_;
  const NodeSet& chosen_;
  Components components_;
  CostFlow flow_;  // With no loop among the other nodes, and no negative cost.
  ArcIndex out_;
  ArcIndex in_;
  std::vector<Node> order_;
  bool estimated_ = false;
};

}  // namespace

CostFlow SelectFlow(const CostFlow& flow, const NodeSet& chosen, Selection selection,
                    std::optional<FirstEntry> first_entry, bool& estimated) {
  FlowSelector selector(flow, chosen);
  CostFlow kept = selector.Select(selection, first_entry);
  estimated |= selector.estimated();
  return kept;
}

}  // namespace fg
