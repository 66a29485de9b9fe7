#include "analysis/filters/cycle_shares.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "analysis/estimates/max_flow.h"
#include "analysis/filters/flow.h"
#include "base/apportion.h"

namespace fg {
namespace {

using Node = CostFlow::Node;
using MemberCosts = std::vector<std::int64_t>;
using Shares = std::vector<double>;

/// Follows `part` of the entries down the calls, or of the exits up, and mixes what meets at a
/// member in proportion. Gives each member's share of the part. None passes a `barred` member.
Shares SpreadOver(const StatedCycle& cycle, Direction direction, const MemberCosts& part,
                  const NodeSet& barred) {
  constexpr int kMostSweeps = 100;
  constexpr double kSettled = 1e-4;
  const bool down = direction == Direction::kToCallees;
  const MemberCosts& whole = down ? cycle.ends.entries : cycle.ends.exits;
  const ArcIndex arcs = down ? ArcIndex::ByCallee(cycle.costs) : ArcIndex::ByCaller(cycle.costs);
  Shares shares(cycle.size());
  bool moves = true;
  for (int sweep = 0; sweep < kMostSweeps && std::exchange(moves, false); ++sweep) {
    for (Node step = 0; step < cycle.size(); ++step) {
      const auto member = static_cast<Node>(down ? step : cycle.size() - 1 - step);
      if (barred[member]) continue;
      auto of_part = static_cast<double>(part[member]);
      auto of_whole = static_cast<double>(whole[member]);
      for (const std::uint32_t i : arcs[member]) {
        const CostFlow::Arc& arc = cycle.costs.arcs[i];
        of_part += static_cast<double>(arc.cost) * shares[down ? arc.caller : arc.callee];
        of_whole += static_cast<double>(arc.cost);
      }
      const double share = std::min(of_part / std::max(of_whole, 1.0), 1.0);
      moves |= share - shares[member] > kSettled * share;
      shares[member] = share;
    }
  }
  return shares;
}

WideCost SumOfShares(const MemberCosts& costs, const Shares& shares) {
  return std::inner_product(costs.begin(), costs.end(), shares.begin(), WideCost{0}, std::plus(),
                            ShareOf);
}

/// Multiplies the odds of all shares by the factor at which those of `costs` add up to `sum`.
/// So what is impossible or certain stays so.
Shares ScaledToSum(const Shares& shares, const MemberCosts& costs, std::int64_t sum) {
  constexpr int kHalvings = 48;
  constexpr double kWidestLogFactor = 32;
  Shares scaled(shares.size());
  double log_factor = 0;
  double step = kWidestLogFactor;
  for (int i = 0; i < kHalvings; ++i) {
    std::ranges::transform(shares, scaled.begin(), [factor = std::exp(log_factor)](double share) {
      return share * factor / (share * factor + (1 - share));
    });
    const WideCost found = SumOfShares(costs, scaled);
    if (found == sum) break;
    step /= 2;
    log_factor += found < sum ? step : -step;
  }
  return scaled;
}

/// The cost of the stacks that hold a chosen member. Nothing says how far those of several overlap,
/// so the ones that can be the first on a stack are taken to be independent.
std::int64_t CostOfChosen(const StatedCycle& cycle, const NodeSet& chosen,
                          const Shares& none_before) {
  std::vector<WideCost> as_first(cycle.ends.entries.begin(), cycle.ends.entries.end());
  for (const CostFlow::Arc& arc : cycle.costs.arcs) {
    if (none_before[arc.caller] > 0) as_first[arc.callee] += arc.cost;
  }
  const std::int64_t total = std::max<std::int64_t>(cycle.ends.Total(), 1);
  std::int64_t largest = 0;
  std::int64_t joined = 0;
  for (Node member = 0; member < cycle.size(); ++member) {
    if (!chosen[member]) continue;
    const std::int64_t cost = std::min(cycle.costs.self[member], total);
    largest = std::max(largest, cost);
    joined += ClampCost(std::min<WideCost>(as_first[member], cost) * (total - joined) / total);
  }
  return std::max(largest, joined);
}

/// A stack counts at a member if any visit to it has a chosen member in this `direction`. So the
/// member has no fewer such stacks than one of its calls has.
void RaiseToCalls(const StatedCycle& cycle, Direction direction, Shares& shares) {
  constexpr int kSweeps = 4;
  const bool down = direction == Direction::kToCallees;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (const CostFlow::Arc& arc : cycle.costs.arcs) {
      const Node near = down ? arc.caller : arc.callee;
      const double share = shares[down ? arc.callee : arc.caller];
      shares[near] = std::max(shares[near], share * Fraction(arc.cost, cycle.costs.self[near]));
    }
  }
}

/// Finds ways through a cycle, from the entries to the exits.
class CycleRouter {
 public:
  CycleRouter(const StatedCycle& cycle, const NodeSet& barred, std::int64_t most)
      : cycle_(cycle), barred_(barred), network_(cycle.size() + 1) {
    const auto gate = static_cast<Node>(cycle.size());
    network_.AddLink(network_.source(), gate, most);
    for (Node member = 0; member < cycle.size(); ++member) {
      entries_.push_back(network_.AddLink(gate, member, 0));
      exits_.push_back(network_.AddLink(member, network_.sink(), 0));
    }
    for (const CostFlow::Arc& arc : cycle.costs.arcs) {
      calls_.push_back(network_.AddLink(arc.caller, arc.callee, 0));
    }
  }

