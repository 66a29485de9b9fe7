#pragma once

#include <vector>

#include "analysis/diff/run.h"
#include "fgkit/changes.h"

namespace fg {

struct LoadedRuns {
  std::vector<Run> runs;  ///< Those before the change come first.
  std::vector<Diagnostic> diagnostics;
};

/// Reads the runs, brings them to agree on their metric and names, and transforms them.
/// Throws Error if none has any cost, or as CheckEndings does.
LoadedRuns LoadRuns(const Sides<std::vector<RunSource>>& sources, const DiffOptions& options);

}  // namespace fg
