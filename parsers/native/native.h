#pragma once

#include <string_view>

#include "fgkit/parser.h"

namespace fg {

Confidence SniffNative(std::string_view head);

/// Reads an .fgs file. Of one that is cut short or damaged, the sound beginning is kept.
void ParseNative(Input& input, const ParseOptions& options, ProfileBuilder& out);

inline constexpr Parser kNativeParser{.name = "native",
                                      .aliases = "fgs",
                                      .summary = ".fgs files, from fg-record and -t native",
                                      .sniff = SniffNative,
                                      .parse = ParseNative,
                                      .if_empty = "it ends before its first sample"};

}  // namespace fg
