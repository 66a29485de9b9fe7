#pragma once

#include <array>
#include <cstdint>

namespace fg {

enum class Side : std::uint8_t { kBefore, kAfter };

inline constexpr std::array kSides{Side::kBefore, Side::kAfter};

constexpr Side Opposite(Side side) { return side == Side::kBefore ? Side::kAfter : Side::kBefore; }

/// One T for each side of a comparison.
template <typename T>
struct Sides {
  T before{};
  T after{};

  T& operator[](Side side) { return side == Side::kBefore ? before : after; }
  const T& operator[](Side side) const { return side == Side::kBefore ? before : after; }
};

}  // namespace fg
