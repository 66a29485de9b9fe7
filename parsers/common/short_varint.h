#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>

namespace fg {

/// Takes a varint of one to four bytes, with no branch on its length, which in a run of ids no CPU
/// could predict. Takes nothing of a longer one, nor near the end.
[[gnu::always_inline]] inline std::optional<std::uint32_t> TakeShortVarint(const char*& at,
                                                                           const char* end) {
  std::uint32_t word = 0;
  if (std::endian::native != std::endian::little || end - at < 4) return std::nullopt;
  std::memcpy(&word, at, sizeof word);
  const std::uint32_t last_bytes = ~word & 0x80808080U;
  if (last_bytes == 0) return std::nullopt;
  at += static_cast<unsigned>(std::countr_zero(last_bytes)) / 8 + 1;
  word &= last_bytes ^ (last_bytes - 1);
  word = (word & 0x007f007fU) | (word >> 1U & 0x3f803f80U);
  return (word & 0x3fffU) | (word >> 16U << 14U);
}

}  // namespace fg
