#include "analysis/diff/noise.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "analysis/diff/quantiles.h"

namespace fg {
namespace {

// Risks are rounded down to a ladder of half octaves, so that a million costs need only a few
// dozen critical values. The last rung, about 1e-12, stands for anything smaller.
constexpr double kRungsPerOctave = 2;
constexpr std::size_t kLastRung = 79;

double SquaredDeviations(const Tally& tally, double runs) {
  return std::max(0.0, tally.sum_of_squares - tally.sum * tally.sum / runs);
}

}  // namespace

NoiseTest::NoiseTest(Sides<std::size_t> runs, LeastEffect least, double total, double drift)
    : runs_{static_cast<double>(runs.before), static_cast<double>(runs.after)},
      least_(least),
      total_(total),
      drift_(drift) {
  assert(runs.before > 0 && runs.after > 0);
  const std::size_t freedom = runs.before + runs.after - 2;
  for (std::size_t rung = 0; rung <= kLastRung; ++rung) {
    const double risk = std::exp2(-static_cast<double>(rung) / kRungsPerOctave);
    critical_values_.push_back({.normal = NormalCriticalValue(risk),
                                .student = freedom == 0 ? 0 : StudentCriticalValue(risk, freedom)});
  }
}

Change NoiseTest::Judge(const Sides<Tally>& cost, double risk) const {
  const CriticalValues& critical = CriticalValuesFor(risk);
  Change change{.before = cost.before.sum / runs_.before, .after = cost.after.sum / runs_.after};
  const double sampling = critical.normal * std::sqrt(SamplingVariance(cost));
  const double drift = drift_ * std::min(std::abs(change.before), std::abs(change.after));
  change.margin = std::max(critical.student * std::sqrt(SpreadVariance(cost)),
                           drift == 0 ? sampling : std::hypot(sampling, drift));
  change.verdict = VerdictOf(change);
  return change;
}

std::vector<Change> NoiseTest::JudgeAll(const std::vector<Sides<Tally>>& costs, double risk) const {
  // The size pools both sides, so it says nothing of their difference and cannot bias the test.
  const auto size = [](const Sides<Tally>& cost) {
    return std::abs(cost.before.sum + cost.after.sum);
  };
  double all_sizes = 0;
  for (const Sides<Tally>& cost : costs) all_sizes += size(cost);

  std::vector<Change> changes;
  changes.reserve(costs.size());
  for (const Sides<Tally>& cost : costs) {
    changes.push_back(Judge(cost, all_sizes > 0 ? risk * size(cost) / all_sizes : 0));
  }
  return changes;
}

const NoiseTest::CriticalValues& NoiseTest::CriticalValuesFor(double risk) const {
  if (risk <= 0) return critical_values_.back();
  const double rung = std::ceil(-std::log2(risk) * kRungsPerOctave);
  return critical_values_[static_cast<std::size_t>(std::clamp(rung, 0.0, double{kLastRung}))];
}

double NoiseTest::SpreadVariance(const Sides<Tally>& cost) const {
  const double freedom = runs_.before + runs_.after - 2;
  if (freedom == 0) return 0;
  double pooled = 0;
  double separate = 0;
  for (const Side side : kSides) {
    const double deviations = SquaredDeviations(cost[side], runs_[side]);
    pooled += deviations / freedom * (1 / runs_.before + 1 / runs_.after);
    if (runs_[side] > 1) separate += deviations / (runs_[side] - 1) / runs_[side];
  }
  // They agree for equal numbers of runs. Otherwise pooling would let many quiet runs on one side
  // vouch for a few noisy ones on the other.
  return std::max(pooled, separate);
}

double NoiseTest::SamplingVariance(const Sides<Tally>& cost) const {
  // n samples that weigh w each have a variance of n w^2, which is their sum times w.
  const auto sample_weight = [](const Tally& tally) {
    return tally.sum != 0 ? tally.sampling_variance / std::abs(tally.sum) : 0;
  };
  const double pooled_mean =
      std::abs(cost.before.sum + cost.after.sum) / (runs_.before + runs_.after);
  double if_unchanged = 0;
  double as_observed = 0;
  for (const Side side : kSides) {
    const Tally& seen = cost[side].sum != 0 ? cost[side] : cost[Opposite(side)];
    const double weight = sample_weight(seen) / runs_[side];
    if_unchanged += pooled_mean * weight;
    as_observed += std::abs(cost[side].sum) / runs_[side] * weight;
  }
  return std::max(if_unchanged, as_observed);
}

Verdict NoiseTest::VerdictOf(const Change& change) const {
  // Rounding must neither make a change, nor hide one of exactly the least size.
  const double rounding = 1e-12 * std::max(std::abs(change.before), std::abs(change.after));
  const double size = std::abs(change.delta());
  const double least =
      std::max(least_.of_itself * std::abs(change.before), least_.of_total * std::abs(total_));
  if (size <= change.margin + rounding || size < least - rounding) return Verdict::kSame;
  if (change.before == 0) return Verdict::kNew;
  if (change.after == 0) return Verdict::kGone;
  return change.delta() > 0 ? Verdict::kMore : Verdict::kLess;
}

}  // namespace fg
