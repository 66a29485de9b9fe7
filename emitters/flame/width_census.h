#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace fg {

/// Widths fall into eight classes for each power of two; a wider class has a higher number.
inline std::size_t WidthClass(std::int64_t width) {
  const auto value = static_cast<std::uint64_t>(width);
  const int shift = std::max(static_cast<int>(std::bit_width(value)) - 4, 0);
  return static_cast<std::size_t>(shift) * 8 + (value >> shift);
}

inline std::int64_t LeastWidthIn(std::size_t width_class) {
  if (width_class < 16) return static_cast<std::int64_t>(width_class);
  const std::uint64_t width = (width_class % 8 + 8) << (width_class / 8 - 1);
  return static_cast<std::int64_t>(std::min<std::uint64_t>(width, INT64_MAX));
}

/// Counts frames by the class of their width. A layout keeps classes whole while they fit, and a
/// part of the one that does not only if that is wide enough to see.
class WidthCensus {
 public:
  /// The widest class that does not fit.
  struct Overflow {
    std::size_t width_class = 0;
    std::size_t room = 0;  ///< How many frames the wider classes leave.
    bool visible = false;
  };

  void Add(std::int64_t width, int frames = 1) { counts_[WidthClass(width)] += frames; }
  void Add(const WidthCensus& other) {
    for (std::size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
  }

  /// Nothing if all frames that have a width fit.
  std::optional<Overflow> FindOverflow(std::size_t max_frames, std::int64_t full_width) const {
    constexpr std::int64_t kFinestShare = 10'000;
    std::size_t room = max_frames;
    for (std::size_t width_class = counts_.size() - 1; width_class > 0; --width_class) {
      if (counts_[width_class] > room) {
        return Overflow{width_class, room, width_class >= WidthClass(full_width / kFinestShare)};
      }
      room -= counts_[width_class];
    }
    return std::nullopt;
  }

 private:
  std::array<std::size_t, 512> counts_{};
};

}  // namespace fg
