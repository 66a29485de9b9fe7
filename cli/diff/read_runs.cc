#include "cli/diff/read_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/advice.h"
#include "analysis/diff/calibration.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "cli/console.h"
#include "model/metrics.h"
#include "model/names/namesakes.h"
#include "model/schemas/two_columns.h"

namespace fg {
namespace {

std::vector<Profile> ReadEach(const std::vector<Run>& runs, const DiffRequest& request) {
  const int jobs = ResolveJobs(request.read.parse.jobs);
  std::vector<Profile> profiles(runs.size());
  ParallelFor(runs.size(), jobs, [&](std::size_t i) {
    ReadOptions options = request.read;
    options.parse.detail = DetailFor(request.write.transforms);
    options.keep_marks = request.diff.exact_names;
    options.parse.jobs = static_cast<int>(std::max<std::size_t>(jobs / runs.size(), 1));
    const std::string& binary = request.binaries[runs[i].side];
    if (!binary.empty()) options.parse.binary = binary;
    Input input = Input::Open(runs[i].name);
    profiles[i] = ReadProfile(input, options);
  });
  return profiles;
}

template <typename Action>
void NamingRun(const Run& run, Action action) {
  try {
    action();
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", run.name, error.what()));
  }
}

/// Gives each run the view of its profile, and prints `notes` and those of the views, each once.
void Transform(std::vector<Profile> profiles, const DiffRequest& request,
               std::vector<std::string> notes, std::vector<Run>& runs) {
  // What a filter looks for may well be on one side only.
  Transforms transforms = request.write.transforms;
  transforms.allow_no_match = true;
  transforms.advise = false;
  ParallelFor(runs.size(), request.read.parse.jobs, [&](std::size_t i) {
    NamingRun(runs[i], [&] { runs[i].view = MakeView(std::move(profiles[i]), transforms); });
  });

  const auto is_empty = [](const Run& run) { return TotalOf(run.profile(), run.view.metric) == 0; };
  if (std::ranges::all_of(runs, is_empty)) {
    // Where gprof saw no time at all, the calls are what there is to compare.
    for (Run& run : runs) run.view = WithSomethingToDraw(run.view);
  }
  if (std::ranges::all_of(runs, is_empty)) {
    throw Error("there is nothing to compare: no run has any cost, or the filters leave none");
  }

  for (const Run& run : runs) std::ranges::copy(run.profile().notes, std::back_inserter(notes));
  std::set<std::string_view> printed;
  for (const std::string& note : notes) {
    if (printed.insert(note).second) PrintNote(note);
  }
}

}  // namespace

std::vector<Run> ReadRuns(const DiffRequest& request) {
  std::vector<Run> runs;
  for (const Side side : kSides) {
    for (const std::string& path : request.runs[side]) runs.push_back({.name = path, .side = side});
  }
  std::vector<Profile> profiles = ReadEach(runs, request);
  if (request.runs.before.empty()) return RunsOfColumns(profiles.front(), request);

  AgreeOnDefaultMetric(profiles);
  // Between the sides, a line may have come to hold another function.
  AgreeOnNamesakes(std::span(profiles).first(request.runs.before.size()));
  AgreeOnNamesakes(std::span(profiles).last(request.runs.after.size()));
  std::vector<std::string> advice;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    // Runs of one side are much alike, so the first speaks for them.
    if (i > 0 && runs[i].side == runs[i - 1].side) continue;
    NamingRun(runs[i], [&] {
      for (Diagnostic& diagnostic : AdviseOn(profiles[i], request.write.transforms.event)) {
        advice.push_back(std::move(diagnostic.message));
      }
    });
  }
  Transform(std::move(profiles), request, std::move(advice), runs);
  return runs;
}

std::vector<Run> RunsOfColumns(const Profile& columns, const DiffRequest& request) {
  if (!HasTwoColumns(columns)) {
    throw UsageError(
        "name two profiles, BEFORE and AFTER: one is enough only if it holds folded stacks with "
        "two counts");
  }
  std::vector<Profile> profiles(2, columns);
  Profile& before = profiles.front();
  before.info.default_metric = FindMetric(before, kBeforeMetric);
  std::swap(before.metrics[before.info.default_metric].name,
            before.metrics[columns.info.default_metric].name);

  std::vector<Run> runs = {{.name = "the first column", .side = Side::kBefore},
                           {.name = "the second column", .side = Side::kAfter}};
  Transform(std::move(profiles), request, {}, runs);
  return runs;
}

}  // namespace fg
