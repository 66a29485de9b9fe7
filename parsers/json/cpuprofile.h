#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffCpuProfile(std::string_view head);

/// A sample lasts until the next one, as in Chrome's DevTools.
void ParseCpuProfile(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kCpuProfileParser{
    .name = "cpuprofile",
    .aliases = "v8 heapprofile",
    .summary = "V8's .cpuprofile and .heapprofile, from node, Deno and Chrome",
    .sniff = SniffCpuProfile,
    .parse = ParseCpuProfile,
    .if_empty = "it has no samples; the program may have ended before the first"};

}  // namespace fg
