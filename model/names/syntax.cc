#include "model/names/syntax.h"

#include <algorithm>
#include <array>
#include <utility>

namespace fg {
namespace {

using Kind = NamePart::Kind;
constexpr std::size_t kNoMatch = std::string_view::npos;
constexpr std::string_view kOperator = "operator";

// Longest first, so that the first match is the whole operator.
constexpr auto kOperatorSigns = std::to_array<std::string_view>(
    {"->*", "<<=", ">>=", "<=>", "()", "[]", "->", "<<", ">>", "<=", ">=", "==", "!=",
     "&&",  "||",  "++",  "--",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<",
     ">",   "+",   "-",   "*",   "/",  "%",  "&",  "|",  "^",  "~",  "!",  "=",  ","});

constexpr auto kPrefixes = std::to_array<std::string_view>(
    {"non-virtual thunk to ", "virtual thunk to ", "covariant return thunk to ",
     "TLS init function for ", "TLS wrapper function for ", "transaction clone for "});

constexpr auto kQualifiers =
    std::to_array<std::string_view>({" const", " volatile", " restrict", " noexcept", " &&", " &"});

/// The length of the first of `choices` that starts `text`, or zero.
template <std::size_t N>
std::size_t MatchAny(std::string_view text, const std::array<std::string_view, N>& choices) {
  for (const std::string_view choice : choices) {
    if (text.starts_with(choice.front()) && text.starts_with(choice)) return choice.size();
  }
  return 0;
}

/// The length of the sign that starts `text`, which follows the word `operator`.
std::size_t OperatorSignLength(std::string_view text) {
  // LLVM writes no space in `operator< <int>`, so a type right after `<<` belongs to `<`.
  if (text.size() > 2 && text.starts_with("<<") && IsIdentifierCharacter(text[2])) return 1;
  return MatchAny(text, kOperatorSigns);
}

bool FollowsOperatorWord(std::string_view name, std::size_t at) {
  const std::string_view before = name.substr(0, at);
  return before.ends_with(kOperator) &&
         (at == kOperator.size() || !IsIdentifierCharacter(name[at - kOperator.size() - 1]));
}

/// How many characters at `at`, a `<` or `>` among template arguments, are an operator instead.
std::size_t NonBracketLength(std::string_view name, std::size_t at) {
  if (FollowsOperatorWord(name, at)) {
    // `operator>>` that ends the name is `operator>` and the closing bracket.
    return std::min(OperatorSignLength(name.substr(at)), name.size() - at - 1);
  }
  const std::string_view rest = name.substr(at);
  if (rest.front() == '>') return name[at - 1] == '-' || rest.starts_with(">=") ? 1 : 0;
  if (name[at - 1] != ')') return 0;
  return rest.starts_with("<<") ? 2 : 1;
}

std::size_t SkipRoundBrackets(std::string_view name, std::size_t open) {
  std::size_t depth = 0;
  for (std::size_t i = open; i < name.size(); ++i) {
    const char c = name[i];
    if (c == '(' || c == '[' || c == '{') ++depth;
    if ((c == ')' || c == ']' || c == '}') && --depth == 0) return i + 1;
  }
  return name.size();
}

std::size_t SkipAngleBrackets(std::string_view name, std::size_t open) {
  std::size_t depth = 1;
  std::size_t i = open + 1;
  while (i < name.size()) {
    const char c = name[i];
    if (c == '(' || c == '[' || c == '{') {
      i = SkipRoundBrackets(name, i);
    } else if (c != '<' && c != '>') {
      ++i;
    } else if (const std::size_t length = NonBracketLength(name, i); length > 0) {
      i += length;
    } else {
      depth = c == '<' ? depth + 1 : depth - 1;
      ++i;
      if (depth == 0) return i;
    }
  }
  return name.size();
}

/// Whether the brackets hold a place in a source file, as in `work(app.py:12)`.
bool HoldsLocation(std::string_view brackets) {
  const std::size_t last = brackets.find_last_not_of("0123456789)");
  return last != kNoMatch && last > 0 && last + 2 < brackets.size() && brackets[last] == ':' &&
         brackets[last - 1] != ':';
}

class Splitter {
 public:
  explicit Splitter(std::string_view name) : name_(name) { parts_.reserve(12); }

