#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffDot(std::string_view head);

/// Adds functions and calls, with no costs or counts. A node's name is the first line of its label.
void ParseDot(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kDotParser{
    .name = "dot",
    .aliases = "egypt graphviz",
    .summary = "static call graphs in Graphviz's dot, as egypt writes them",
    .sniff = SniffDot,
    .parse = ParseDot,
    .if_empty = "the graph has no nodes; egypt needs the .expand files of gcc -fdump-rtl-expand"};

}  // namespace fg
