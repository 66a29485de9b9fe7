#include "fgkit/changes.h"

#include <fmt/format.h>

#include <utility>

#include "analysis/diff/benchmarks.h"
#include "analysis/diff/comparison.h"
#include "analysis/diff/loading.h"
#include "analysis/diff/ranking.h"
#include "analysis/diff/regression.h"
#include "analysis/diff/selection.h"
#include "base/errors.h"
#include "model/metrics.h"
#include "model/schemas/benchmarks.h"
#include "model/schemas/two_columns.h"

namespace fg {
namespace {

Change InPlainUnits(Change change, const Comparison& comparison) {
  for (double* value : {&change.before, &change.after, &change.margin}) {
    *value = comparison.PlainValue(*value);
  }
  return change;
}

RunSource SourceOf(std::string name, Profile& profile) {
  return {std::move(name), [&profile](int) { return std::move(profile); }};
}

Comparison CompareBenchmarks(std::vector<Run> runs, DiffOptions options) {
  options.exact_names = true;  // "Threads: 2" is another test than "Threads: 4".
  RepeatForEachRun(runs);
  Comparison comparison = Compare(std::move(runs), options);
  JudgeBenchmarks(comparison);
  return comparison;
}

Diff CompareResults(const Profile& results, const DiffOptions& options) {
  Sides<Profile> sides{results, results};
  for (const Side side : kSides) {
    if (KeepOneResult(sides[side], options.transforms, side) >= 2) continue;
    throw UsageError(
        "name two profiles, BEFORE and AFTER: one file of benchmarks is enough only if it holds "
        "two results");
  }
  return CompareSources({SourceOf("the first result", sides.before)},
                        {SourceOf("the last result", sides.after)}, options);
}

}  // namespace

Diff::Diff(std::shared_ptr<const Comparison> comparison) : comparison_(std::move(comparison)) {}

const Metric& Diff::metric() const { return comparison_->metric(); }

Change Diff::total() const { return InPlainUnits(comparison_->total, *comparison_); }

std::optional<Change> Diff::elapsed() const {
  if (!comparison_->elapsed) return std::nullopt;
  return comparison_->elapsed->Judge();
}

std::vector<FunctionChange> Diff::Changes() const {
  const Profile& tables = comparison_->catalog.tables();
  std::vector<FunctionChange> changes;
  for (const FunctionDiff* row :
       RankChanges(*comparison_, Ranking::kOwnFirst, ChooseFunctions(*comparison_, 0, 0))) {
    if (row->verdict == Verdict::kSame) break;
    const Function& function = tables.functions[row->function];
    changes.push_back({.name = function.name,
                       .module = tables.modules[function.module].path,
                       .file = tables.files[function.file],
                       .verdict = row->verdict,
                       .self = InPlainUnits(row->self, *comparison_),
                       .inclusive = InPlainUnits(row->inclusive, *comparison_)});
  }
  return changes;
}

std::optional<Regression> Diff::WorstRegression() const {
  return (AreBenchmarks(comparison_->runs) ? FindBenchmarkRegression
                                           : FindRegression)(*comparison_);
}

std::string Diff::WordFor(Verdict verdict) const {
  return std::string(comparison_->words.Word(verdict));
}

const std::vector<Diagnostic>& Diff::diagnostics() const { return comparison_->diagnostics; }

Diff CompareSources(std::vector<RunSource> before, std::vector<RunSource> after,
                    const DiffOptions& options) {
  LoadedRuns loaded = LoadRuns({std::move(before), std::move(after)}, options);
  auto comparison = std::make_shared<Comparison>(
      AreBenchmarks(loaded.runs) ? CompareBenchmarks(std::move(loaded.runs), options)
                                 : Compare(std::move(loaded.runs), options));
  std::vector<Diagnostic>& diagnostics = comparison->diagnostics;
  diagnostics.insert(diagnostics.begin(), loaded.diagnostics.begin(), loaded.diagnostics.end());
  return Diff(std::move(comparison));
}

Diff CompareProfiles(std::vector<Profile> before, std::vector<Profile> after,
                     const DiffOptions& options) {
  const auto sources_of = [](std::vector<Profile>& profiles, Side side) {
    std::vector<RunSource> sources;
    sources.reserve(profiles.size());
    for (Profile& profile : profiles) {
      sources.push_back(
          SourceOf(fmt::format("run {} {}", sources.size() + 1, SideName(side)), profile));
    }
    return sources;
  };
  return CompareSources(sources_of(before, Side::kBefore), sources_of(after, Side::kAfter),
                        options);
}

Diff CompareColumns(const Profile& columns, const DiffOptions& options) {
  if (HoldsBenchmarks(columns)) return CompareResults(columns, options);
  if (!HasTwoColumns(columns)) {
    throw UsageError(
        "name two profiles, BEFORE and AFTER: one is enough only if it holds folded stacks with "
        "two counts");
  }
  Profile before = columns;
  Profile after = columns;
  before.info.default_metric = FindMetric(before, kBeforeMetric);
  // Both sides then call their metric the same.
  std::swap(before.metrics[before.info.default_metric].name,
            before.metrics[columns.info.default_metric].name);
  // What is amiss with the file is told once.
  before.notes.clear();
  before.diagnostics.clear();
  DiffOptions unadvised = options;
  unadvised.transforms.advise = false;
  return CompareSources({SourceOf("the first column", before)},
                        {SourceOf("the second column", after)}, unadvised);
}

}  // namespace fg
