// Recording both sides in turn until the answer is clear.
#include <chrono>
#include <cmath>

#include "analysis/diff/comparison.h"
#include "fgkit/changes.h"

namespace fg {
namespace {

/// Stopping as soon as a difference looks real would find one sooner or later. So the rounds
/// between two looks grow, and a look takes a far smaller risk than the verdict on the total does.
/// The verdicts at the end are the usual ones: the looks add at most their own risks to those.
constexpr double kLookRisk = 0.001;
constexpr std::size_t kFirstLook = 5;
std::size_t NextLook(std::size_t rounds) { return (rounds * 7 + 4) / 5; }

/// Fewer rounds say too little of their own spread.
constexpr std::size_t kLeastRounds = 3;

/// In percent of the total, the least change that is worth more rounds.
double ResolutionOf(const DiffOptions& options) { return options.fail_over.value_or(3); }

bool IsClear(const Comparison& comparison) {
  const Change total = comparison.noise.Judge(comparison.total_tallies, kLookRisk);
  if (total.verdict != Verdict::kSame) return true;
  const double most = std::abs(total.delta()) + total.margin;
  const bool is_steady = most <= std::abs(total.before) * ResolutionOf(comparison.options) / 100;
  if (!comparison.elapsed) return is_steady;
  // A gate is on the cost, which a change in waiting alone does not settle.
  const bool waits_changed = comparison.elapsed->Judge(kLookRisk).verdict != Verdict::kSame;
  return is_steady || (waits_changed && !comparison.options.fail_over);
}

}  // namespace

Rounds CompareInRounds(const std::function<RunSource(bool after, std::size_t round)>& record,
                       const Budget& budget, const DiffOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<RunSource> before;
  std::vector<RunSource> after;
  for (std::size_t round = 1, look = kFirstLook;; ++round) {
    before.push_back(record(false, round));
    after.push_back(record(true, round));
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    const bool is_last =
        round >= budget.rounds || (round >= kLeastRounds && spent.count() >= budget.seconds);
    // Comparing the first round shows at once if the two cannot be compared.
    if (round != 1 && round != look && !is_last) continue;
    Diff diff = CompareSources(before, after, options);
    const bool is_clear = round >= kLeastRounds && IsClear(diff.comparison());
    if (is_clear || is_last) return {std::move(diff), round, is_clear};
    if (round == look) look = NextLook(round);
  }
}

}  // namespace fg
