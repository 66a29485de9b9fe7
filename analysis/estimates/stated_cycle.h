// Cycles as cProfile records them: each member and each call counts once a stack, however often
// the stack holds it. Such costs are no flow, but what enters and leaves the cycle is.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/estimates/cost_flow.h"
#include "model/edges.h"

namespace fg {

/// Where the cost of some stacks meets a cycle, by member.
struct CycleEnds {
  std::vector<std::int64_t> entries;
  std::vector<std::int64_t> exits;  ///< Self cost, and calls that leave the cycle.

  std::int64_t Total() const;
  bool operator==(const CycleEnds&) const = default;
};

/// A cycle whose members all have a stated inclusive cost. They are numbered from 0.
struct StatedCycle {
  std::vector<CostFlow::Node> nodes;  ///< By member, its node in the whole flow.
  std::vector<std::uint32_t> arcs;    ///< By call, its arc there.
  CostFlow costs;                     ///< As recorded. `self` holds the inclusive costs.
  std::vector<std::int64_t> calls;    ///< How often each member was called, by anyone.
  CycleEnds ends;

  std::size_t size() const { return nodes.size(); }
  /// The ends in a part of the whole flow, given the part's Outflows.
  CycleEnds EndsIn(const CostFlow& part, const std::vector<std::int64_t>& outflows) const;
};

/// `whole` is FlowOf the metric.
std::vector<StatedCycle> FindStatedCycles(const Edges& edges, MetricId metric,
                                          const CostFlow& whole);

}  // namespace fg
