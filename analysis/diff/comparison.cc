#include "analysis/diff/comparison.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "analysis/diff/inlining.h"
#include "analysis/diff/run_costs.h"
#include "analysis/estimates/unfold.h"
#include "base/parallel.h"
#include "model/metrics.h"
#include "model/units.h"

namespace fg {
namespace {

Cost TotalCost(const Run& run) {
  if (run.profile().has_stacks()) return run.subtrees[kRootStack];
  return run.CostOf(TotalOf(run.profile(), run.view.metric));
}

/// A cost can rise from zero in a function that is not new.
void RewordFor(Sides<bool> is_on, Change& change) {
  if (change.verdict == Verdict::kNew && is_on.before) change.verdict = Verdict::kSlower;
  if (change.verdict == Verdict::kGone && is_on.after) change.verdict = Verdict::kFaster;
}

void GiveVerdict(Sides<bool> is_on, FunctionDiff& function) {
  if (function.estimated && is_on.before && is_on.after) {
    function.inclusive.verdict = Verdict::kSame;
  }
  if (function.inlined) function.self.verdict = function.inclusive.verdict = Verdict::kSame;
  RewordFor(is_on, function.self);
  RewordFor(is_on, function.inclusive);
  function.verdict = function.inclusive.verdict != Verdict::kSame ? function.inclusive.verdict
                                                                  : function.self.verdict;
}

/// Gathers the runs' costs, function by function.
class FunctionJudge {
 public:
  explicit FunctionJudge(Comparison& comparison)
      : comparison_(comparison),
        inlined_(comparison.options.exact_names
                     ? Table<FunctionId, bool>(comparison.catalog.entries.size())
                     : FindInlined(comparison.runs, comparison.catalog, comparison.noise,
                                   comparison.options.jobs)),
        self_(inlined_.size()),
        inclusive_(inlined_.size()) {
    comparison.functions.reserve(inlined_.size());
    for (const FunctionId id : inlined_.ids()) {
      comparison.functions.Add({.function = id, .inlined = inlined_[id]});
    }
  }

  /// Runs are measured side by side, a few at a time, but summed in order: the order of a sum of
  /// doubles shows in its last digits.
  void AddRuns() {
    const std::vector<Run>& runs = comparison_.runs;
    const auto batch = static_cast<std::size_t>(ResolveJobs(comparison_.options.jobs));
    for (std::size_t first = 0; first < runs.size(); first += batch) {
      std::vector<Table<FunctionId, RunCosts>> costs(std::min(batch, runs.size() - first));
      ParallelFor(costs.size(), comparison_.options.jobs,
                  [&](std::size_t i) { costs[i] = MeasureRun(runs[first + i], inlined_); });
      for (std::size_t i = 0; i < costs.size(); ++i) Add(runs[first + i], costs[i]);
    }
  }

  void Judge() {
    const std::vector<Change> self = comparison_.noise.JudgeAll(self_, kSelfRisk);
    const std::vector<Change> inclusive = comparison_.noise.JudgeAll(inclusive_, kInclusiveRisk);
    for (FunctionDiff& function : comparison_.functions) {
      function.self = self[Index(function.function)];
      function.inclusive = inclusive[Index(function.function)];
      GiveVerdict(comparison_.catalog.entries[function.function].is_on, function);
      for (const Side side : kSides) TakeMeans(side, function.recorded[side]);
    }
  }

 private:
  void Add(const Run& run, const Table<FunctionId, RunCosts>& costs) {
    const double to_recorded = run.to_metric / run.scale;
    for (FunctionDiff& function : comparison_.functions) {
      const RunCosts& cost = costs[function.function];
      self_[Index(function.function)][run.side].AddRun(cost.aligned_self);
      inclusive_[Index(function.function)][run.side].AddRun(cost.inclusive);
      FunctionDiff::Recorded& sums = function.recorded[run.side];
      sums.self += cost.self.value * to_recorded;
      sums.inclusive += cost.inclusive.value * to_recorded;
      if (cost.calls) sums.calls = sums.calls.value_or(0) + *cost.calls;
      function.estimated |= cost.estimated;
    }
  }

  void TakeMeans(Side side, FunctionDiff::Recorded& sums) const {
    const double runs = comparison_.calibration.runs[side];
    sums.self /= runs;
    sums.inclusive /= runs;
    if (sums.calls) *sums.calls /= runs;
  }

