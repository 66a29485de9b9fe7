#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffPerfScript(std::string_view head);

/// Reads the text that `perf script` prints, with any -F fields, on all cores.
void ParsePerfScript(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kPerfScriptParser{
    .name = "perf",
    .aliases = "perf-script",
    .summary = "the output of perf script",
    .sniff = SniffPerfScript,
    .parse = ParsePerfScript,
    .if_empty =
        "it has no samples. The program may have ended before the first one, or the event is not "
        "counted here; try `perf record -e cpu-clock -g`, or fg-record"};

}  // namespace fg
