#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffMassif(std::string_view head);

/// Reads the tree of one snapshot. ParseOptions::snapshot is its number, "last", or else "peak".
void ParseMassif(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kMassifParser{
    .name = "massif",
    .summary = "Valgrind's massif: the heap at its peak, or at --snapshot",
    .sniff = SniffMassif,
    .parse = ParseMassif,
    .if_empty =
        "the heap held nothing then; a program with an allocator of its own needs "
        "--pages-as-heap=yes"};

}  // namespace fg
