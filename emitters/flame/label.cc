#include "emitters/flame/label.h"

#include <array>
#include <cstdint>

#include "base/escape.h"
#include "base/text.h"
#include "model/names.h"
#include "model/names/brief.h"
#include "model/names/syntax.h"

namespace fg {
namespace {

constexpr std::string_view kEllipsis = "…";

/// Advance widths in hundredths of the font size, from space to tilde.
constexpr std::array<std::uint8_t, 95> kAsciiWidths{
    28, 28, 35, 56, 56, 89, 67, 19, 33,  33, 39, 58, 28, 33, 28, 28, 56, 56, 56, 56, 56, 56, 56, 56,
    56, 56, 28, 28, 58, 58, 58, 56, 102, 67, 67, 72, 72, 67, 61, 78, 72, 28, 50, 67, 56, 83, 72, 78,
    67, 78, 72, 67, 61, 72, 67, 94, 67,  67, 61, 28, 28, 28, 47, 56, 33, 56, 56, 50, 56, 56, 28, 56,
    56, 22, 22, 50, 22, 83, 56, 56, 56,  56, 33, 50, 28, 56, 50, 72, 50, 50, 50, 33, 26, 33, 58};

/// `name` after its first qualifier; all of it if it has none. None ends inside brackets.
std::string_view DropQualifier(std::string_view name) {
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    if (IsIdentifierCharacter(c)) continue;
    if (c == '<' || c == '(' || c == '[') ++depth;
    if (depth == 0) {
      if (c == '.' || c == '/' || c == '\\') return name.substr(i + 1);
      if (c == ':' && name.substr(i).starts_with("::")) return name.substr(i + 2);
    } else if (c == ')' || c == ']' || (c == '>' && name[i - 1] != '-')) {
      --depth;
    }
  }
  return name;
}

/// Closures have names that say nothing without the function around them.
bool IsAnonymous(std::string_view own) {
  if (ConsumePrefix(own, "func") || ConsumePrefix(own, "gowrap") || ConsumePrefix(own, "$_")) {
    return IsDigit(own.empty() ? ' ' : own.front());
  }
  return own == "operator()" || own == "<init>" || own.starts_with('{') || own.starts_with('\'');
}

}  // namespace

BriefName MakeBriefName(std::string_view name) {
  BriefName brief{.text = BriefSpelling(name)};
  const std::string_view text = brief.text;
  std::string_view own = OwnName(text);
  if (own.empty()) return brief;
  const std::size_t end = own.data() - text.data() + own.size();
  constexpr int kMostNestedClosures = 4;
  for (int i = 0; i < kMostNestedClosures && IsAnonymous(own); ++i) {
    std::string_view scope = text.substr(0, own.data() - text.data());
    if (!(ConsumeSuffix(scope, "::") || ConsumeSuffix(scope, ".")) || scope.empty()) break;
    own = OwnName(scope);
  }
  for (std::string_view rest = text;; ++brief.qualifiers) {
    const std::string_view shorter = DropQualifier(rest);
    if (shorter.size() == rest.size() || shorter.data() > own.data()) break;
    rest = shorter;
  }
  if (!text.substr(end).starts_with('@')) brief.text.resize(end);
  return brief;
}

double Ruler::ByteWidth(char byte) const {
  const auto code = static_cast<unsigned char>(byte);
  if (code >= 0xE0) return font_size_;  // Most characters of three bytes or more are square.
  if (code >= 0x80 && code < 0xC0) return 0;
  if (glyph_width_) return font_size_ * *glyph_width_;
  return font_size_ * (code >= ' ' && code <= '~' ? kAsciiWidths[code - ' '] : 65) / 100;
}

double Ruler::Width(std::string_view text) const {
  double width = 0;
  for (const char byte : text) width += ByteWidth(byte);
  return width;
}

std::string_view Ruler::Start(std::string_view text, double room) const {
  for (std::size_t i = 0; i < text.size(); ++i) {
    room -= ByteWidth(text[i]);
    if (room < 0) return text.substr(0, i);
  }
  return text;
}

std::string Ruler::WithPartOfQualifier(std::string_view qualified, double room) const {
  constexpr std::size_t kLeastCharacters = 8;
  const std::string_view own = DropQualifier(qualified);
  std::size_t start = qualified.size();
  for (room -= Width(kEllipsis); start > 0 && ByteWidth(qualified[start - 1]) <= room; --start) {
    room -= ByteWidth(qualified[start - 1]);
  }
  while (start < qualified.size() && ByteWidth(qualified[start]) == 0) ++start;
  const std::string_view end = qualified.substr(start);
  if (CountCharacters(end) < CountCharacters(own) + kLeastCharacters) return std::string(own);
  return std::string(kEllipsis).append(end);
}

std::string Ruler::Whole(std::string_view name, const BriefName& brief, double room) const {
  if (Start(name, room).size() == name.size()) return std::string(name);
  std::string_view rest = brief.text;
  double width = Width(rest);
  for (int i = 1; i <= brief.qualifiers && width > room; ++i) {
    const std::string_view shorter = DropQualifier(rest);
    width -= Width(rest.substr(0, rest.size() - shorter.size()));
    if (i == brief.qualifiers && width <= room) return WithPartOfQualifier(rest, room);
    rest = shorter;
  }
  return std::string(width <= room ? rest : "");
}

std::string Ruler::Cut(const BriefName& brief, double room) const {
  std::string_view own = brief.text;
  for (int i = 0; i < brief.qualifiers; ++i) own = DropQualifier(own);
  const std::string_view start = Start(own, room - Width(kEllipsis));
  return CountCharacters(start) < 3 ? std::string() : std::string(start).append(kEllipsis);
}

}  // namespace fg
