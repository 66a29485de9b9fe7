#pragma once

#include "fgkit/parser.h"

namespace fg {

inline constexpr Parser kSimpleperfParser{
    .name = "simpleperf",
    .sniff = [](std::string_view) { return Confidence::kNo; },
    .parse = [](Input&, const ParseOptions&, ProfileBuilder&) { throw Error("not read yet"); }};

}  // namespace fg
