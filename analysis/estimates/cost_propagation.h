#pragma once

#include "analysis/estimates/cost_flow.h"

namespace fg {

/// Gives a cost to each arc that has none, on gprof's assumption that all calls to a function, or
/// into a cycle, cost the same. Inside a cycle, cost travels along its most-called spanning tree.
/// If no arc had a cost, each called node afterwards receives exactly what it spends.
void PropagateByCalls(CostFlow& flow);

}  // namespace fg
