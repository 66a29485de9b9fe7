#include "analysis/diff/comparison.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "analysis/diff/inlining.h"
#include "analysis/diff/run_costs.h"
#include "analysis/diff/stable_name.h"
#include "analysis/estimates/unfold.h"
#include "base/parallel.h"
#include "model/names/code_kind.h"
#include "model/units.h"

namespace fg {
namespace {

/// A cost can rise from zero in a function that is not new.
void RewordFor(Sides<bool> is_on, Change& change) {
  if (change.verdict == Verdict::kNew && is_on.before) change.verdict = Verdict::kMore;
  if (change.verdict == Verdict::kGone && is_on.after) change.verdict = Verdict::kLess;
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

/// A lambda that came or went is a part of the edit to the function that holds it.
bool CanLead(const Catalog& catalog, FunctionId id) {
  const Catalog::Entry& entry = catalog.entries[id];
  if (entry.is_command || !IsOwnFunction(catalog.tables(), id)) return false;
  return entry.is_on.before == entry.is_on.after ||
         !IsNumberedFamily(NameFamily(catalog.tables().functions[id].name));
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
      const bool is_own = !inlined_[id] && CanLead(comparison.catalog, id);
      own_.Add(is_own);
      comparison.functions.Add({.function = id, .is_own = is_own, .inlined = inlined_[id]});
    }
  }

  void AddRuns() {
    const std::vector<Run>& runs = comparison_.runs;
    MeasureInTurn(
        runs, comparison_.options.jobs,
        [&](std::size_t i) { return MeasureRun(runs[i], inlined_, own_); },
        [&](std::size_t i, const RunMeasures& measures) { Add(runs[i], measures); });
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
    for (const Side side : kSides) comparison_.totals[side] /= comparison_.calibration.runs[side];
    comparison_.total = comparison_.noise.Judge(comparison_.total_tallies, kTotalRisk);
  }

 private:
  void Add(const Run& run, const RunMeasures& measures) {
    comparison_.total_tallies[run.side].AddRun(measures.total);
    comparison_.totals[run.side] += run.total * run.to_metric;
    const double weight =
        (run.side == Side::kAfter ? 1.0 : -1.0) / comparison_.calibration.runs[run.side];
    const double to_recorded = run.to_metric / run.scale;
    for (FunctionDiff& function : comparison_.functions) {
      const RunCosts& cost = measures.functions[function.function];
      self_[Index(function.function)][run.side].AddRun(cost.aligned_self);
      inclusive_[Index(function.function)][run.side].AddRun(cost.inclusive);
      FunctionDiff::Recorded& sums = function.recorded[run.side];
      sums.self += cost.self.value * to_recorded;
      sums.inclusive += cost.inclusive.value * to_recorded;
      if (cost.calls) sums.calls = sums.calls.value_or(0) + *cost.calls / run.work;
      function.libraries_delta += cost.libraries * weight;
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
  Table<FunctionId, bool> own_;
  std::vector<Sides<Tally>> self_;
  std::vector<Sides<Tally>> inclusive_;
};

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

/// The least effect must not hide a regression that the user asked to hear of.
LeastEffect LeastEffectOf(const DiffOptions& options) {
  const double limit = options.fail_over.value_or(HUGE_VAL) / 100;
  return {std::min(options.least.of_itself, limit), std::min(options.least.of_total, limit)};
}

std::optional<ElapsedTimes> ElapsedOf(const Comparison& comparison) {
  Sides<Tally> tallies;
  for (const Run& run : comparison.runs) {
    const std::int64_t elapsed = run.profile().info.elapsed;
    if (elapsed <= 0) return std::nullopt;
    tallies[run.side].AddRun({.value = elapsed / run.work});
  }
  const Calibration& calibration = comparison.calibration;
  return ElapsedTimes{tallies, NoiseTest(calibration.runs, LeastEffectOf(comparison.options), 0, 0),
                      comparison.runs.size() > 2};
}

Comparison CompareFunctions(std::vector<Run> runs, const DiffOptions& options) {
  Calibration calibration = Calibrate(runs, options);
  ParallelFor(runs.size(), options.jobs, [&](std::size_t i) { SumSubtrees(runs[i]); });
  Catalog catalog = Identify(runs, options);
  NoiseTest noise(calibration.runs, LeastEffectOf(options), calibration.wholes.before,
                  calibration.drift);
  Comparison comparison{.options = options,
                        .runs = std::move(runs),
                        .calibration = std::move(calibration),
                        .catalog = std::move(catalog),
                        .noise = std::move(noise)};
  comparison.words = VerdictWords(comparison.metric());
  comparison.diagnostics = comparison.calibration.notes;
  FunctionJudge judge(comparison);
  judge.AddRuns();
  judge.Judge();
  comparison.elapsed = ElapsedOf(comparison);
  comparison.matched = MatchedShare(comparison);
  // The outputs can use their memory, which is quicker than fresh pages.
  for (Run& run : comparison.runs) {
    run.subtrees = {};
    run.shared_leaves = {};
  }
  return comparison;
}

}  // namespace

double Comparison::PlainValue(double compared) const {
  return options.normalize ? compared / calibration.wholes.after : InUnits(compared, metric());
}

void ShareVerdict(const FunctionDiff& function, Change& part) {
  const Change& whole = function.inclusive;
  const double rest = std::abs(whole.before - part.before) + std::abs(whole.after - part.after);
  const double rounding = 1e-9 * (std::abs(whole.before) + std::abs(whole.after));
  if (whole.verdict != Verdict::kSame && rest <= rounding) part = whole;
}

Comparison Compare(std::vector<Run> runs, const DiffOptions& options) {
  std::vector<std::pair<std::size_t, View>> graphs;
  for (std::size_t i = 0; options.prepare_stacks && i < runs.size(); ++i) {
    if (!runs[i].profile().has_stacks()) graphs.emplace_back(i, runs[i].view);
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
      const View& view = graphs[i].second;
      unfolded[i] = std::make_shared<const Profile>(Unfold(*view.profile, view.metric));
    });
  });
  assert(comparison);
  for (std::size_t i = 0; i < graphs.size(); ++i) {
    comparison->runs[graphs[i].first].unfolded = unfolded[i];
  }
  return std::move(*comparison);
}

}  // namespace fg
