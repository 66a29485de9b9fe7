#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffGhc(std::string_view head);

/// Reads the cost-centre stacks that a Haskell program writes with +RTS -p, -P or -pj.
void ParseGhc(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kGhcParser{
    .name = "ghc",
    .summary = "GHC's .prof, as text or JSON",
    .sniff = SniffGhc,
    .parse = ParseGhc,
    .if_empty = "it has no cost centre with a cost; the program must end normally to write them"};

}  // namespace fg
