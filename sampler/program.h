#pragma once

#include <optional>
#include <string>

#include "sampler/obstacles.h"

namespace fg {

/// The file that runs as `command`: found on PATH, and for a script, its interpreter. Empty if
/// there is none.
std::string FindProgram(const std::string& command);

/// Why a preloaded library would not work in the program at `path`, if it would not.
std::optional<Obstacle> PreloadObstacle(const std::string& path);

/// Why a preloaded library could not replace its malloc, if it could not.
std::optional<std::string> MallocObstacle(const std::string& path);

}  // namespace fg
