#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffSpeedscope(std::string_view head);

/// Each of the file's profiles is a thread, and each of their units is a metric.
void ParseSpeedscope(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kSpeedscopeParser{
    .name = "speedscope",
    .summary = "speedscope's JSON, as py-spy and rbspy write it",
    .sniff = SniffSpeedscope,
    .parse = ParseSpeedscope,
    .if_empty = "none of its profiles has a sample or an event"};

}  // namespace fg
