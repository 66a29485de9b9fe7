#pragma once

#include <string>
#include <vector>

#include "fgkit/read.h"

namespace fg {

/// Moves the files that are no profile, or none of the format that `options` name, from `paths` to
/// the result.
///
/// Any line that ends in a number may be a folded stack, and an empty file may be a failed run or
/// an empty log. So a file whose content leaves doubt is judged by its name, and by its neighbours.
std::vector<std::string> TakeNonProfiles(std::vector<std::string>& paths,
                                         const ReadOptions& options);

}  // namespace fg
