#pragma once

#include <string_view>
#include <vector>

#include "cli/flags.h"

namespace fg {

/// What a newcomer needs to know of a command, which is all that its --help shows.
struct ShortHelp {
  std::string_view command;
  std::vector<CommandInfo::Example> examples;
  std::string_view common_flags;  ///< Their last names, in the order to show them.
  std::string_view closing;       ///< One paragraph.
};

/// Null for a command with so few flags that --help shows them all.
const ShortHelp* FindShortHelp(std::string_view command);

}  // namespace fg
