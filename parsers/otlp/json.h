#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "parsers/otlp/message.h"

namespace fg::otlp {

bool StartsJson(std::string_view head);

/// Decodes one document, or one on each line. Throws and returns as DecodeProtobuf does.
std::size_t DecodeJson(std::string text, std::string_view input_name,
                       const std::function<void(const Message&)>& take);

}  // namespace fg::otlp
