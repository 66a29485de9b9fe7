#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffJfr(std::string_view head);

/// Reads a chunk at a time. Each type of event that has stacks becomes a metric.
void ParseJfr(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kJfrParser{
    .name = "jfr",
    .summary = "Java Flight Recorder files, from the JDK or async-profiler",
    .sniff = SniffJfr,
    .parse = ParseJfr,
    .if_empty =
        "no event in it has a stack. The program may have been idle or ended too soon; record "
        "with -XX:StartFlightRecording:settings=profile"};

}  // namespace fg
