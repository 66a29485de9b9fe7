// Tests of a name or a path against a list of words.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "base/text.h"

namespace fg {

using Words = std::initializer_list<std::string_view>;

// Unrolled where they are called, each word's test is a comparison with constants.

[[gnu::always_inline]] inline bool IsAny(std::string_view text, Words words) {
#pragma GCC unroll 64
  for (const std::string_view word : words) {
    if (text.size() == word.size() && (text.empty() || text.front() == word.front()) &&
        text == word) {
      return true;
    }
  }
  return false;
}

[[gnu::always_inline]] inline bool StartsWithAny(std::string_view text, Words prefixes) {
  if (text.empty()) return false;
#pragma GCC unroll 64
  for (const std::string_view prefix : prefixes) {
    if (text.front() == prefix.front() && text.starts_with(prefix)) return true;
  }
  return false;
}

inline bool ContainsAny(std::string_view text, Words parts) {
  return std::ranges::any_of(parts, [text](std::string_view p) { return Contains(text, p); });
}

inline bool IsBracketed(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']');
}

}  // namespace fg
