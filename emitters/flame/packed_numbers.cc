#include "emitters/flame/packed_numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <numeric>
#include <optional>

namespace fg {
namespace {

constexpr std::size_t kMostCharacters = 13;  // Five bits in each.

constexpr char LastCharacter(std::uint64_t bits) {
  return static_cast<char>(bits < 20 ? '(' + bits : 'A' + bits - 20);
}

/// The characters of each small number and, last, how many they are.
constexpr auto kSpelled = [] {
  std::array<std::array<char, 4>, 1 << 13> all{};
  for (std::size_t number = 0; number < all.size(); ++number) {
    std::size_t size = 0;
    for (const int shift : {10, 5}) {
      if (number >> shift != 0)
        all[number][size++] = static_cast<char>('^' + (number >> shift & 31));
    }
    all[number][size++] = LastCharacter(number & 31);
    all[number][3] = static_cast<char>(size);
  }
  return all;
}();

char* Append(std::uint64_t number, char* out) {
  if (number < kSpelled.size()) {  // With no branch on its length, which no CPU predicts.
    std::memcpy(out, kSpelled[number].data(), sizeof kSpelled[number]);
    return out + kSpelled[number].back();
  }
  for (int shift = (static_cast<int>(std::bit_width(number)) - 1) / 5 * 5; shift > 0; shift -= 5) {
    *out++ = static_cast<char>('^' + (number >> shift & 31));
  }
  *out++ = LastCharacter(number & 31);
  return out;
}

/// Divides many numbers by one. A 64-bit division takes several times as long as this.
class Divisor {
 public:
  explicit Divisor(std::int64_t factor)
      : factor_(factor), inverse_(1 / static_cast<double>(factor)) {}

  /// Nothing if there is a remainder.
  std::optional<std::int64_t> Divide(std::int64_t number) const {
    constexpr std::int64_t kExactInDoubles = std::int64_t{1} << 48;
    const std::int64_t quotient =
        number < kExactInDoubles
            ? static_cast<std::int64_t>(static_cast<double>(number) * inverse_ + 0.25)
            : number / factor_;
    return quotient * factor_ == number ? std::optional(quotient) : std::nullopt;
  }

  std::int64_t factor() const { return factor_; }

 private:
  std::int64_t factor_;
  double inverse_;
};

Divisor GreatestCommonDivisor(std::span<const std::int64_t> numbers) {
  const auto first = std::ranges::find_if(numbers, [](std::int64_t number) { return number != 0; });
  Divisor divisor(first == numbers.end() ? 1 : *first);
  for (const std::int64_t number : numbers) {
    if (divisor.factor() == 1) break;
    if (!divisor.Divide(number)) divisor = Divisor(std::gcd(divisor.factor(), number));
  }
  return divisor;
}

}  // namespace

std::string PackNumbers(std::span<const std::int64_t> numbers) {
  const Divisor divisor = GreatestCommonDivisor(numbers);
  const auto buffer =
      std::make_unique_for_overwrite<char[]>((numbers.size() + 1) * kMostCharacters);
  char* end = Append(divisor.factor(), buffer.get());
  for (const std::int64_t number : numbers) {
    end = Append(divisor.factor() == 1 ? number : *divisor.Divide(number), end);
  }
  return {buffer.get(), end};
}

}  // namespace fg
