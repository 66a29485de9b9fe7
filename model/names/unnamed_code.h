// Code with no symbol is "[module]", or "[module+0x1a2b30]" where its function's start is known.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.h"

namespace fg {

/// "[app+0x1a2b30]" for "[app]".
inline std::string WithFunctionStart(std::string_view unknown_symbol, std::uint64_t address) {
  ConsumeSuffix(unknown_symbol, "]");
  return fmt::format("{}+{:#x}]", unknown_symbol, address);
}

/// "[app]" for "[app+0x1a2b30]"; any other name comes back as it is.
inline std::string WithoutFunctionStart(std::string_view name) {
  const bool bracketed = name.starts_with('[') && name.ends_with(']');
  const std::size_t plus = bracketed ? name.rfind("+0x") : std::string_view::npos;
  if (plus == std::string_view::npos || !ParseHex(name.substr(plus + 1, name.size() - plus - 2))) {
    return std::string(name);
  }
  return std::string(name.substr(0, plus)) + ']';
}

}  // namespace fg
