#pragma once

#include "cli/diff/request.h"
#include "fgkit/changes.h"

namespace fg {

/// Records the request's two commands in turn, with the fg-record that lies beside this program,
/// and compares them. Throws Error if one fails.
Diff RecordAndCompare(const DiffRequest& request, const DiffOptions& options);

}  // namespace fg
