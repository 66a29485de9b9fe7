#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffPhoronix(std::string_view head);

/// Reads composite.xml, in the form that model/schemas/benchmarks.h describes.
void ParsePhoronix(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kPhoronixParser{.name = "phoronix",
                                        .summary = "Phoronix Test Suite results",
                                        .sniff = SniffPhoronix,
                                        .parse = ParsePhoronix,
                                        .if_empty = "no test has a number for its result"};

}  // namespace fg