  /// Adds what fits within these ends and `limits`, or any costs of calls if that is null.
  void Route(const CycleEnds& ends, const CostFlow* limits) {
    for (Node member = 0; member < cycle_.size(); ++member) {
      if (barred_[member]) continue;
      network_.SetCapacity(entries_[member], ends.entries[member]);
      network_.SetCapacity(exits_[member], ends.exits[member]);
    }
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      if (barred_[cycle_.costs.arcs[i].callee]) continue;
      network_.SetCapacity(calls_[i], limits != nullptr ? limits->arcs[i].cost : INT64_MAX);
    }
    network_.Move();
  }

  std::int64_t CostOfCall(std::size_t call) const { return network_.Carried(calls_[call]); }

  CycleEnds Ends() const {
    CycleEnds ends;
    for (const MaxFlow::LinkId link : entries_) ends.entries.push_back(network_.Carried(link));
    for (const MaxFlow::LinkId link : exits_) ends.exits.push_back(network_.Carried(link));
    return ends;
  }

 private:
  const StatedCycle& cycle_;
  const NodeSet& barred_;
  MaxFlow network_;
  std::vector<MaxFlow::LinkId> entries_;
  std::vector<MaxFlow::LinkId> exits_;
  std::vector<MaxFlow::LinkId> calls_;
};

/// A member costs no more than what enters it, nor than what leaves it, and a call no more than
/// either of its members.
void LowerToNeighbours(const CycleEnds& ends, const NodeSet& sure, CostFlow& costs) {
  constexpr int kMostSweeps = 20;
  const ArcIndex calls = ArcIndex::ByCaller(costs);
  const ArcIndex callers = ArcIndex::ByCallee(costs);
  bool moves = true;
  for (int sweep = 0; sweep < kMostSweeps && std::exchange(moves, false); ++sweep) {
    for (Node member = 0; member < costs.self.size(); ++member) {
      std::int64_t& cost = costs.self[member];
      const WideCost most = std::min(ends.entries[member] + SumOfCosts(callers[member], costs),
                                     ends.exits[member] + SumOfCosts(calls[member], costs));
      if (most < cost && !sure[member]) {
        cost = ClampCost(most);
        moves = true;
      }
      for (const auto arcs : {calls[member], callers[member]}) {
        for (const std::uint32_t i : arcs) costs.arcs[i].cost = std::min(costs.arcs[i].cost, cost);
      }
    }
  }
}

}  // namespace

std::int64_t ShareOf(std::int64_t cost, double share) {
  return share >= 1 ? cost
                    : std::min<std::int64_t>(std::llround(share * static_cast<double>(cost)), cost);
}

double Fraction(std::int64_t part, std::int64_t whole) {
  return std::min(static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1)),
                  1.0);
}

