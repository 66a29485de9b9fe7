#pragma once

#include <vector>

#include "analysis/estimates/cost_flow.h"
#include "analysis/estimates/stated_cycle.h"
#include "analysis/estimates/unfold_parcels.h"

namespace fg {

/// As UnfoldFlow, whose stacks have no loops and so leave members of `cycles` short of their stated
/// cost. Where most of the stacks that lack a member must have held it, that share of them goes
/// once round a loop through it. This makes at most 10,000 more stacks.
void UnfoldWithLoops(CostFlow flow, const std::vector<StatedCycle>& cycles,
                     const StackReceiver& receiver);

}  // namespace fg
