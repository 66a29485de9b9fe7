// Splits demangled C++ and Rust names into their parts.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace fg {

struct NamePart {
  enum class Kind : std::uint8_t {
    kPrefix,      ///< `non-virtual thunk to `
    kReturnType,  ///< With the space that follows it.
    kWord,        ///< An identifier, an operator or `(anonymous namespace)`.
    kScope,       ///< `::`
    kTemplate,    ///< `<int>`, and Rust's `::<i32>`
    kArguments,   ///< `(int) const &`
    kLambda,      ///< `{lambda(int)#1}`, `'lambda'(int)`, `{{closure}}`
    kImpl,        ///< Rust's `<Vec<T> as Drop>` and `<impl Ord for u8>`
    kTag,         ///< `[abi:cxx11]`, ` [clone .cold]`
    kVersion,     ///< `@@GLIBC_2.34`
    kPlt,         ///< `@plt`
    kLocation,    ///< ` (grid.cc:12)`
  };

  Kind kind;
  std::string_view text;
};

/// The parts of `name`, which together spell it; none if it is not written as C++ or Rust.
/// A name that was cut short ends in an unclosed part.
std::vector<NamePart> SplitName(std::string_view name);

/// The position after the bracket that closes the one at `open`, or the size of `name`.
std::size_t SkipBrackets(std::string_view name, std::size_t open);

/// Whether `c` can be part of an identifier; every byte of a non-ASCII character can.
inline bool IsIdentifierCharacter(char c) {
  // Comparisons would branch at each capital, where no CPU expects one.
  static constexpr auto kAnswers = [] {
    std::array<bool, 256> all{};
    for (std::size_t code = 0; code < all.size(); ++code) {
      all[code] = (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z') ||
                  (code >= '0' && code <= '9') || code == '_' || code == '$' || code >= 0x80;
    }
    return all;
  }();
  return kAnswers[static_cast<unsigned char>(c)];
}

}  // namespace fg
