#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffGprof2dotJson(std::string_view head);

/// Each entry of "costs" is a metric.
void ParseGprof2dotJson(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kGprof2dotJsonParser{.name = "gprof2dot-json",
                                             .aliases = "json",
                                             .summary = "gprof2dot's JSON",
                                             .sniff = SniffGprof2dotJson,
                                             .parse = ParseGprof2dotJson,
                                             .if_empty = "its list of events is empty"};

}  // namespace fg
