#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fg {

/// The word of `name`, without its scope, that holds the byte at `at`.
std::string_view ExcerptAt(std::string_view name, std::size_t at);

/// FitLabel on each of `names`. Those that differ but would then read the same show the word in
/// which they differ, as in `__find_if […Order…]`, or failing that a number.
std::vector<std::string> FitDistinct(const std::vector<std::string>& names,
                                     std::size_t max_characters);

}  // namespace fg
