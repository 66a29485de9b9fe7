#include "base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

namespace fg {
namespace {

template <typename Number>
std::optional<Number> ParseWhole(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

bool AppendDigit(std::int64_t& value, int digit) {
  return !__builtin_mul_overflow(value, 10, &value) &&
         !__builtin_add_overflow(value, digit, &value);
}

/// Edits from `a` to `b`, where swapping two neighbours is one edit.
std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string_view> SplitWords(std::string_view text) {
  std::vector<std::string_view> words;
  for (auto word = TakeWord(text); !word.empty(); word = TakeWord(text)) words.push_back(word);
  return words;
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (text.find(separator) != std::string_view::npos) {
    parts.push_back(TakeUntil(text, separator));
  }
  parts.push_back(text);
  return parts;
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string ToLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::optional<std::int64_t> ParseInteger(std::string_view text) {
  return ParseWhole<std::int64_t>(text);
}

std::optional<std::uint64_t> ParseHex(std::string_view text) {
  if (!ConsumePrefix(text, "0x")) ConsumePrefix(text, "0X");
  // from_chars takes several times as long, and profiles have an address on every line.
  if (text.empty()) return std::nullopt;
  static constexpr auto kValues = [] {
    std::array<std::uint8_t, 256> values{};
    for (int c = 0; c < 256; ++c)
      values[c] = IsHexDigit(static_cast<char>(c)) ? (c & 0xF) + (c >> 6) * 9 : 0x10;
    return values;
  }();
  while (text.size() > 16 && text.front() == '0') text.remove_prefix(1);
  std::uint64_t value = 0;
  unsigned seen = 0;
  for (const char c : text) {
    const unsigned digit = kValues[static_cast<unsigned char>(c)];
    value = value << 4 | digit;
    seen |= digit;
  }
  return seen < 0x10 && text.size() <= 16 ? std::optional(value) : std::nullopt;
}

std::optional<double> ParseDouble(std::string_view text) {
  const std::optional<double> value = ParseWhole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<std::int64_t> ParseFixed(std::string_view text, int decimals) {
  constexpr std::int64_t kLargestExponent = 400;
  const bool negative = ConsumePrefix(text, "-");
  std::int64_t shift = decimals;
  if (const std::size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    std::string_view written = text.substr(e + 1);
    ConsumePrefix(written, "+");
    const std::optional<std::int64_t> exponent = ParseInteger(written);
    if (!exponent || *exponent > kLargestExponent || *exponent < -kLargestExponent) return {};
    shift += *exponent;
    text = text.substr(0, e);
  }
  const std::string_view whole = TakeUntil(text, '.');
  const std::string_view fraction = text;
  if (whole.empty() && fraction.empty()) return std::nullopt;
  if (!whole.empty() && !IsDigits(whole)) return std::nullopt;
  if (!fraction.empty() && !IsDigits(fraction)) return std::nullopt;

  const auto digit_at = [&](std::size_t place) {
    if (place < whole.size()) return whole[place] - '0';
    return place - whole.size() < fraction.size() ? fraction[place - whole.size()] - '0' : 0;
  };
  const std::int64_t kept = static_cast<std::int64_t>(whole.size()) + shift;
  std::int64_t value = 0;
  for (std::int64_t place = 0; place < kept; ++place) {
    if (!AppendDigit(value, digit_at(place))) return std::nullopt;
  }
  if (kept >= 0 && digit_at(kept) >= 5 && __builtin_add_overflow(value, 1, &value)) return {};
  return negative ? -value : value;
}

std::string_view ClosestWord(std::string_view word,
                             const std::vector<std::string_view>& candidates) {
  std::string_view closest;
  std::size_t least = std::max<std::size_t>(word.size() / 3, 1) + 1;
  for (const std::string_view candidate : candidates) {
    const std::size_t distance = EditDistance(word, candidate);
    if (distance < least) {
      least = distance;
      closest = candidate;
    }
  }
  return closest;
}

}  // namespace fg
