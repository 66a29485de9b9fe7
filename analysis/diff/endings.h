// How the recorded commands ended. A run that stopped half-way would pass for a fast one.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/diff/run.h"

namespace fg {

/// "crashed (Segmentation fault)" or "exited with status 2"; empty unless it is known to have
/// failed.
std::string DescribeFailure(const Profile& profile);

/// Throws Error if some runs failed and others did not, unless `ignore_failure`. Otherwise gives a
/// warning for each side that has a failed run.
std::vector<Diagnostic> CheckEndings(std::span<const Run> runs, bool ignore_failure);

}  // namespace fg
