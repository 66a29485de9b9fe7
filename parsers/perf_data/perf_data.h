#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffPerfData(std::string_view head);

/// Reads what `perf record` writes, to a file or to a pipe. Stacks are unwound and named from the
/// recorded binaries, on all cores.
void ParsePerfData(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kPerfDataParser{
    .name = "perf-data",
    .aliases = "perf.data perfdata",
    .summary = "perf.data, as perf record writes it",
    .sniff = SniffPerfData,
    .parse = ParsePerfData,
    .if_empty =
        "perf took no samples: the program ran too briefly or was idle, or the event never "
        "occurred; record for longer, or with a higher -F"};

}  // namespace fg
