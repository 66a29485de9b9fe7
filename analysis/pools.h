#pragma once

#include <map>
#include <string>

#include "model/profile.h"

namespace fg {

/// Finds the threads whose names differ only in their last number, as View::History::pools.
std::map<std::string, std::string> FindPools(const Profile& profile);

}  // namespace fg
