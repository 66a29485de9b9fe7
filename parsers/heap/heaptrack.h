#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffHeaptrack(std::string_view head);

/// Reads an interpreted file, or a raw one, whose addresses are named from the files that it lists.
void ParseHeaptrack(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kHeaptrackParser{
    .name = "heaptrack",
    .summary = "heaptrack's files, raw or interpreted",
    .sniff = SniffHeaptrack,
    .parse = ParseHeaptrack,
    .if_empty = "heaptrack saw no allocation, as in a static program"};

}  // namespace fg