  std::vector<NamePart> Split() && {
    if (const std::size_t length = MatchAny(name_, kPrefixes); length > 0) {
      Take(Kind::kPrefix, length);
    }
    const std::size_t first = parts_.size();
    while (at_ < name_.size()) {
      if (!TakePart()) return {};
    }
    if (after_space_ != kNoMatch && !MergeReturnType(first)) return {};
    return std::move(parts_);
  }

 private:
  [[nodiscard]] std::string_view Rest() const { return name_.substr(at_); }
  [[nodiscard]] bool After(Kind kind) const {
    return !parts_.empty() && parts_.back().kind == kind;
  }
  [[nodiscard]] bool AtComponentStart() const {
    return parts_.empty() || After(Kind::kScope) || After(Kind::kPrefix) ||
           After(Kind::kReturnType);
  }
  [[nodiscard]] std::size_t BracketsLength(std::size_t offset = 0) const {
    return SkipBrackets(name_, at_ + offset) - at_;
  }

  bool Take(Kind kind, std::size_t length) {
    parts_.push_back({kind, name_.substr(at_, length)});
    at_ += length;
    return true;
  }

  bool TakePart() {
    const std::string_view rest = Rest();
    switch (rest.front()) {
      case ':':
        return TakeScope();
      case '<':
        return Take(AtComponentStart() ? Kind::kImpl : Kind::kTemplate, BracketsLength());
      case '(':
        return TakeRoundBrackets();
      case '{':
        return AtComponentStart() && Take(Kind::kLambda, BracketsLength());
      case '\'':
        return TakeQuoted();
      case '[':
        return rest.starts_with("[abi:") && Take(Kind::kTag, BracketsLength());
      case '@':
        return TakeSymbolSuffix();
      case ' ':
        return TakeSpace();
      case '*':
      case '&':
        after_space_ = parts_.size() + 1;
        return Take(Kind::kReturnType, 1);
      default:
        return TakeWord();
    }
  }

  bool TakeScope() {
    const std::string_view rest = Rest();
    if (!rest.starts_with("::")) return false;
    if (rest.starts_with("::<") && !rest.starts_with("::<impl ") && !parts_.empty()) {
      return Take(Kind::kTemplate, BracketsLength(2));
    }
    return Take(Kind::kScope, 2);
  }

  bool TakeRoundBrackets() {
    std::size_t length = BracketsLength();
    const std::string_view brackets = Rest().substr(0, length);
    if (AtComponentStart()) {
      const bool is_scope = Rest().substr(length).starts_with("::");
      const bool is_type = name_.substr(0, at_).ends_with("decltype ");
      return (is_scope || is_type) && Take(Kind::kWord, length);
    }
    if (parts_.back().text == "decltype") return Take(Kind::kWord, length);
    if (HoldsLocation(brackets) || After(Kind::kArguments)) return false;
    while (const std::size_t more = MatchAny(Rest().substr(length), kQualifiers)) length += more;
    return Take(Kind::kArguments, length);
  }

  /// LLVM's `'lambda0'(int)` and `'unnamed'`.
  bool TakeQuoted() {
    const std::size_t close = Rest().find('\'', 1);
    if (close == kNoMatch || !AtComponentStart()) return false;
    const bool has_arguments = Rest().substr(close + 1).starts_with('(');
    return Take(Kind::kLambda, has_arguments ? BracketsLength(close + 1) : close + 1);
  }

