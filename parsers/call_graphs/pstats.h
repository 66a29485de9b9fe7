#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffPstats(std::string_view head);

/// Adds self times, and the counts and costs of calls; the format records no stacks.
/// Functions that share a name and a file get their line as a suffix, as in "__init__:12".
/// Each also gets a frame with its line, by which globs can name it.
void ParsePstats(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kPstatsParser{
    .name = "pstats",
    .aliases = "cprofile",
    .summary = "Python's cProfile and profile, as pstats files",
    .sniff = SniffPstats,
    .parse = ParsePstats,
    .if_empty = "it lists no function; the profiler was never enabled"};

}  // namespace fg
