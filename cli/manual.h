#pragma once

#include <string>
#include <string_view>

#include "cli/flags.h"
#include "cli/short_help.h"

// A command's description, in each form that users meet it.
namespace fg {

/// Every flag.
std::string HelpPage(const Flags& flags);
/// The common flags, on one screen.
std::string ShortHelpPage(const Flags& flags, const ShortHelp& help);
/// A table of flags for each section, for scripts/write_flags.sh.
std::string MarkdownPage(const Flags& flags);
std::string ManPage(const Flags& flags, std::string_view version);
std::string BashCompletion(const Flags& flags);
std::string ZshCompletion(const Flags& flags);

}  // namespace fg