  bool TakeSymbolSuffix() {
    const std::string_view rest = Rest();
    if (parts_.empty()) return false;
    if (rest == "@plt") return Take(Kind::kPlt, rest.size());
    const std::size_t version = rest.find_first_not_of('@');
    if (version == kNoMatch || rest[version] < 'A' || rest[version] > 'Z') return false;
    return Take(Kind::kVersion, std::min(rest.find('@', version), rest.size()));
  }

  bool TakeSpace() {
    const std::string_view rest = Rest();
    if (parts_.empty()) return false;
    if (rest.starts_with(" [clone ") || rest.starts_with(" (.")) {
      return Take(Kind::kTag, BracketsLength(1));
    }
    if (rest.starts_with(" (") && HoldsLocation(rest.substr(0, BracketsLength(1)))) {
      return Take(Kind::kLocation, BracketsLength(1));
    }
    if (rest.starts_with(" <") && parts_.back().text.starts_with(kOperator)) {
      return Take(Kind::kTemplate, BracketsLength(1));
    }
    after_space_ = parts_.size() + 1;
    return Take(Kind::kReturnType, 1);
  }

  bool TakeWord() {
    const std::string_view rest = Rest();
    std::size_t length = rest.front() == '~' ? 1 : 0;
    while (length < rest.size() && IsIdentifierCharacter(rest[length])) ++length;
    if (length == 0 || !AtComponentStart()) return false;
    if (rest.substr(0, length) == kOperator) length += OperatorLength(at_ + length);
    return Take(Kind::kWord, length);
  }

  /// The length of what names the operator, from `start`: a sign, `new[]`, or a conversion's type.
  [[nodiscard]] std::size_t OperatorLength(std::size_t start) const {
    const std::string_view rest = name_.substr(start);
    if (!rest.starts_with(' ') && !rest.starts_with('"')) return OperatorSignLength(rest);
    std::size_t i = start;
    while (i < name_.size() && name_[i] != '@') {
      const char c = name_[i];
      // In `operator void (*)(int)() const`, only the last brackets are the argument list.
      const std::string_view before = name_.substr(0, i);
      if (c == '(' && !before.ends_with(' ') && !before.ends_with("(*)")) break;
      i = c == '(' || c == '<' ? SkipBrackets(name_, i) : i + 1;
    }
    return i - start;
  }

  /// Joins all up to the last space into one part. Only a function template has a return type in
  /// its symbol, so any other name with a space in it is not C++.
  bool MergeReturnType(std::size_t first) {
    const auto name = parts_.begin() + static_cast<std::ptrdiff_t>(after_space_);
    const auto has = [&](Kind kind) {
      return std::any_of(name, parts_.end(), [kind](const NamePart& p) { return p.kind == kind; });
    };
    if (!has(Kind::kTemplate) || !has(Kind::kArguments)) return false;
    const char* begin = parts_[first].text.data();
    parts_[first] = {Kind::kReturnType, std::string_view(begin, name->text.data())};
    parts_.erase(parts_.begin() + static_cast<std::ptrdiff_t>(first) + 1, name);
    return true;
  }

  std::string_view name_;
  std::size_t at_ = 0;
  std::size_t after_space_ = kNoMatch;  ///< Index of the first part after a possible return type.
  std::vector<NamePart> parts_;
};

}  // namespace

std::size_t SkipBrackets(std::string_view name, std::size_t open) {
  return name[open] == '<' ? SkipAngleBrackets(name, open) : SkipRoundBrackets(name, open);
}

std::vector<NamePart> SplitName(std::string_view name) {
  // Most names of other languages tell at the end of their first word.
  const auto word_end =
      std::ranges::find_if_not(name, [](char c) { return IsIdentifierCharacter(c); });
  if (word_end != name.end() && (*word_end == '.' || *word_end == '/') &&
      !name.starts_with(kOperator)) {
    return {};
  }
  return Splitter(name).Split();
}

}  // namespace fg
