// Leads from a name as an output printed it back to its function.
#pragma once

#include <string>
#include <string_view>

#include "analysis/filters/match.h"
#include "model/profile.h"

namespace fg {

/// The functions that some output could print as `text`: in any style, without outer scopes, cut
/// with "…", or with the module, file or number that tells it from its namesakes.
FunctionSet FunctionsPrintedAs(const Profile& profile, std::string_view text);

/// Whether a name would mean something else as a regular expression, as `[unknown]` would.
bool HasPatternSyntax(std::string_view text);

/// Throws UsageError, naming `flag`, for text that is no regular expression and cannot be a name
/// either. `(*T).Run` can, but `(parse` cannot.
void CheckFunctionPattern(const std::string& text, std::string_view flag);

}  // namespace fg
