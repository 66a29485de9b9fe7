#include "parsers/call_graphs/dot_text.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"

namespace fg {
namespace {

constexpr bool IsWordCharacter(char c) {
  return IsLetter(c) || IsDigit(c) || c == '_' || c == '.' || (c & 0x80) != 0;
}

/// Removes a word, a quoted or HTML string, an edge's arrow or one other character.
std::string_view TakeToken(std::string_view& text) {
  std::size_t end = 1;
  if (text.starts_with("->") || text.starts_with("--")) {
    end = 2;
  } else if (text.front() == '"') {
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    ++end;
  } else if (text.front() == '<') {
    for (std::size_t depth = 1; end < text.size() && depth > 0; ++end) {
      depth += text[end] == '<' ? 1 : text[end] == '>' ? -1 : 0;
    }
  } else if (IsWordCharacter(text.front())) {
    while (end < text.size() && IsWordCharacter(text[end])) ++end;
  }
  const std::string_view token = text.substr(0, end);
  text.remove_prefix(token.size());
  return token;
}

/// Counts every word as a node.
class EdgeCounter {
 public:
  double edges() const { return edges_; }

  void Add(std::string_view token) {
    const char first = token.front();
    if (first == '{') {
      // A subgraph with a name may have been given any of the earlier nodes.
      groups_.push_back({std::exchange(tails_, 0), std::exchange(named_, false) ? 0 : words_});
    } else if (first == '}' && !groups_.empty()) {
      const Group group = groups_.back();
      groups_.pop_back();
      if (!groups_.empty())
        groups_.back().first_word = std::min(groups_.back().first_word, group.first_word);
      tails_ = group.tails;
      operand_ = 0;
      Extend(words_ - group.first_word);
    } else if (first == '-' && token.size() == 2) {
      tails_ = std::exchange(operand_, 0);
    } else if (token.size() == 8 && ToLower(token) == "subgraph") {
      named_ = true;
    } else if (IsWordCharacter(first) || first == '"' || first == '<') {
      AddWord();
    }
    joined_ = first == ',' || first == ':' || first == '+' || first == '-';
  }

 private:
  struct Group {
    double tails;
    double first_word;
  };

  void AddWord() {
    ++words_;
    if (named_) return;
    if (!joined_) tails_ = operand_ = 0;
    Extend(1);
  }

  void Extend(double nodes) {
    operand_ += nodes;
    edges_ += tails_ * nodes;
  }

  std::vector<Group> groups_;
  double words_ = 0;
  double tails_ = 0;    ///< The nodes before the last arrow.
  double operand_ = 0;  ///< Those since.
  double edges_ = 0;
  bool named_ = false;
  bool joined_ = false;  ///< The next word continues the statement.
};

}  // namespace

std::string_view SkipDotComments(std::string_view text) {
  for (text = TrimLeft(text);; text = TrimLeft(text)) {
    if (text.starts_with("//") || text.starts_with('#')) {
      TakeLine(text);
    } else if (text.starts_with("/*")) {
      text.remove_prefix(std::min(text.find("*/", 2), text.size() - 2) + 2);
    } else {
      return text;
    }
  }
}

std::string_view TakeDotGraph(std::string_view& text) {
  const std::string_view all = text;
  for (std::ptrdiff_t depth = 0; !(text = SkipDotComments(text)).empty();) {
    const std::string_view token = TakeToken(text);
    if (token == "{") ++depth;
    if (token == "}" && --depth <= 0) break;
  }
  return all.substr(0, all.size() - text.size());
}

double MostDotEdges(std::string_view text) {
  EdgeCounter counter;
  while (!(text = SkipDotComments(text)).empty()) counter.Add(TakeToken(text));
  return counter.edges();
}

}  // namespace fg
