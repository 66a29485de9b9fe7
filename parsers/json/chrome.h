#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffChromeTrace(std::string_view head);

/// Nests each thread's spans by time, whatever their order in the file, and counts them in "time"
/// and "calls". Samples, and the V8 profiles that DevTools embeds, are metrics of their own.
/// A file that stops short gives all of its whole events.
void ParseChromeTrace(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kChromeTraceParser{
    .name = "chrome",
    .aliases = "trace-event",
    .summary = "Chrome trace events, as uftrace, clang and PyTorch write them",
    .sniff = SniffChromeTrace,
    .parse = ParseChromeTrace,
    .if_empty = "it has no span (phases B, E and X) and no sample"};

}  // namespace fg
