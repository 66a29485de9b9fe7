#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffNvprof(std::string_view head);

/// Reads the summaries of GPU activities and of API calls. See GpuSummary for the metrics.
void ParseNvprof(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kNvprofParser{.name = "nvprof",
                                      .summary = "NVIDIA nvprof's summary, as text or CSV",
                                      .sniff = SniffNvprof,
                                      .parse = ParseNvprof,
                                      .if_empty =
                                          "no kernel was profiled; nvprof does not support compute "
                                          "capability 8.0 or later, so use nsys"};

}  // namespace fg
