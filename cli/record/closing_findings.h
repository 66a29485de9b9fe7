// The findings with which fg-record ends.
#pragma once

#include <string>
#include <vector>

#include "cli/writing.h"

namespace fg {

/// Lines for the first three findings, and for a build that misleads; none if there are none.
/// `request.emit.inputs` names the file that holds the profile, if one does.
std::vector<std::string> ClosingFindings(Profile profile, const WriteRequest& request);

/// The same for that file, of which no more is read than takes a moment and little memory.
std::vector<std::string> ClosingFindings(const WriteRequest& request);

}  // namespace fg
