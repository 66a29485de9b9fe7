#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffSysprofCapture(std::string_view head);

/// Reads the samples, allocations and marks in a capture of Sysprof 3.20 or later.
void ParseSysprofCapture(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kSysprofCaptureParser{.name = "sysprof-capture",
                                              .aliases = "syscap",
                                              .summary = "Sysprof's .syscap",
                                              .sniff = SniffSysprofCapture,
                                              .parse = ParseSysprofCapture,
                                              .if_empty =
                                                  "it has no samples, allocations or timed marks; "
                                                  "Sysprof may have lacked the right to sample"};

}  // namespace fg