  Comparison& comparison_;
  const Table<FunctionId, bool> inlined_;
  std::vector<Sides<Tally>> self_;
  std::vector<Sides<Tally>> inclusive_;
};

void JudgeTotal(Comparison& comparison) {
  Sides<Tally> tallies;
  for (const Run& run : comparison.runs) {
    tallies[run.side].AddRun(TotalCost(run));
    comparison.totals[run.side] += TotalOf(run.profile(), run.view.metric) * run.to_metric;
  }
  for (const Side side : kSides) comparison.totals[side] /= comparison.calibration.runs[side];
  comparison.total = comparison.noise.Judge(tallies, kTotalRisk);
}

double MatchedShare(const Comparison& comparison) {
  // Shares of unlike metrics can be added only once they are on one scale.
  const Sides<double> totals = comparison.totals;
  const bool rescale = comparison.options.normalize && totals.before != 0;
  const double before_scale = rescale ? std::abs(totals.after / totals.before) : 1;
  double all = 0;
  double matched = 0;
  for (const FunctionDiff& function : comparison.functions) {
    const double self = std::abs(function.recorded.before.self) * before_scale +
                        std::abs(function.recorded.after.self);
    const Sides<bool> is_on = comparison.catalog.entries[function.function].is_on;
    all += self;
    if (is_on.before && is_on.after) matched += self;
  }
  return all > 0 ? matched / all : 1;
}

bool IsRise(const Change& change) { return change.verdict != Verdict::kSame && change.delta() > 0; }

/// Self cost that only moved in from a callee is no regression, so a rise of it counts no further
/// than the inclusive cost can have risen.
double OwnRise(const FunctionDiff& function) {
  if (!IsRise(function.self)) return 0;
  if (function.estimated) return function.self.delta();
  return std::min(function.self.delta(), function.inclusive.delta() + function.inclusive.margin);
}

std::optional<FunctionId> OriginOfRise(const Comparison& comparison) {
  const auto most = std::ranges::max_element(comparison.functions, {}, OwnRise);
  if (most == comparison.functions.end() || OwnRise(*most) <= 0) return std::nullopt;
  return most->function;
}

/// A new function may be old code that was renamed, extracted or unwound further, so its cost is
/// new only as far as the total rose. Shares have a fixed total: there it is as far as the
/// functions that came outweigh those that went.
double NewCost(const Comparison& comparison) {
  if (!comparison.options.normalize) return comparison.total.delta();
  double balance = 0;
  for (const FunctionDiff& function : comparison.functions) {
    const Sides<bool> is_on = comparison.catalog.entries[function.function].is_on;
    if (is_on.before != is_on.after) balance += function.self.delta();
  }
  return std::max(balance, comparison.total.delta());
}

Comparison CompareFunctions(std::vector<Run> runs, const DiffOptions& options) {
  Calibration calibration = Calibrate(runs, options);
  ParallelFor(runs.size(), options.jobs, [&](std::size_t i) { SumSubtrees(runs[i]); });
  Catalog catalog = Identify(runs, options);
  NoiseTest noise(calibration.runs, options.least, calibration.wholes.before);
  Comparison comparison{.options = options,
                        .runs = std::move(runs),
                        .calibration = std::move(calibration),
                        .catalog = std::move(catalog),
                        .noise = std::move(noise)};
  FunctionJudge judge(comparison);
  judge.AddRuns();
  judge.Judge();
  JudgeTotal(comparison);
  comparison.matched = MatchedShare(comparison);
  // The outputs can use their memory, which is quicker than fresh pages.
  for (Run& run : comparison.runs) {
    run.subtrees = {};
    run.shared_leaves = {};
  }
  return comparison;
}

}  // namespace

void ShareVerdict(const FunctionDiff& function, Change& part) {
  const Change& whole = function.inclusive;
  const double rest = std::abs(whole.before - part.before) + std::abs(whole.after - part.after);
  const double rounding = 1e-9 * (std::abs(whole.before) + std::abs(whole.after));
  if (whole.verdict != Verdict::kSame && rest <= rounding) part = whole;
}

Comparison Compare(std::vector<Run> runs, const DiffOptions& options) {
  std::vector<View> graphs;
  for (const Run& run : runs) {
    if (options.stacks && !run.profile().has_stacks()) graphs.push_back(run.view);
  }
  if (graphs.empty()) return CompareFunctions(std::move(runs), options);

  // Unfolding takes as long as all the rest, which leaves cores idle between its steps.
  std::optional<Comparison> comparison;
  std::vector<std::shared_ptr<const Profile>> unfolded(graphs.size());
  ParallelFor(2, options.jobs, [&](std::size_t task) {
    if (task == 0) {
      comparison = CompareFunctions(std::move(runs), options);
      return;
    }
    ParallelFor(graphs.size(), options.jobs, [&](std::size_t i) {
      unfolded[i] = std::make_shared<const Profile>(Unfold(*graphs[i].profile, graphs[i].metric));
    });
  });
  assert(comparison);
  for (std::size_t next = 0; Run & run : comparison->runs) {
    if (!run.profile().has_stacks()) run.unfolded = unfolded[next++];
  }
  return std::move(*comparison);
}

std::optional<Regression> WorstRegression(const Comparison& comparison) {
  std::optional<FunctionId> culprit;
  double largest = IsRise(comparison.total) ? comparison.total.delta() : 0;
  const double new_cost = NewCost(comparison);
  const auto consider = [&](const FunctionDiff& function, double rise) {
    if (function.inclusive.verdict == Verdict::kNew) rise = std::min(rise, new_cost);
    if (rise <= largest) return;
    largest = rise;
    culprit = function.function;
  };
  for (const FunctionDiff& function : comparison.functions) consider(function, OwnRise(function));
  for (const FunctionDiff& function : comparison.functions) {
    if (IsRise(function.inclusive)) consider(function, function.inclusive.delta());
  }
  if (largest <= 0) return std::nullopt;
  const double whole = std::abs(comparison.calibration.wholes.before);
  return Regression{culprit, whole > 0 ? Percent(largest, whole) : HUGE_VAL,
                    OriginOfRise(comparison)};
}

}  // namespace fg
