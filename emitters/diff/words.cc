#include "emitters/diff/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/labels.h"
#include "base/checked.h"
#include "base/text.h"
#include "model/units.h"

namespace fg {
namespace {

bool HasSpread(const Comparison& comparison) { return comparison.runs.size() > 2; }

std::string_view Sign(double value) { return value < 0 ? "-" : "+"; }

std::string DescribeTotals(const Comparison& comparison) {
  const Sides<Metric>& metrics = comparison.calibration.metrics;
  std::string text =
      fmt::format("{}: {} → {}{}", metrics.after.name,
                  metrics.before == metrics.after
                      ? FormatValue(comparison.totals.before, metrics.before)
                      : FormatValueWithUnit(comparison.totals.before, metrics.before),
                  FormatValueWithUnit(comparison.totals.after, metrics.after),
                  HasSpread(comparison) ? " a run" : "");
  const Change& total = comparison.total;
  if (comparison.options.normalize || total.delta() == 0) return text;
  const std::string_view verdict = total.verdict != Verdict::kSame
                                       ? comparison.words.Word(total.verdict)
                                   : std::abs(total.delta()) <= total.margin ? "within noise"
                                                                             : "negligible";
  const std::string relative = FormatRelative(total);
  return fmt::format("{} ({}{}{}: {})", text, FormatDelta(total, comparison),
                     relative.empty() ? "" : ", ", relative, verdict);
}

/// "before: 3 damaged records skipped, 12 lost samples", for each side that lacks something.
void AddLosses(const Comparison& comparison, std::vector<std::string>& phrases) {
  for (const Side side : kSides) {
    std::int64_t lost_samples = 0;
    std::vector<Diagnostic> diagnostics;
    for (const Run& run : comparison.runs) {
      if (run.side != side) continue;
      Accumulate(lost_samples, run.profile().info.lost_samples);
      std::ranges::copy(run.profile().diagnostics, std::back_inserter(diagnostics));
    }
    std::vector<std::string> losses = DescribeLosses(diagnostics);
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
  return !HasSpread(comparison) && comparison.calibration.sampling != Sampling::kNone;
}

std::vector<std::string> DiffCaption(const DiffView& view) {
  const Comparison& comparison = view.diff.comparison();
  const Calibration& calibration = comparison.calibration;
  std::vector<std::string> phrases = {
      fmt::format("{} before, {} after", Plural(calibration.runs.before, "run"),
                  calibration.runs.after),
      comparison.options.normalize ? "comparing shares (normalized)" : "comparing absolute costs",
      DescribeNoise(comparison),
      fmt::format("{} of the cost matched", FormatPercent(comparison.matched, 1))};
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
  const auto inlined = std::ranges::count_if(comparison.functions, &FunctionDiff::inlined);
  if (inlined > 0) phrases.push_back(Plural(inlined, "function") + " inlined on one side");
  return {DescribeTotals(comparison), Join(phrases, " · ")};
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
