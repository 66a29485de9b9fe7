#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffDhat(std::string_view head);

/// Also reads the modes that count copies and events, and what Rust's dhat crate writes.
void ParseDhat(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kDhatParser{.name = "dhat",
                                    .summary = "Valgrind DHAT's JSON",
                                    .sniff = SniffDhat,
                                    .parse = ParseDhat,
                                    .if_empty = "DHAT saw no allocation, as in a static program"};

}  // namespace fg
