#pragma once

#include <string_view>
#include <vector>

#include "model/profile.h"

namespace fg {

/// What would mislead a reader of this profile, with the likely cures: other events that are not
/// shown, lost samples, and large shares of cut stacks or unknown symbols.
/// `event` is the metric that the user chose, or empty.
std::vector<Diagnostic> AdviseOn(const Profile& profile, std::string_view event);

}  // namespace fg
