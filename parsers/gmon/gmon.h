#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffGmon(std::string_view head);

/// Reads the histogram and call counts that a program built with -pg writes. Names come from
/// ParseOptions::binary, else from an a.out beside the file; any other build is refused.
void ParseGmon(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kGmonParser{
    .name = "gmon",
    .summary = "gmon.out, from a program built with -pg (needs --binary)",
    .sniff = SniffGmon,
    .parse = ParseGmon,
    .if_empty = "it holds no time and no calls. Compile with -pg, as well as linking with it"};

}  // namespace fg
