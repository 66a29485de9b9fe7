#pragma once

#include <string_view>

#include "parsers/pprof/message.h"

namespace fg::pprof {

/// How many records `head` starts with, if it has well-formed fields of profile.proto and no
/// others; else zero. It looks at a few hundred fields at most.
int CountLeadingRecords(std::string_view head);

/// Throws ParseError, naming `input_name`. `message` then refers to `bytes`, and must not move
/// until its samples are decoded.
void Decode(std::string_view bytes, std::string_view input_name, Message& message);

}  // namespace fg::pprof
