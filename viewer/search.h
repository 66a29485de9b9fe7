#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace fg::viewer {

/// What the user typed after `/`. It is looked for as it is, or as a regular expression; case
/// counts only if it has a capital letter.
class Search {
 public:
  explicit Search(const std::string& typed, bool as_expression = false);

  /// Text that was pasted must find itself, so an expression is only tried where that finds
  /// nothing. `finds` says whether a search matches anything.
  template <typename Finds>
  static Search Best(const std::string& typed, Finds finds) {
    const Search literal(typed);
    const bool may_be_expression = typed.find_first_of(".*+?|^$\\([") != std::string::npos;
    const bool is_bracketed = typed.starts_with('[') && typed.ends_with(']');
    return !may_be_expression || is_bracketed || finds(literal) ? literal : Search(typed, true);
  }

  /// Nothing is found by an empty search, or by a malformed expression.
  bool FoundIn(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> pattern_;
};

/// A regular expression that matches `text` and nothing else.
std::string Exactly(const std::string& text);

}  // namespace fg::viewer
