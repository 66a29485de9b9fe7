#pragma once

#include <vector>

#include "analysis/estimates/cost_flow.h"

namespace fg {

/// cProfile times a call only while no other like it is running. So a member of a cycle can seem to
/// spend more than it receives, and would become a root, while another receives more than it
/// spends. This lowers calls within such a cycle until its members pass on what they receive.
///
/// Cost that the whole cycle spends and does not receive is left with the members that are
/// `entered` by callers that the profile does not name. Other cycles do not change. Calls from and
/// to the `spared` nodes, which may be an empty list, are lowered last.
void BalanceCycles(CostFlow& flow, const std::vector<bool>& entered,
                   const std::vector<bool>& spared);

}  // namespace fg
