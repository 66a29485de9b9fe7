#pragma once

#include <cstdint>
#include <functional>

#include "analysis/estimates/cost_flow.h"

namespace fg {

/// Receives unfolded stacks. A stack is known by a number of the receiver's choice.
struct StackReceiver {
  std::uint32_t empty_stack = 0;
  /// The stack that is `stack` with `node` called from its top.
  std::function<std::uint32_t(std::uint32_t stack, CostFlow::Node node)> extend;
  std::function<void(std::uint32_t stack, std::int64_t cost)> charge;
};

/// Finds stacks that explain `flow`, whose arcs must all have costs. The stacks that end in a node
/// add up to its self cost exactly, and there are at most 10,000 more stacks than nodes.
void UnfoldFlow(CostFlow flow, const StackReceiver& receiver);

}  // namespace fg
