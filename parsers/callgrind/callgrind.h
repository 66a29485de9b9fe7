#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffCallgrind(std::string_view head);

/// Reads the format of Valgrind's callgrind and cachegrind, which Xdebug and several Python
/// converters write too. It records self costs and calls, but no stacks. Parts are summed.
void ParseCallgrind(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kCallgrindParser{
    .name = "callgrind",
    .aliases = "cachegrind xdebug",
    .summary = "Valgrind's callgrind and cachegrind, Xdebug, and Python converters",
    .sniff = SniffCallgrind,
    .parse = ParseCallgrind,
    .if_empty =
        "it has a header but no costs. Collection was off (see --instr-atstart and "
        "--toggle-collect), or the costs are in another of the run's dump files"};

}  // namespace fg
