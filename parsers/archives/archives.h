// Inputs that are more than one file: a zip or tar of profiles, and a perf.data with its symbols.
#pragma once

#include <string>
#include <vector>

#include "fgkit/read.h"

namespace fg {

/// Whether `input`, which is not consumed, is for ReadUnpacked.
bool NeedsUnpacking(Input& input, const ReadOptions& options);

/// The sum of an archive's profiles, in the order of their names, with a note of its other members.
/// Messages call a member "ARCHIVE/NAME".
Profile ReadUnpacked(Input& input, const ReadOptions& options);

/// Takes out the files that are read along with another of `paths`: the rest of an OTF2 trace, and
/// the symbols beside a perf.data.
void LeaveOutCompanions(std::vector<std::string>& paths);

}  // namespace fg
