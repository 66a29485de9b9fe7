#pragma once

#include "analysis/call_graph.h"

namespace fg {

/// BuildCallGraph for a profile of Edges.
CallGraph GraphOfEdges(const Profile& profile, MetricId metric);

}  // namespace fg
