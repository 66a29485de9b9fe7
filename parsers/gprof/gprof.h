#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffGprof(std::string_view head);

/// Reads the report that gprof prints: its flat profile, its call graph, or both.
void ParseGprof(Input& input, const ParseOptions& options, ProfileBuilder& out);

/// Why gprof measures nothing, and what to use instead.
inline constexpr std::string_view kWhyNoTime =
    "gprof saw no time. It samples only the program's own code, 100 times a second of CPU time, so "
    "it misses short runs, waiting, shared libraries and the kernel. Run for longer, or use "
    "fg-record, perf or valgrind --tool=callgrind";

inline constexpr Parser kGprofParser{
    .name = "gprof",
    .aliases = "prof",
    .summary = "the report that gprof prints, in the GNU, BSD or AIX layout",
    .sniff = SniffGprof,
    .parse = ParseGprof,
    .if_empty = "it lists no time and no calls. Calls are counted only in code compiled with -pg"};

}  // namespace fg
