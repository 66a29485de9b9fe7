// Tests of a name or a path against a list of words.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "base/text.h"

namespace fg {

using Words = std::initializer_list<std::string_view>;

inline bool IsAny(std::string_view text, Words words) {
  return std::ranges::any_of(words, [text](std::string_view word) {
    return text.size() == word.size() && (text.empty() || text.front() == word.front()) &&
           text == word;
  });
}

inline bool StartsWithAny(std::string_view text, Words prefixes) {
  return !text.empty() && std::ranges::any_of(prefixes, [text](std::string_view prefix) {
    return text.front() == prefix.front() && text.starts_with(prefix);  // Spares most a call.
  });
}

inline bool ContainsAny(std::string_view text, Words parts) {
  return std::ranges::any_of(parts, [text](std::string_view p) { return Contains(text, p); });
}

inline bool IsBracketed(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']');
}

}  // namespace fg
