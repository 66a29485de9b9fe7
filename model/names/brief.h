#pragma once

#include <string>
#include <string_view>

namespace fg {

/// The shortest spelling that keeps all of a name's scopes: NameStyle::kShort, and also without
/// Go's type arguments and Rust's trait.
std::string BriefSpelling(std::string_view name);

}  // namespace fg
