#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffSimpleperf(std::string_view head);

/// Reads what `simpleperf report-sample` writes, with or without --protobuf. The recording itself
/// is for ParsePerfData.
void ParseSimpleperf(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kSimpleperfParser{
    .name = "simpleperf",
    .summary = "Android's simpleperf report-sample, as text or protobuf",
    .sniff = SniffSimpleperf,
    .parse = ParseSimpleperf,
    .if_empty = "it has no samples. The app may have been idle, or a filter left them all out"};

}  // namespace fg
