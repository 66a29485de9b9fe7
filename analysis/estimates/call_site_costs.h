#pragma once

#include "model/profile.h"

namespace fg {

/// Replaces Edges::call_sites by costs: each site gets its share, by count, of its call's cost.
void EstimateCallSiteCosts(Profile& graph);

}  // namespace fg
