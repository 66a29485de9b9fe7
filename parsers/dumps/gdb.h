#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffGdb(std::string_view head);

/// Reads the output of `bt`, `bt full` and `thread apply all bt`, amid whatever else gdb printed.
/// Each backtrace is one sample.
void ParseGdb(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kGdbParser{
    .name = "gdb",
    .aliases = "gstack pstack",
    .summary = "backtraces from gdb, gstack or pstack, one or many",
    .sniff = SniffGdb,
    .parse = ParseGdb,
    .if_empty = "it has no backtrace; gdb may have been unable to attach, so see its messages"};

}  // namespace fg
