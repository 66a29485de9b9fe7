#pragma once

#include <string>
#include <string_view>

#include "model/profile.h"

namespace fg {

/// What a picture is of, as in "app input.txt — cpu-clock": the command, or else the one program
/// in the profile, and the metric. With only the metric known, `kind` ("Flame Graph") takes the
/// command's place; with neither, it is the whole title.
std::string PictureTitle(std::string_view kind, std::string_view program, const Metric& metric);

/// The `program` for PictureTitle; empty if the profile does not tell.
std::string ProgramOf(const Profile& profile);

}  // namespace fg
