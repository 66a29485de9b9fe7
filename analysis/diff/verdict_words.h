#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "fgkit/changes.h"

namespace fg {

/// In the order of their values.
inline constexpr std::array kVerdicts{Verdict::kSame, Verdict::kMore, Verdict::kLess, Verdict::kNew,
                                      Verdict::kGone};

/// What the verdicts on one metric are called, in every output.
class VerdictWords {
 public:
  VerdictWords() = default;  ///< Of time.
  explicit VerdictWords(const Metric& metric);

  /// For people: "slower" of time, "larger" of bytes, "more" of other things.
  [[nodiscard]] std::string_view Word(Verdict verdict) const;

  /// For programs, whatever the metric: "same", "slower" (worse), "faster", "new" or "gone".
  [[nodiscard]] std::string_view Key(Verdict verdict) const;

  /// For the key to a picture's colours.
  [[nodiscard]] std::string_view LegendLabel(Verdict verdict) const;

  [[nodiscard]] bool IsWorse(Verdict verdict) const;

 private:
  enum class Quantity : std::uint8_t { kTime, kSize, kNumber };

  Quantity quantity_ = Quantity::kTime;
  bool more_is_worse_ = true;
};

}  // namespace fg
