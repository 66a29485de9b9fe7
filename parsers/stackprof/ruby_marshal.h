#pragma once

#include <string_view>

#include "base/input.h"
#include "parsers/json/stream.h"

namespace fg {

inline constexpr std::string_view kRubyMarshalMagic = "\x04\x08";

/// Streams what Ruby's Marshal.dump wrote as if it were JSON: hashes are objects, and symbols are
/// strings. Objects of other classes are passed over, and so is a hash or array that comes a second
/// time. Throws ParseError.
void ReadRubyMarshal(Input& input, const JsonScope& root);

}  // namespace fg
