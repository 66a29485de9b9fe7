#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffBcc(std::string_view head);

/// The banner tells what the numbers are. Without it, they have no stated unit.
void ParseBcc(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kBccParser{.name = "bcc",
                                   .summary = "the stacks that bcc's profile and offcputime print",
                                   .sniff = SniffBcc,
                                   .parse = ParseBcc,
                                   .if_empty = "no stack is followed by its process and a number"};

}  // namespace fg
