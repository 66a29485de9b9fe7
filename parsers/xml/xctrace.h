#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffXctrace(std::string_view head);

/// Reads the tables time-profile, in time, and cpu-profile, in cycles.
void ParseXctrace(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kXctraceParser{
    .name = "xctrace",
    .aliases = "instruments",
    .summary = "Apple Instruments' time profile, from xctrace export",
    .sniff = SniffXctrace,
    .parse = ParseXctrace,
    .if_empty =
        "it has no row with a weight and a backtrace; export the table time-profile, with xctrace "
        "export --input FILE.trace --xpath "
        "'/trace-toc/run[1]/data/table[@schema=\"time-profile\"]'"};

}  // namespace fg
