#pragma once

#include "fgkit/read.h"

namespace fg {

/// Reports each of `options` that is set, but that the parser of `profile` does not read.
void ReportUnusedOptions(const Parser& parser, const ReadOptions& options, Profile& profile);

}  // namespace fg
