#include "emitters/diff/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/diff/endings.h"
#include "analysis/labels.h"
#include "base/checked.h"
#include "base/text.h"
#include "model/facts.h"
#include "model/units.h"

namespace fg {
namespace {

bool HasSpread(const Comparison& comparison) { return comparison.runs.size() > 2; }

std::string_view Sign(double value) { return value < 0 ? "-" : "+"; }

std::string_view Each(const Comparison& comparison) {
  if (IsPerUnit(comparison)) return " a unit of work";
  return HasSpread(comparison) ? " a run" : "";
}

/// `about` follows a verdict that could be taken for one on another clock.
std::string Outcome(const Change& change, const VerdictWords& words, std::string_view about) {
  if (change.verdict != Verdict::kSame)
    return fmt::format("{}{}", words.Word(change.verdict), about);
  return std::abs(change.delta()) <= change.margin ? "within noise" : "negligible";
}

bool IsCpuTime(const Comparison& comparison) {
  return JudgeMetric(comparison.metric()) == MetricKind::kCpu;
}

std::string DescribeElapsed(const Change& elapsed, const Comparison& comparison) {
  const auto time = [](double value) { return FormatValue(value, {.unit = "nanoseconds"}); };
  const std::string text = fmt::format("elapsed: {} → {}{}", time(elapsed.before),
                                       time(elapsed.after), Each(comparison));
  if (elapsed.delta() == 0) return text + " (the same)";
  if (!comparison.elapsed->has_spread) {
    return fmt::format("{} ({}: one run a side gives no verdict)", text, FormatRelative(elapsed));
  }
  return fmt::format("{} ({}{} ±{}, {}: {})", text, Sign(elapsed.delta()),
                     time(std::abs(elapsed.delta())), time(elapsed.margin), FormatRelative(elapsed),
                     Outcome(elapsed, VerdictWords(), " in elapsed time"));
}

std::string DescribeTotals(const Comparison& comparison) {
  const Sides<Metric>& metrics = comparison.calibration.metrics;
  std::string text =
      fmt::format("{}: {} → {}{}", metrics.after.name,
                  metrics.before == metrics.after
                      ? FormatValue(comparison.totals.before, metrics.before)
                      : FormatValueWithUnit(comparison.totals.before, metrics.before),
                  FormatValueWithUnit(comparison.totals.after, metrics.after), Each(comparison));
  const Change& total = comparison.total;
  if (comparison.options.normalize || total.delta() == 0) return text;
  const std::string verdict =
      Outcome(total, comparison.words, IsCpuTime(comparison) ? " in CPU time" : "");
  const std::string relative = FormatRelative(total);
  return fmt::format("{} ({}{}{}: {})", text, FormatDelta(total, comparison),
                     relative.empty() ? "" : ", ", relative, verdict);
}

std::string DescribeBasis(const Comparison& comparison) {
  if (comparison.options.normalize) return "comparing shares (normalized)";
  if (!IsPerUnit(comparison)) return "comparing absolute costs";
  return fmt::format("comparing costs per unit of work ({} before, {} after)",
                     FormatValue(MeanWork(comparison, Side::kBefore), {.unit = "count"}),
                     FormatValue(MeanWork(comparison, Side::kAfter), {.unit = "count"}));
}

/// "before: 3 damaged records skipped, 12 lost samples", for each side that lacks something.
void AddLosses(const Comparison& comparison, std::vector<std::string>& phrases) {
  for (const Side side : kSides) {
    std::int64_t lost_samples = 0;
    std::vector<Diagnostic> diagnostics;
    std::set<std::string> failures;
    for (const Run& run : comparison.runs) {
      if (run.side != side) continue;
      Accumulate(lost_samples, run.profile().info.lost_samples);
      std::ranges::copy(run.profile().diagnostics, std::back_inserter(diagnostics));
      const std::string failure = DescribeFailure(run.profile());
      if (!failure.empty()) failures.insert("the command " + failure);
    }
    std::erase_if(diagnostics,
                  [](const Diagnostic& row) { return row.code == DiagnosticCode::kCrashed; });
    std::vector<std::string> losses = DescribeLosses(diagnostics);
    losses.insert(losses.begin(), failures.begin(), failures.end());
    if (lost_samples != 0) losses.push_back(Plural(lost_samples, "lost sample"));
    if (!losses.empty())
      phrases.push_back(fmt::format("{}: {}", SideName(side), Join(losses, ", ")));
  }
}

}  // namespace

std::string FormatCompared(double value, const Comparison& comparison) {
  if (value == 0) return "0";
  if (comparison.options.normalize)
    return FormatPercent(value, comparison.calibration.wholes.after);
  return FormatValue(value, comparison.metric());
}

std::string FormatBeforeAfter(const Change& change, const Comparison& comparison) {
  if (change.before == 0 && change.after == 0) return {};
  return fmt::format("{} → {}", FormatCompared(change.before, comparison),
                     FormatCompared(change.after, comparison));
}

std::string FormatDelta(const Change& change, const Comparison& comparison) {
  if (change.before == 0 && change.after == 0) return {};
  const bool shares = comparison.options.normalize;
  const auto size = [&](double value) {
    if (!shares) return FormatCompared(std::abs(value), comparison);
    return fmt::format("{:.2f}", std::abs(Percent(value, comparison.calibration.wholes.after)));
  };
  return fmt::format("{}{}{}{}", change.delta() == 0 ? "" : Sign(change.delta()),
                     size(change.delta()), change.margin > 0 ? " ±" + size(change.margin) : "",
                     shares ? " pt" : "");
}

std::string FormatRelative(const Change& change) {
  if (change.before == 0) return {};
  const double percent = Percent(change.delta(), std::abs(change.before));
  if (std::abs(percent) < 0.05) return "0.0%";
  return fmt::format("{:+.{}f}%", percent, std::abs(percent) >= 100 ? 0 : 1);
}

std::string FormatCalls(const Sides<std::optional<double>>& calls, const Comparison& comparison) {
  if (!calls.before && !calls.after) return {};
  const auto count = [&](Side side) -> std::string {
    const bool is_counted = std::ranges::any_of(comparison.runs, [&](const Run& run) {
      return run.side == side && !run.profile().has_stacks();
    });
    return is_counted ? FormatValue(calls[side].value_or(0), {.unit = "calls"}) : "?";
  };
  if (calls.before == calls.after) return count(Side::kAfter);
  return fmt::format("{} → {}", count(Side::kBefore), count(Side::kAfter));
}

std::string_view VerdictWord(const FunctionDiff& function, const Comparison& comparison) {
  return function.inlined ? "inlined" : comparison.words.Word(function.verdict);
}

std::string DescribeNoise(const Comparison& comparison) {
  const Sampling sampling = comparison.calibration.sampling;
  if (HasSpread(comparison)) return "noise judged from the spread between runs";
  if (const double drift = comparison.calibration.drift; drift > 0) {
    return fmt::format("run-to-run noise is unknown, and taken to be {:g}%{}", 100 * drift,
                       drift == kJitDrift ? " for JIT-compiled code" : "");
  }
  switch (sampling) {
    case Sampling::kNone:
      return "exact counts, with no noise";
    case Sampling::kRecorded:
      return "sampling error only: run-to-run noise is unknown";
    case Sampling::kAssumed:
      return "sampling error only, taking counts for samples: run-to-run noise is unknown";
    case Sampling::kEstimated:
      return "sampling error only, with a guessed period: run-to-run noise is unknown";
    case Sampling::kUnknown:
      break;
  }
  return "sampling error is not recorded, and run-to-run noise is unknown";
}

bool MissesNoise(const Comparison& comparison) {
  const Calibration& calibration = comparison.calibration;
  return !HasSpread(comparison) &&
         (calibration.sampling != Sampling::kNone || calibration.drift > 0);
}

bool IsPerUnit(const Comparison& comparison) {
  return !comparison.options.per.empty() && !comparison.options.normalize;
}

double MeanWork(const Comparison& comparison, Side side) {
  double sum = 0;
  for (const Run& run : comparison.runs) sum += run.side == side ? run.work : 0;
  return sum / comparison.calibration.runs[side];
}

std::vector<std::string> DiffCaption(const DiffView& view) {
  const Comparison& comparison = view.diff.comparison();
  const Calibration& calibration = comparison.calibration;
  std::vector<std::string> phrases = {
      fmt::format("{} before, {} after", Plural(calibration.runs.before, "run"),
                  calibration.runs.after),
      DescribeBasis(comparison), DescribeNoise(comparison),
      fmt::format("{} of the cost is in functions on both sides",
                  FormatPercent(comparison.matched, 1))};
  AddLosses(comparison, phrases);
  const double shown = comparison.total.before + comparison.total.after;
  const double whole = calibration.wholes.before + calibration.wholes.after;
  if (std::abs(shown - whole) > 1e-9 * std::abs(whole)) {
    phrases.push_back(fmt::format("filters keep {}", FormatPercent(shown, whole)));
  }
  std::ranges::copy(comparison.catalog.view.history->phrases, std::back_inserter(phrases));
  if (view.thresholds.node > 0) {
    phrases.push_back(fmt::format("functions under {:g}% pruned", view.thresholds.node));
  }
  if (view.node_count.value_or(0) > 0) {
    phrases.push_back("at most " + Plural(*view.node_count, "function"));
  }
  for (const Run& run : comparison.runs) {
    const std::int64_t inputs = run.profile().info.inputs;
    if (inputs == comparison.runs.front().profile().info.inputs) continue;
    phrases.push_back(fmt::format("runs are sums of {} and of {}, which --per can divide out",
                                  comparison.runs.front().profile().info.inputs,
                                  Plural(inputs, "profile")));
    break;
  }
  const auto inlined = std::ranges::count_if(comparison.functions, &FunctionDiff::inlined);
  if (inlined > 0) phrases.push_back(Plural(inlined, "function") + " inlined on one side");
  if (!comparison.elapsed) return {DescribeTotals(comparison), Join(phrases, " · ")};
  phrases.insert(phrases.begin(),
                 fmt::format("functions are judged by {}",
                             IsCpuTime(comparison) ? "CPU time" : comparison.metric().name));
  return {DescribeTotals(comparison), DescribeElapsed(comparison.elapsed->Judge(), comparison),
          Join(phrases, " · ")};
}

std::vector<std::string> LabelsOf(const Comparison& comparison,
                                  std::span<const FunctionDiff* const> functions,
                                  std::size_t longest) {
  std::vector<FunctionId> ids;
  ids.reserve(functions.size());
  for (const FunctionDiff* function : functions) ids.push_back(function->function);
  return DistinctLabels(comparison.catalog.view, ids, {.longest = longest});
}

}  // namespace fg
