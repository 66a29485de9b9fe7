#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffNsys(std::string_view head);

/// Reads the summaries of kernels ("gpu"), memory operations ("memory"), CUDA calls ("api") and
/// system calls ("os"). See GpuSummary for the metrics.
void ParseNsys(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kNsysParser{
    .name = "nsys",
    .summary = "NVIDIA nsys stats summaries, as text or CSV",
    .sniff = SniffNsys,
    .parse = ParseNsys,
    .if_empty = "no summary has a row; record with nsys profile --trace=cuda"};

}  // namespace fg
