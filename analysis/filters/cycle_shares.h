// Which of the stacks through a StatedCycle hold each of its members and calls.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/estimates/stated_cycle.h"
#include "analysis/filters/shape.h"

namespace fg {

/// The stacks of a cycle, parted by whether they hold one of its chosen members.
struct CycleSplit {
  CycleEnds avoiding;          ///< The stacks that hold none.
  std::vector<double> before;  ///< By member, the share of its cost with a chosen one above it.
  std::vector<double> after;   ///< Likewise, below it.
};

/// With one chosen member, the other stacks add up to its inclusive cost. `chosen` is by member.
CycleSplit SplitCycle(const StatedCycle& cycle, const NodeSet& chosen);

/// The costs of the cycle's members and calls in the stacks with these ends, laid out like
/// StatedCycle::costs, if nothing else is known of those stacks.
CostFlow CostsBetween(const StatedCycle& cycle, const CycleEnds& ends);

/// Makes such estimates ones that stacks with these ends can have. The `sure` members are not
/// lowered, and no cost is led through the `barred` ones.
void MakePossible(const StatedCycle& cycle, const CycleEnds& ends, const NodeSet& sure,
                  const NodeSet& barred, CostFlow& costs);

/// `share` of `cost`, and all of it exactly if the share is 1 or more.
std::int64_t ShareOf(std::int64_t cost, double share);

/// The reverse, at most 1.
double Fraction(std::int64_t part, std::int64_t whole);

}  // namespace fg
