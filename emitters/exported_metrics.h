#pragma once

#include <vector>

#include "analysis/view.h"
#include "emitters/emit_options.h"

namespace fg {

/// The metrics to write in a format that has a column for each, in the profile's order: the view's
/// own, and the others that have any cost. If those are very many it is the view's alone, and the
/// user is told.
std::vector<MetricId> ExportedMetrics(const View& view, const EmitOptions& options);

}  // namespace fg
