#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffStrace(std::string_view head);

/// Each system call is the leaf of its stack, and counts in the metric "calls". Its duration counts
/// in "time", which is the default where it was recorded.
void ParseStrace(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kStraceParser{
    .name = "strace",
    .summary = "system calls from strace, by stack with -k and in time with -T",
    .sniff = SniffStrace,
    .parse = ParseStrace,
    .if_empty = "it has no system call; the -e filter may have matched none"};

}  // namespace fg
