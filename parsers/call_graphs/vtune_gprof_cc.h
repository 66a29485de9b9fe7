#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffVtuneGprofCc(std::string_view head);

/// Adds self times and the costs of calls; the report has neither stacks nor counts.
void ParseVtuneGprofCc(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kVtuneGprofCcParser{
    .name = "vtune-gprof-cc",
    .aliases = "axe gprof-cc",
    .summary = "Intel VTune's gprof-cc report",
    .sniff = SniffVtuneGprofCc,
    .parse = ParseVtuneGprofCc,
    .if_empty = "it lists no function; export with vtune -R gprof-cc -format text"};

}  // namespace fg
