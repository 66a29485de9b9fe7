#pragma once

#include "cli/flags.h"
#include "cli/writing.h"
#include "fgkit/read.h"

namespace fg {

/// The exit status for a regression past --fail-over.
inline constexpr int kRegressionStatus = 3;

/// Runs fg-diff, with `read` and `write` as the defaults of its flags, and returns its exit status.
/// Throws Error.
int RunDiff(const Arguments& arguments, ReadOptions read = {}, WriteRequest write = {});

/// The same for folded stacks with two counts that are already read. `flags` has no operands.
int RunDiffOfColumns(const Arguments& flags, const Profile& two_columns);

}  // namespace fg
