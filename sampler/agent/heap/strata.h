#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace fg::agent {

/// Chooses which of one thread's allocations are sampled. All zeros is a valid start.
///
/// Allocations are dealt into strata by where they come from, so that a loop which churns through
/// gigabytes does not drown a quiet leak. Each stratum's bytes are cut into windows, and one byte
/// at random in each window stands for all of it. That has no bias so long as a window's width is
/// fixed before its byte is drawn, and a stratum's total is never off by more than a window.
class Strata {
 public:
  static constexpr std::uint32_t kCount = 1024;

  /// The stack's depth and the size's order of magnitude tell apart most callers of a wrapper such
  /// as xmalloc.
  static std::size_t IndexOf(std::uintptr_t return_address, std::uintptr_t stack_pointer,
                             std::size_t size) {
    return (static_cast<std::uint32_t>(return_address) * 0x1E3779B1U +
            static_cast<std::uint32_t>(stack_pointer + Magnitude(Extent(size)))) %
           kCount;
  }

  /// The fast path: true if a block is not sampled. If not, nothing is written.
  bool PassOver(std::size_t index, std::size_t size) {
    if (Extent(size) > left_[index]) return false;
    left_[index] -= Extent(size);
    return true;
  }

  /// For a block that was not passed over: how many such it stands for. `choose_width` is given the
  /// stratum's bytes of about the last second, and returns the width of its next window.
  template <typename ChooseWidth>
  double Weigh(std::size_t index, std::size_t size, std::int64_t now, ChooseWidth choose_width) {
    constexpr float kWidest = 1U << 30U;
    Stratum& stratum = strata_[index];
    const std::uint64_t extent = Extent(size);
    const auto milliseconds = static_cast<std::uint32_t>(now >> 20U);
    stratum.recent_bytes /= 1 + static_cast<float>(milliseconds - stratum.seen_at) / 1000;
    stratum.recent_bytes += static_cast<float>(std::max<std::uint64_t>(extent, stratum.width));
    stratum.seen_at = milliseconds;
    const auto width =
        static_cast<std::uint32_t>(std::clamp(choose_width(stratum.recent_bytes), 1.F, kWidest));
    return static_cast<double>(Cross(left_[index], stratum, extent, width)) /
           static_cast<double>(extent);
  }

  /// Whether the stratum's next block is sure to be sampled, and to stand for itself.
  bool IsExact(std::size_t index) const { return strata_[index].width == 0 && left_[index] == 0; }

  void Seed(std::uint64_t seed) { random_ ^= seed; }

 private:
  struct Stratum {
    std::uint32_t width;  ///< Of the window of the next chosen byte. Zero: all bytes are chosen.
    std::uint32_t rest;   ///< That window's bytes after the chosen one.
    std::uint32_t seen_at;
    float recent_bytes;
  };

  /// An empty block must have a chance too.
  static std::uint64_t Extent(std::size_t size) { return size + 16; }

  /// A small number that differs from one power of two to the next.
  static std::uint64_t Magnitude(std::uint64_t extent) {
#if defined(__x86_64__)
    // bsr is slow on AMD's processors. One that lacks lzcnt runs it as bsr, which serves as well.
    std::uint64_t magnitude = 0;
    asm("lzcnt %1, %0" : "=r"(magnitude) : "r"(extent) : "cc");
    return magnitude;
#else
    return static_cast<std::uint64_t>(__builtin_clzll(extent | 1U));
#endif
  }

  std::uint32_t Draw(std::uint32_t limit) {
    random_ = random_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<std::uint32_t>((random_ >> 32U) * limit >> 32U);
  }

  /// Moves past a block, and returns the bytes that it stands for.
  std::uint64_t Cross(std::uint64_t& left, Stratum& stratum, std::uint64_t extent,
                      std::uint32_t width) {
    std::uint64_t weight = stratum.width;
    std::uint64_t window_end = left + (stratum.width == 0 ? 0 : std::uint64_t{1} + stratum.rest);
    if ((stratum.width == 0 || extent >= width) && window_end < extent) {
      weight += extent - window_end;
      window_end = extent;
    }
    if (extent >= width) {
      left = window_end - extent;
      stratum.width = stratum.rest = 0;
      return weight;
    }
    std::uint32_t draw = Draw(width);
    if (window_end + draw < extent) {
      weight += width;
      window_end += width;
      draw = Draw(width);
    }
    left = window_end + draw - extent;
    stratum.width = width;
    stratum.rest = width - 1 - draw;
    return weight;
  }

  std::array<std::uint64_t, kCount> left_;  ///< Bytes before the next chosen one.
  std::array<Stratum, kCount> strata_;
  std::uint64_t random_;
};

}  // namespace fg::agent
