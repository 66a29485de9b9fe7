#include "emitters/diff/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>

#include "model/units.h"

namespace fg {

std::string PlainNumber(double value) {
  if (std::abs(value) < 0x1p53 && value == std::trunc(value)) {
    return std::to_string(static_cast<std::int64_t>(value));
  }
  constexpr int kDigits = 12;
  constexpr int kMostDecimals = 30;
  const int whole_digits = static_cast<int>(std::floor(std::log10(std::abs(value)))) + 1;
  const int decimals = std::clamp(kDigits - whole_digits, 1, kMostDecimals);
  // fmt takes many times as long over a fixed number of decimals.
  std::array<char, std::numeric_limits<double>::max_exponent10 + kMostDecimals> digits;
  const auto written =
      std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals);
  std::string text(digits.begin(), written.ptr);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string PlainCost(double stored, const Metric& metric) {
  return PlainNumber(InUnits(stored, metric));
}

std::string PlainCompared(double value, const Comparison& comparison) {
  return PlainNumber(comparison.PlainValue(value));
}

}  // namespace fg
