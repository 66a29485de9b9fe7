#include "analysis/diff/calibration.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/heap_precision.h"
#include "base/errors.h"
#include "model/facts.h"
#include "model/heap_metrics.h"
#include "model/metrics.h"
#include "model/units.h"

namespace fg {
namespace {

bool IsTime(const Metric& metric) { return NanosecondsPer(metric.unit).has_value(); }

bool IsPlainCount(const Metric& metric) {
  return metric.unit == "samples" || metric.unit == "count";
}

/// Whether the input does not say what was counted, as folded stacks do not.
bool IsAnonymous(const Metric& metric) {
  return IsPlainCount(metric) && (metric.name == "weight" || metric.name == "samples");
}

/// "CPU time" and the like; empty if the metric is not known to be a kind of time.
std::string_view ClockOf(const Metric& metric) {
  const MetricKind kind = JudgeMetric(metric);
  if (kind == MetricKind::kCpu) return "CPU time";
  if (kind == MetricKind::kWall) return "wall-clock time";
  return kind == MetricKind::kWait ? "waiting time" : "";
}

bool AreOtherClocks(const Metric& a, const Metric& b) {
  return !ClockOf(a).empty() && !ClockOf(b).empty() && ClockOf(a) != ClockOf(b);
}

bool AreComparable(const Metric& a, const Metric& b) {
  if (a.more_is_worse != b.more_is_worse) return false;
  if (IsTime(a) && IsTime(b)) return !AreOtherClocks(a, b);
  if (IsAnonymous(a) || IsAnonymous(b)) return IsPlainCount(a) && IsPlainCount(b);
  return a.unit == b.unit && WithoutModifiers(a.name) == WithoutModifiers(b.name);
}

std::string Describe(const Run& run) {
  const Metric& metric = run.metric();
  if (IsAnonymous(metric)) return fmt::format("{} holds counts of no stated unit", run.name);
  if (IsTime(metric) && !ClockOf(metric).empty()) {
    return fmt::format("{} measures {} ({}) in {}", run.name, ClockOf(metric), metric.name,
                       metric.unit);
  }
  return fmt::format("{} measures {} in {}", run.name, metric.name, metric.unit);
}

/// The size of a stored value, in nanoseconds for a time.
double StoredSize(const Metric& metric) {
  return InUnits(NanosecondsPer(metric.unit).value_or(1), metric);
}

/// In a real profile at least a quarter of the stacks hold a single sample. So if even those have a
/// huge count, the counts are periods, as stackcollapse-perf.pl writes them.
std::optional<double> EstimatePeriod(const Run& run) {
  constexpr std::size_t kLeastStacks = 20;
  constexpr double kLeastPeriod = 10'000;
  std::vector<std::int64_t> values;
  for (const Sample& sample : run.profile().stacks().samples) {
    if (sample.metric == run.view.metric && sample.value > 0) values.push_back(sample.value);
  }
  if (values.size() < kLeastStacks) return std::nullopt;
  const auto quartile = values.begin() + std::ssize(values) / 4;
  std::ranges::nth_element(values, quartile);
  if (InUnits(*quartile, run.metric()) < kLeastPeriod) return std::nullopt;
  return *quartile;
}

std::pair<Sampling, double> SamplingOfEdges(const Run& run) {
  constexpr double kGprofTickNanoseconds = 1e7;
  const Metric& metric = run.metric();
  if (metric.unit == "samples") return {Sampling::kAssumed, 1 / StoredSize(metric)};
  if (!IsTime(metric)) return {Sampling::kNone, 0};
  if (!run.profile().edges().costs[run.view.metric].shared_by_calls) return {Sampling::kUnknown, 0};
  return {Sampling::kRecorded, kGprofTickNanoseconds / StoredSize(metric)};
}

std::pair<Sampling, double> SamplingOf(const Run& run) {
  if (!run.profile().has_stacks()) return SamplingOfEdges(run);
  // Each row's count gives its noise, and one with no count is exact.
  if (IsHeapMetric(run.metric())) {
    return {IsHeapSampled(run.profile()) ? Sampling::kRecorded : Sampling::kNone, 0};
  }
  if (const auto samples = SampleCountOf(run.profile(), run.view.metric)) {
    const double total = std::abs(run.total);
    return {Sampling::kRecorded, total / std::max<std::int64_t>(*samples, 1)};
  }
  if (!IsPlainCount(run.metric())) return {Sampling::kUnknown, 0};
  if (const auto period = EstimatePeriod(run)) return {Sampling::kEstimated, *period};
  return {Sampling::kAssumed, 1 / StoredSize(run.metric())};
}

bool IsJitCode(const Profile& profile, const Frame& frame) {
  const Function& function = profile.functions[frame.function];
  return function.origin == ModuleKind::kJit ||
         profile.modules[function.module].kind == ModuleKind::kJit ||
         function.language == Language::kJava || function.language == Language::kJavaScript;
}

bool IsJitCompiled(const Run& run) {
  constexpr double kLeastShare = 0.1;
  const Profile& profile = run.profile();
  Table<FrameId, std::uint8_t> is_jit;
  for (const Frame& frame : profile.frames) is_jit.Add(IsJitCode(profile, frame) ? 1 : 0);
  if (std::ranges::count(is_jit, 1) == 0 || !profile.has_stacks()) return false;
  const Stacks& stacks = profile.stacks();
  Table<StackId, std::uint8_t> is_under(stacks.nodes.size());
  for (const StackId stack : stacks.nodes.ids()) {
    const auto [parent, frame] = stacks.nodes[stack];
    if (stack != kRootStack) is_under[stack] = is_under[parent] | is_jit[frame];
  }
  double cost = 0;
  for (const Sample& sample : stacks.samples) {
    if (run.Counts(sample) && is_under[sample.stack] != 0) cost += sample.value;
  }
  return cost > kLeastShare * run.total;
}

/// Counts of no stated unit may be exact, so they are taken for timings only of JIT-compiled code.
double DriftOf(const Run& run) {
  const Metric& metric = run.metric();
  const bool is_timing = IsTime(metric) || !ClockOf(metric).empty();
  if (run.is_jit_compiled && (is_timing || IsAnonymous(metric))) return kJitDrift;
  return is_timing ? kUsualDrift : 0;
}

void SetWork(std::span<Run> runs, const std::vector<double>& per) {
  if (per.empty()) return;
  if (per.size() != 2 && per.size() != runs.size()) {
    throw UsageError(
        fmt::format("--per takes a number for each side, or for each of the {} runs", runs.size()));
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    runs[i].work = per[per.size() == 2 ? static_cast<std::size_t>(runs[i].side) : i];
    if (!(runs[i].work >= 1e-9 && runs[i].work <= 1e18)) {
      throw UsageError("--per takes amounts of work from 1e-9 to 1e18");
    }
  }
}

const Run& FirstOf(std::span<const Run> runs, Side side) {
  return *std::ranges::find(runs, side, &Run::side);
}

Sides<Metric> ChooseMetrics(std::span<const Run> runs, bool normalize,
                            std::vector<Diagnostic>& notes) {
  for (const Run& run : runs) {
    const Run& first = FirstOf(runs, run.side);
    if (AreComparable(run.metric(), first.metric())) continue;
    throw Error(fmt::format("the runs of one side cannot be compared: {}, but {}", Describe(first),
                            Describe(run)));
  }
  const Run& before = FirstOf(runs, Side::kBefore);
  const Run& after = FirstOf(runs, Side::kAfter);
  const bool comparable = AreComparable(before.metric(), after.metric());
  const std::string contrast = fmt::format("{}, but {}", Describe(before), Describe(after));
  if (!comparable && !normalize) {
    throw Error(
        fmt::format("the metrics cannot be compared: {}. Choose an event that both have with "
                    "--event, or compare shares with --normalize",
                    contrast));
  }
  if (before.metric().name != after.metric().name || !comparable) {
    notes.push_back({.message = contrast});
  }
  return {comparable ? after.metric() : before.metric(), after.metric()};
}

}  // namespace

void AgreeOnDefaultMetric(std::span<Profile> profiles) {
  for (const Profile& proposer : profiles) {
    if (proposer.metrics.empty()) continue;
    const std::string& name = proposer.metrics[proposer.info.default_metric].name;
    const auto has_it = [&](const Profile& profile) {
      return std::any_of(profile.metrics.begin(), profile.metrics.end(),
                         [&](const Metric& metric) { return metric.name == name; });
    };
    if (!std::ranges::all_of(profiles, has_it)) continue;
    for (Profile& profile : profiles) profile.info.default_metric = FindMetric(profile, name);
    return;
  }
}

void Survey(Run& run) {
  run.total = TotalOf(run.profile(), run.view.metric);
  std::tie(run.sampling, run.sample_weight) = SamplingOf(run);
  run.is_jit_compiled = IsJitCompiled(run);
}

Calibration Calibrate(std::span<Run> runs, const DiffOptions& options) {
  Calibration result;
  result.metrics = ChooseMetrics(runs, options.normalize, result.notes);
  for (const Run& run : runs) ++result.runs[run.side];

  if (!options.normalize) SetWork(runs, options.per);
  Sides<double>& wholes = result.wholes;
  for (Run& run : runs) {
    run.to_metric = StoredSize(run.metric()) / StoredSize(result.metrics[run.side]) / run.work;
    wholes[run.side] += run.view.whole * run.to_metric / result.runs[run.side];
    if (options.exact) {
      run.sampling = Sampling::kNone;
      run.sample_weight = 0;
    }
    result.sampling = std::max(result.sampling, run.sampling);
    if (runs.size() <= 2 && !options.exact) result.drift = std::max(result.drift, DriftOf(run));
  }
  if (options.normalize) wholes.before = wholes.after;
  for (Run& run : runs) {
    if (options.normalize && run.view.whole == 0) {
      throw Error(fmt::format("{}: the total is zero, so it has no shares to compare", run.name));
    }
    run.scale = options.normalize ? wholes.after / run.view.whole : run.to_metric;
  }
  return result;
}

}  // namespace fg
