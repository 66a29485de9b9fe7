#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffVtuneTopDown(std::string_view head);

/// Each column of self time or of counted events is a metric. Rates and shares are left out.
void ParseVtuneTopDown(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kVtuneTopDownParser{
    .name = "vtune",
    .aliases = "vtune-top-down",
    .summary = "Intel VTune's top-down report, as CSV",
    .sniff = SniffVtuneTopDown,
    .parse = ParseVtuneTopDown,
    .if_empty = "no function has time of its own; export with vtune -R top-down -format csv"};

}  // namespace fg
