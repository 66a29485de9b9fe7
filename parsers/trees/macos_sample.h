#pragma once

#include "fgkit/parser.h"

namespace fg {

inline constexpr Parser kMacosSampleParser{
    .name = "sample",
    .sniff = [](std::string_view) { return Confidence::kNo; },
    .parse = [](Input&, const ParseOptions&, ProfileBuilder&) { throw Error("not read yet"); }};

}  // namespace fg
