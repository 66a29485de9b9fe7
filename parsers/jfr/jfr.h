#pragma once

#include "fgkit/parser.h"

namespace fg {

inline constexpr Parser kJfrParser{
    .name = "jfr",
    .sniff = [](std::string_view) { return Confidence::kNo; },
    .parse = [](Input&, const ParseOptions&, ProfileBuilder&) { throw Error("not read yet"); }};

}  // namespace fg
