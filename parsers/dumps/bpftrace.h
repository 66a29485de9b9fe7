#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffBpftrace(std::string_view head);

/// Each map is a metric. Keys that are not stacks, such as `comm`, become the outermost frames.
void ParseBpftrace(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kBpftraceParser{
    .name = "bpftrace",
    .summary = "maps that bpftrace printed, keyed by stack",
    .sniff = SniffBpftrace,
    .parse = ParseBpftrace,
    .if_empty = "no map has a count or sum for each key, as @[kstack, ustack] = count() gives"};

}  // namespace fg
