#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffMacosSample(std::string_view head);

/// Reads the call trees that macOS's sample and spindump print. Both sample every thread, running
/// or not, except in spindump's reports of excess use of a resource.
void ParseMacosSample(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kMacosSampleParser{
    .name = "sample",
    .aliases = "spindump",
    .summary = "macOS sample and spindump",
    .sniff = SniffMacosSample,
    .parse = ParseMacosSample,
    .if_empty = "it has no thread with samples; the process may have ended first"};

}  // namespace fg
