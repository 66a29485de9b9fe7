#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffEtrace(std::string_view head);

/// Reads the tree that etrace or etrace.pl prints, or the TRACE that they read. It has no times:
/// each call costs 1.
void ParseEtrace(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kEtraceParser{
    .name = "etrace",
    .summary = "etrace's call tree or raw trace",
    .sniff = SniffEtrace,
    .parse = ParseEtrace,
    .if_empty = "it has no calls; build the program with -finstrument-functions"};

}  // namespace fg
