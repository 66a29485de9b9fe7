#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffFolded(std::string_view head);

/// Reads lines of `root;caller;leaf WEIGHT`. Weights may be fractional. If every line ends in two
/// numbers, the file is a difference of two profiles, and the second column is the default metric.
void ParseFolded(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kFoldedParser{
    .name = "folded",
    .aliases = "collapse collapsed",
    .summary = "folded stacks, as stackcollapse scripts and py-spy write them",
    .sniff = SniffFolded,
    .parse = ParseFolded,
    .if_empty = "no line has the form `main;work 12`"};

}  // namespace fg
