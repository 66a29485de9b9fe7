// Who calls whom, without costs.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/estimates/cost_flow.h"
#include "analysis/filters/edges.h"

namespace fg {

using NodeSet = std::vector<bool>;

inline constexpr std::uint32_t kAnyDepth = UINT32_MAX;

NodeSet NodesOf(const Edges& edges, const FunctionSet& functions);

/// The arcs that FlowOf gives, but all costs are zero.
CostFlow ShapeOf(const Edges& edges);

/// The nodes within `depth` arcs of `reached`. A search goes no further from one of `ends`.
NodeSet Reach(const CostFlow& shape, NodeSet reached, Direction direction,
              std::uint32_t depth = kAnyDepth, const NodeSet& ends = {});

/// The nodes that no other calls, and one of each cycle that is not called from outside.
NodeSet RootNodes(const CostFlow& shape);

}  // namespace fg
