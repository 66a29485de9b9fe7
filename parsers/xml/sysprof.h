#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffSysprof(std::string_view head);

/// Reads the call tree that Sysprof 1.x saves. Its bracketed processes become threads.
void ParseSysprof(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kSysprofParser{.name = "sysprof",
                                       .summary = "Sysprof's XML",
                                       .sniff = SniffSysprof,
                                       .parse = ParseSysprof,
                                       .if_empty = "no node of its call tree has samples"};

}  // namespace fg
