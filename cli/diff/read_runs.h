#pragma once

#include <vector>

#include "analysis/diff/run.h"
#include "cli/diff/request.h"

namespace fg {

/// Reads and transforms every run, those before the change first, and prints their notes.
std::vector<Run> ReadRuns(const DiffRequest& request);

/// The two runs in folded stacks with two counts. Throws UsageError for any other profile.
std::vector<Run> RunsOfColumns(const Profile& columns, const DiffRequest& request);

}  // namespace fg
