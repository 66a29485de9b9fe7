#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffStackprof(std::string_view head);

/// Gives stacks if the profile was recorded with `raw: true`, and else a call graph.
void ParseStackprof(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kStackprofParser{
    .name = "stackprof",
    .summary = "Ruby's stackprof, as a dump or JSON",
    .sniff = SniffStackprof,
    .parse = ParseStackprof,
    .if_empty = "it has no samples; profile for longer, or with a shorter interval"};

}  // namespace fg
