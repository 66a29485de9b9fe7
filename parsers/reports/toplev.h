#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffToplev(std::string_view head);

/// The metric "slots" is the top-down tree, as far as it is in pipeline slots. Rows that do not add
/// up inside their parent, by unit or by value, get a metric for each parent: "Core_Bound.clocks".
void ParseToplev(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kToplevParser{
    .name = "toplev",
    .aliases = "tma",
    .summary = "pmu-tools' toplev, as text or CSV",
    .sniff = SniffToplev,
    .parse = ParseToplev,
    .if_empty =
        "it has no row of the top-down tree; toplev -v prints those under their thresholds too"};

}  // namespace fg
