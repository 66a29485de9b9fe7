// No message states its version, and the numbers of the fields have changed three times.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "parsers/otlp/message.h"

namespace fg::otlp {

enum class Layout : std::uint8_t {
  k17,   ///< And 1.6.
  k18,   ///< And 1.9.
  k110,  ///< And 1.11.
};

/// Judges by the encoded `profiles`, and by the sizes of the tables in `message`. Throws Error
/// unless just one layout fits, and protozero::exception.
Layout FindLayout(std::span<const std::string_view> profiles, const Message& message);

}  // namespace fg::otlp
