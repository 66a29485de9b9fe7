#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffPerfReport(std::string_view head);

/// Reads the tables of `perf report`, with or without their headings. Percentages of the event
/// count become costs, and a row's call graph says whose callee its self cost was.
void ParsePerfReport(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kPerfReportParser{
    .name = "perf-report",
    .summary = "perf report --stdio, flat or with call graphs",
    .sniff = SniffPerfReport,
    .parse = ParsePerfReport,
    .if_empty = "no row has a cost of its own; perf script gives every stack exactly"};

}  // namespace fg
