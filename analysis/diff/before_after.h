#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace fg {

enum class Side : std::uint8_t { kBefore, kAfter };

inline constexpr std::array kSides{Side::kBefore, Side::kAfter};

constexpr Side Opposite(Side side) { return side == Side::kBefore ? Side::kAfter : Side::kBefore; }

constexpr std::string_view SideName(Side side) {
  return side == Side::kBefore ? "before" : "after";
}

/// One T for each side of a comparison.
template <typename T>
struct Sides {
  T before{};
  T after{};

  T& operator[](Side side) { return side == Side::kBefore ? before : after; }
  const T& operator[](Side side) const { return side == Side::kBefore ? before : after; }
};

}  // namespace fg
