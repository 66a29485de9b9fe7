#pragma once

#include <functional>
#include <string_view>

#include "parsers/otlp/message.h"

namespace fg::otlp {

/// Whether `head`, which may end anywhere, starts a message of any version.
bool StartsProtobuf(std::string_view head);

/// Decodes each message in `bytes`. They may follow one another, bare or each after its size in
/// four bytes. Throws ParseError, unless only the end is missing: then it returns where the first
/// message that is not whole starts. Otherwise it returns the size of `bytes`.
std::size_t DecodeProtobuf(std::string_view bytes, std::string_view input_name,
                           const std::function<void(const Message&)>& take);

}  // namespace fg::otlp
