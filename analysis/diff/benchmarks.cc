#include "analysis/diff/benchmarks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "model/schemas/benchmarks.h"
#include "model/units.h"

namespace fg {
namespace {

/// The runs behind a sample, as multiples of their mean.
std::vector<double> RelativeRuns(const Thread& thread) {
  std::vector<double> runs;
  double sum = 0;
  for (const std::string_view text : Split(BenchmarkLabel(thread, kRunValuesLabel), ':')) {
    sum += runs.emplace_back(ParseDouble(Trim(text)).value_or(0));
  }
  for (double& run : runs) run = sum > 0 ? run / sum * static_cast<double>(runs.size()) : 1;
  return runs;
}

/// One test in one metric. Values are in the metric's unit or, where it is shown, as compared.
struct TestChange {
  Metric metric;
  FunctionId shown_as = kNoFunction;  ///< In the catalog, if this is the metric that is shown.
  Sides<Tally> tallies;
  Sides<std::size_t> runs;
  Change change;

  bool is_on_both_sides() const { return runs.before > 0 && runs.after > 0; }

  /// In percent of its value before; negative for a gain.
  double Harm() const {
    if (change.verdict == Verdict::kSame || !is_on_both_sides()) return 0;
    const double rise = change.before != 0 ? Percent(change.delta(), change.before) : HUGE_VAL;
    return metric.more_is_worse ? rise : -rise;
  }
};

/// By the names of the metric, which is empty for the one shown, and of the test.
using TestChanges = std::map<std::pair<std::string, std::string>, TestChange>;

TestChanges GatherTests(const Comparison& comparison) {
  TestChanges tests;
  const Profile* last = nullptr;
  for (const Run& repeated : comparison.runs) {
    if (std::exchange(last, &repeated.profile()) == &repeated.profile()) continue;
    const std::shared_ptr<const Run> run = Open(repeated);
    const Profile& profile = run->profile();
    std::map<TestChange*, std::vector<double>> values;
    for (const Sample& sample : profile.stacks().samples) {
      const bool is_shown = sample.metric == run->view.metric;
      const Metric& metric = profile.metrics[sample.metric];
      const FunctionId function = profile.LeafFunction(sample.stack);
      TestChange& test = tests[{is_shown ? "" : metric.name, profile.functions[function].name}];
      test.metric = metric;
      if (run->Counts(sample)) test.shown_as = run->shared_functions[function];
      const double mean =
          is_shown ? run->CostOf(sample.value).value : InUnits(sample.value, metric) / run->work;
      // Where a transform has joined tests, the first one's spread stands for theirs.
      const auto [row, added] =
          values.try_emplace(&test, RelativeRuns(profile.threads[sample.thread]));
      for (double& value : row->second) value = added ? value * mean : value + mean;
    }
    for (const auto& [test, runs] : values) {
      for (const double value : runs) test->tallies[run->side].AddRun({.value = value});
      test->runs[run->side] += runs.size();
    }
  }
  return tests;
}

double LeastPartOf(const DiffOptions& options) {
  return std::min(options.least.of_itself, options.fail_over.value_or(HUGE_VAL) / 100);
}

TestChanges JudgeTests(const Comparison& comparison) {
  const DiffOptions& options = comparison.options;
  TestChanges tests = GatherTests(comparison);
  // The gate looks at every metric, so all tests share the risk.
  const double risk = (kSelfRisk + kInclusiveRisk + kFrameRisk) / static_cast<double>(tests.size());
  std::map<std::tuple<std::size_t, std::size_t, double>, NoiseTest> noises;
  for (auto& [names, test] : tests) {
    const Sides<std::size_t> runs{std::max<std::size_t>(test.runs.before, 1),
                                  std::max<std::size_t>(test.runs.after, 1)};
    const bool drifts = runs.before + runs.after == 2 && test.metric.unit != "bytes";
    const double drift = drifts && !options.exact ? kUsualDrift : 0;
    const auto noise = noises.try_emplace({runs.before, runs.after, drift}, runs,
                                          LeastEffect{LeastPartOf(options), 0}, 0.0, drift);
    test.change = noise.first->second.Judge(test.tallies, risk);
    if (!test.is_on_both_sides()) {
      test.change.verdict = test.runs.before == 0 ? Verdict::kNew : Verdict::kGone;
    }
  }
  return tests;
}

std::string DescribeTest(std::string_view name, const TestChange& test) {
  const Change& change = test.change;
  const std::string size =
      change.before == 0
          ? "from zero"
          : fmt::format("by {:.3g}%", std::abs(Percent(change.delta(), change.before)));
  return fmt::format("{} {} {} in {}", name, change.delta() > 0 ? "rose" : "fell", size,
                     test.metric.name);
}

void TellOfOtherMetrics(const TestChanges& tests, std::vector<Diagnostic>& notes) {
  std::map<std::string_view, std::pair<int, int>> counts;
  for (const auto& [names, test] : tests) {
    if (names.first.empty() || test.Harm() == 0) continue;
    auto& [worse, better] = counts[names.first];
    ++(test.Harm() > 0 ? worse : better);
  }
  std::string list;
  for (const auto& [metric, count] : counts) {
    list += fmt::format("{}{} ({} worse, {} better)", list.empty() ? "" : ", ", metric, count.first,
                        count.second);
  }
  if (list.empty()) return;
  notes.push_back({.message = "tests also changed in units that --event shows: " + list});
}

}  // namespace

std::size_t KeepOneResult(Profile& profile, const Transforms& transforms, Side which) {
  const auto results_of = [](const Profile& holder) {
    std::set<std::string_view> results;
    for (const Sample& sample : holder.stacks().samples) {
      results.insert(BenchmarkLabel(holder.threads[sample.thread], kResultLabel));
    }
    return results;
  };
  if (results_of(profile).size() < 2) return 1;
  Transforms lenient = transforms;
  lenient.allow_no_match = true;
  lenient.advise = false;
  const View filtered = MakeView(profile, lenient);
  std::set<std::string_view> unlisted = results_of(*filtered.profile);
  std::vector<std::string> results;
  for (const Thread& thread : profile.threads) {
    const std::string_view result = BenchmarkLabel(thread, kResultLabel);
    if (!thread.labels.empty() && unlisted.erase(result) > 0) results.emplace_back(result);
  }
  if (results.empty()) return 0;

  const std::string& kept = which == Side::kBefore ? results.front() : results.back();
  std::erase_if(profile.stacks().samples, [&](const Sample& sample) {
    return BenchmarkLabel(profile.threads[sample.thread], kResultLabel) != kept;
  });
  profile.info.thread_roots = false;
  for (const Diagnostic& diagnostic : profile.diagnostics) {
    if (diagnostic.code == DiagnosticCode::kTwoColumns)
      std::erase(profile.notes, diagnostic.message);
  }
  if (results.size() > 1) {
    Report(profile, {DiagnosticCode::kPartNotShown,
                     fmt::format("took {} of the results {}; --tagfocus {}=PATTERN chooses",
                                 Excerpt(kept), Join(results, ", "), kResultLabel)});
  }
  return results.size();
}

bool AreBenchmarks(std::span<const Run> runs) {
  return std::ranges::all_of(runs, [](const Run& run) { return HoldsBenchmarks(run.profile()); });
}

void RepeatForEachRun(std::vector<Run>& runs) {
  constexpr std::size_t kMostRepeats = 1000;
  std::vector<Run> repeated;
  for (const Run& run : runs) {
    const std::shared_ptr<const Run> open = Open(run);
    std::size_t most = 1;
    for (const Sample& sample : open->profile().stacks().samples) {
      if (!open->Counts(sample)) continue;
      most = std::max(most, RelativeRuns(open->profile().threads[sample.thread]).size());
    }
    repeated.insert(repeated.end(), std::min(most, kMostRepeats), run);
  }
  runs = std::move(repeated);
}

void JudgeBenchmarks(Comparison& comparison) {
  const TestChanges tests = JudgeTests(comparison);
  double variance = 0;
  for (const auto& [names, test] : tests) {
    if (test.shown_as == kNoFunction) continue;
    FunctionDiff& function = comparison.functions[test.shown_as];
    function.self = function.inclusive = test.change;
    function.verdict = test.change.verdict;
    variance += test.change.margin * test.change.margin;
  }
  Change& total = comparison.total;
  total.margin = std::sqrt(variance);
  if (std::abs(total.delta()) <= total.margin) total.verdict = Verdict::kSame;
  // The repeats of a run have no spread, so pictures must take their verdicts from the tests.
  constexpr double kOutOfReach = 1e30;
  comparison.noise = NoiseTest(comparison.calibration.runs, {kOutOfReach, kOutOfReach},
                               comparison.calibration.wholes.before, 0);
  if (comparison.options.transforms.event.empty())
    TellOfOtherMetrics(tests, comparison.diagnostics);
}

std::optional<Regression> FindBenchmarkRegression(const Comparison& comparison) {
  const std::optional<double> limit = comparison.options.fail_over;
  Regression worst{.percent = limit.value_or(0)};
  for (const auto& [names, test] : JudgeTests(comparison)) {
    const bool is_judged = names.first.empty() || comparison.options.transforms.event.empty();
    if (!is_judged || test.Harm() <= worst.percent) continue;
    worst = {.function = names.second,
             .percent = test.Harm(),
             .origin = names.second,
             .message = "regression: " + DescribeTest(names.second, test)};
  }
  if (worst.message.empty()) return std::nullopt;
  if (limit) worst.message += fmt::format(", which is over {}%", *limit);
  return worst;
}

}  // namespace fg
