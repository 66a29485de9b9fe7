#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffEuStack(std::string_view head);

/// Each thread's backtrace is one sample. Modules (-m) and source lines (-s) are read too.
void ParseEuStack(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kEuStackParser{
    .name = "eu-stack",
    .aliases = "elfutils",
    .summary = "backtraces from elfutils' eu-stack, one or many",
    .sniff = SniffEuStack,
    .parse = ParseEuStack,
    .if_empty = "it has no frame; eu-stack may have been unable to attach, so see its messages"};

}  // namespace fg
