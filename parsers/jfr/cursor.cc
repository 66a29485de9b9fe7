#include "parsers/jfr/cursor.h"

#include "base/escape.h"

namespace fg::jfr {
namespace {

enum class Encoding : std::uint8_t { kNull, kEmpty, kConstant, kUtf8, kUtf16, kLatin1 };

/// Two surrogates make one character, which takes the place of the first.
void AppendUtf16(std::uint32_t unit, std::string& text) {
  const std::size_t size = text.size();
  const auto byte = [&](std::size_t back) { return static_cast<std::uint8_t>(text[size - back]); };
  if ((unit & 0xFC00U) == 0xDC00 && size >= 3 && byte(3) == 0xED && (byte(2) & 0xF0U) == 0xA0) {
    unit = 0x10000 + ((byte(2) & 0xFU) << 16U | (byte(1) & 0x3FU) << 10U | (unit & 0x3FFU));
    text.resize(size - 3);
  }
  AppendUtf8(unit, text);
}

/// The JVM writes each surrogate as if it were a character.
void AppendJavaUtf8(std::string_view bytes, std::string& text) {
  for (std::size_t at = 0; (at = bytes.find('\xED')) < bytes.size() && bytes.size() - at >= 3;) {
    text += bytes.substr(0, at);
    const auto low_bits = [&](std::size_t i) {
      return static_cast<std::uint8_t>(bytes[i]) & 0x3FU;
    };
    AppendUtf16(0xD000U | low_bits(at + 1) << 6U | low_bits(at + 2), text);
    bytes.remove_prefix(at + 3);
  }
  text += bytes;
}

}  // namespace

std::optional<std::uint64_t> Cursor::String(std::string* text) {
  switch (Encoding{Byte()}) {
    case Encoding::kNull:
    case Encoding::kEmpty:
      return std::nullopt;
    case Encoding::kConstant:
      return Number();
    case Encoding::kUtf8:
      if (const std::string_view bytes = Bytes(Number()); text != nullptr) {
        AppendJavaUtf8(bytes, *text);
      }
      return std::nullopt;
    case Encoding::kUtf16:
      for (std::uint64_t count = Number(); count > 0; --count) {
        const auto unit = static_cast<std::uint16_t>(Number());
        if (text != nullptr) AppendUtf16(unit, *text);
      }
      return std::nullopt;
    case Encoding::kLatin1:
      for (const char c : Bytes(Number())) {
        if (text != nullptr) AppendUtf8(static_cast<std::uint8_t>(c), *text);
      }
      return std::nullopt;
  }
  throw Damage("a string has an unknown encoding");
}

}  // namespace fg::jfr