CycleSplit SplitCycle(const StatedCycle& cycle, const NodeSet& chosen) {
  const CycleEnds& ends = cycle.ends;
  Shares none_before = SpreadOver(cycle, Direction::kToCallees, ends.entries, chosen);
  Shares none_after = SpreadOver(cycle, Direction::kToCallers, ends.exits, chosen);

  const std::int64_t avoiding = ClampCost(ends.Total() - CostOfChosen(cycle, chosen, none_before));
  none_before = ScaledToSum(none_before, ends.exits, avoiding);
  none_after = ScaledToSum(none_after, ends.entries, avoiding);

  CycleSplit split;
  CycleEnds likeliest = ends;
  for (Node member = 0; member < cycle.size(); ++member) {
    likeliest.entries[member] = ShareOf(ends.entries[member], none_after[member]);
    likeliest.exits[member] = ShareOf(ends.exits[member], none_before[member]);
    split.before.push_back(1 - none_before[member]);
    split.after.push_back(1 - none_after[member]);
  }
  RaiseToCalls(cycle, Direction::kToCallers, split.before);
  RaiseToCalls(cycle, Direction::kToCallees, split.after);
  CycleRouter router(cycle, chosen, avoiding);
  router.Route(likeliest, &cycle.costs);
  router.Route({ends.entries, likeliest.exits}, &cycle.costs);
  router.Route(ends, &cycle.costs);
  split.avoiding = router.Ends();
  return split;
}

CostFlow CostsBetween(const StatedCycle& cycle, const CycleEnds& ends) {
  const NodeSet none(cycle.size());
  const Shares from_entries = ScaledToSum(
      SpreadOver(cycle, Direction::kToCallees, ends.entries, none), cycle.ends.exits, ends.Total());
  const Shares to_exits = ScaledToSum(SpreadOver(cycle, Direction::kToCallers, ends.exits, none),
                                      cycle.ends.entries, ends.Total());
  const std::int64_t others = ClampCost(cycle.ends.Total() - ends.Total());
  const double overall = Fraction(std::max<std::int64_t>(ends.Total(), 1), cycle.ends.Total());
  const auto scale = [&](std::int64_t& cost, Node first, Node last) {
    cost = std::max(ShareOf(cost, from_entries[first] * to_exits[last] / overall), cost - others);
  };
  CostFlow costs = cycle.costs;
  for (Node member = 0; member < cycle.size(); ++member) scale(costs.self[member], member, member);
  for (CostFlow::Arc& arc : costs.arcs) scale(arc.cost, arc.caller, arc.callee);
  return costs;
}

void MakePossible(const StatedCycle& cycle, const CycleEnds& ends, const NodeSet& sure,
                  const NodeSet& barred, CostFlow& costs) {
  const std::int64_t total = ends.Total();
  const auto raise_members_to_calls = [&] {
    for (CostFlow::Arc& arc : costs.arcs) {
      arc.cost = std::min(arc.cost, total);
      for (const Node end : {arc.caller, arc.callee}) {
        costs.self[end] = std::max(costs.self[end], arc.cost);
      }
    }
  };
  raise_members_to_calls();
  LowerToNeighbours(ends, sure, costs);

  // The calls must be able to carry the cost, or it would start stacks of its own.
  CycleRouter router(cycle, barred, total);
  router.Route(ends, &costs);
  router.Route(ends, &cycle.costs);
  router.Route(ends, nullptr);
  CostFlow carried{.self = ends.exits, .arcs = costs.arcs};
  CostFlow in_use{.self = ends.exits};
  for (std::size_t i = 0; i < costs.arcs.size(); ++i) {
    carried.arcs[i].cost = router.CostOfCall(i);
    CostFlow::Arc& arc = costs.arcs[i];
    arc.cost = std::max(arc.cost, carried.arcs[i].cost);
    if (arc.cost > 0 && !barred[arc.caller] && !barred[arc.callee]) in_use.arcs.push_back(arc);
  }
  // What lies on no loop any more is never twice on a stack, and costs just what it carries.
  const Components loops(in_use);
  for (std::size_t i = 0; i < costs.arcs.size(); ++i) {
    if (!loops.InCycle(costs.arcs[i])) costs.arcs[i] = carried.arcs[i];
  }
  raise_members_to_calls();
  const MemberCosts least = Outflows(carried);
  for (Node member = 0; member < cycle.size(); ++member) {
    const std::int64_t cost =
        std::max(least[member], loops.InCycle(member) ? costs.self[member] : 0);
    costs.self[member] = std::min({cost, cycle.costs.self[member], total});
  }
}

}  // namespace fg
