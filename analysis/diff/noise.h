#pragma once

#include <cstddef>
#include <vector>

#include "analysis/diff/before_after.h"
#include "fgkit/changes.h"

namespace fg {

/// The chance that noise alone gives any verdict in a comparison is 5%, in these parts.
inline constexpr double kTotalRisk = 0.005;
inline constexpr double kSelfRisk = 0.0175;
inline constexpr double kInclusiveRisk = 0.015;
inline constexpr double kFrameRisk = 0.01;
inline constexpr double kCallRisk = 0.0025;

/// A cost in one run.
struct Cost {
  double value = 0;
  double variance = 0;  ///< From sampling: the sum of the squares of its samples' weights.

  Cost& operator+=(const Cost& other) {
    value += other.value;
    variance += other.variance;
    return *this;
  }
};

/// One cost over the runs of one side. A run that adds nothing counts as zero.
struct Tally {
  double sum = 0;
  double sum_of_squares = 0;
  double sampling_variance = 0;  ///< Of `sum`.

  /// Call it at most once a run.
  void AddRun(const Cost& cost) {
    sum += cost.value;
    sum_of_squares += cost.value * cost.value;
    sampling_variance += cost.variance;
  }
};

/// Tells changes from noise. A margin is the wider of two: Student's, from the spread between
/// runs, and the normal one from Poisson sampling error. The first needs three runs in all. The
/// second guards against runs that agree by luck. Where there is no spread to measure, the second
/// is widened by the drift that is assumed in its place.
class NoiseTest {
 public:
  /// `total` is the mean cost of a run before the change. `drift` is the part of a cost by which
  /// two runs of one program may differ beyond their sampling error.
  NoiseTest(Sides<std::size_t> runs, LeastEffect least, double total, double drift);

  /// With probability at most `risk`, noise alone gives a verdict other than kSame.
  [[nodiscard]] Change Judge(const Sides<Tally>& cost, double risk) const;

  /// Judges many costs so that `risk` bounds the chance of any false verdict among them. Each gets
  /// a part of the risk in proportion to its size, so the long tail of tiny costs in a profile
  /// does not blunt the test of the large ones.
  [[nodiscard]] std::vector<Change> JudgeAll(const std::vector<Sides<Tally>>& costs,
                                             double risk) const;

 private:
  struct CriticalValues {
    double normal = 0;
    double student = 0;
  };

  [[nodiscard]] const CriticalValues& CriticalValuesFor(double risk) const;
  [[nodiscard]] double SpreadVariance(const Sides<Tally>& cost) const;
  [[nodiscard]] double SamplingVariance(const Sides<Tally>& cost) const;
  [[nodiscard]] Verdict VerdictOf(const Change& change) const;

  Sides<double> runs_;
  LeastEffect least_;
  double total_;
  double drift_;
  std::vector<CriticalValues> critical_values_;  ///< For risks of 2^(-index/2).
};

}  // namespace fg
