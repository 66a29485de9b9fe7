#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffGoroutines(std::string_view head);

/// Each goroutine counts once, as in Go's own goroutine profile, with the label "state".
void ParseGoroutines(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kGoroutinesParser{
    .name = "goroutines",
    .summary = "Go's stack dumps: goroutine?debug=2, a panic or SIGQUIT",
    .sniff = SniffGoroutines,
    .parse = ParseGoroutines,
    .if_empty = "no goroutine has a frame"};

}  // namespace fg
