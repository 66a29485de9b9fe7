#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffFirefox(std::string_view head);

/// Reads the Gecko format, which Firefox and perf write, and the processed one, which the Firefox
/// Profiler saves and samply writes. Addresses get their names from the recorded files.
/// https://github.com/firefox-devtools/profiler/blob/main/docs-developer/CHANGELOG-formats.md
void ParseFirefox(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kFirefoxParser{
    .name = "firefox",
    .aliases = "gecko samply",
    .summary = "Firefox Profiler JSON, as Firefox, samply and perf write it",
    .sniff = SniffFirefox,
    .parse = ParseFirefox,
    .if_empty =
        "none of its threads has a sample with a stack; record for longer, and with "
        "stack sampling on"};

}  // namespace fg
