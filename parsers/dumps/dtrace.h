#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffDtrace(std::string_view head);

/// Keys that are not stacks, such as `execname`, become the outermost frames.
void ParseDtrace(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kDtraceParser{
    .name = "dtrace",
    .summary = "DTrace aggregations, keyed by stack",
    .sniff = SniffDtrace,
    .parse = ParseDtrace,
    .if_empty = "no stack is followed by a number, as @[ustack()] = count() gives"};

}  // namespace fg
