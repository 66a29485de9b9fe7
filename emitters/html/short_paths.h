// A report is made to be passed on, so it names binaries and sources without saying where they lay.
#pragma once

#include <string>
#include <string_view>

#include "emitters/flame/flame_tree.h"
#include "model/profile.h"

namespace fg {

/// The file's name, if the path is absolute; else the path.
std::string ShortPath(std::string_view path);

/// A message, with a ShortPath for each of the profile's modules that it names.
std::string WithShortModules(std::string message, const Profile& profile);

void ShortenModules(FlameTree& tree);

/// A call graph's SVG, with a ShortPath for the file in each box's tooltip.
std::string WithShortTooltips(std::string_view svg);

}  // namespace fg
