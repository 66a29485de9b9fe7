#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

// How finely the heap is sampled when the user does not say. Samples may take a fixed share of the
// elapsed time, and some credit beforehand, within which every allocation is recorded. The whole
// account is one moment, `paid_until`, by which that share will have paid for the samples so far.
// Times are in nanoseconds.
namespace fg::agent::budget {

inline constexpr std::int64_t kTimePerCost = 200;
inline constexpr std::int64_t kCredit = 18'000'000 * kTimePerCost;
/// Each further debt of this size doubles the distance between samples.
inline constexpr std::int64_t kDoubling = 600'000 * kTimePerCost;
inline constexpr std::int64_t kMostDoublings = 12;

/// Returns the new `paid_until`.
inline std::int64_t Charge(std::int64_t paid_until, std::int64_t now, std::size_t stack_bytes) {
  const auto cost = static_cast<std::int64_t>(600 + stack_bytes / 8);
  return std::min(std::max(paid_until, now - kCredit) + cost * kTimePerCost,
                  now + kMostDoublings * kDoubling);
}

/// The mean bytes between two samples of a stratum that has allocated `recent_bytes` of late. The
/// square root gives a busy place more samples than a quiet one, but not all of them.
inline float Interval(std::int64_t paid_until, std::int64_t now, float recent_bytes) {
  if (paid_until <= now) return 1;
  const std::int64_t debt = std::min(paid_until - now, kMostDoublings * kDoubling);
  const float coarseness =
      static_cast<float>((kDoubling + debt % kDoubling) << (debt / kDoubling)) /
      static_cast<float>(32 * kDoubling);
  return coarseness * __builtin_sqrtf(recent_bytes);
}

}  // namespace fg::agent::budget
