#include "base/escape.h"

#include <fmt/format.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace fg {
namespace {

constexpr char32_t kReplacement = 0xFFFD;

bool IsContinuation(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

bool IsPlain(char c) { return c >= ' ' && c <= '~'; }

bool IsPlainAscii(std::string_view text) {
  // Eight at a time: adding and subtracting set a byte's top bit if it is out of range.
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    if (((word | (word + kOnes) | (word - ' ' * kOnes)) & 0x80 * kOnes) != 0) return false;
  }
  return std::ranges::all_of(text, IsPlain);
}

/// Removes one character from `text`, or one byte if it starts none.
char32_t TakeCharacter(std::string_view& text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  unsigned character = 0;
  const bool valid = rapidjson::UTF8<>::Decode(stream, &character);
  text.remove_prefix(valid ? stream.Tell() : 1);
  return valid ? character : kReplacement;
}

bool IsControl(char32_t c) { return c < 0x20 || (c >= 0x7F && c <= 0x9F); }

bool DisturbsLayout(char32_t c) {
  return (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069) || c == 0xFFFE || c == 0xFFFF;
}

}  // namespace

std::string ValidUtf8(std::string_view text) {
  if (IsPlainAscii(text)) return std::string(text);
  std::string out;
  while (!text.empty()) AppendUtf8(TakeCharacter(text), out);
  return out;
}

std::string Printable(std::string_view text) {
  if (IsPlainAscii(text)) return std::string(text);
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const std::string_view plain(text.begin(), std::ranges::find_if_not(text, IsPlain));
    out += plain;
    text.remove_prefix(plain.size());
    if (text.empty()) break;
    const char32_t character = TakeCharacter(text);
    if (IsControl(character)) {
      out += fmt::format("\\x{:02x}", std::uint32_t{character});
    } else if (DisturbsLayout(character)) {
      out += fmt::format("\\u{:04x}", std::uint32_t{character});
    } else {
      AppendUtf8(character, out);
    }
  }
  return out;
}

std::size_t CountCharacters(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), IsContinuation);
}

std::string_view TruncateUtf8(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && IsContinuation(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

void AppendUtf8(char32_t character, std::string& out) {
  struct Appender {
    std::string& text;
    void Put(char byte) { text += byte; }
  } appender{out};
  rapidjson::UTF8<>::Encode(appender, character);
}

}  // namespace fg
