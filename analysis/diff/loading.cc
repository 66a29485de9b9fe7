#include "analysis/diff/loading.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/advice.h"
#include "analysis/diff/benchmarks.h"
#include "analysis/diff/calibration.h"
#include "analysis/diff/endings.h"
#include "analysis/filters/stacks.h"
#include "base/checked.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "model/metrics.h"
#include "model/names/namesakes.h"
#include "model/schemas/benchmarks.h"
#include "model/units.h"

namespace fg {
namespace {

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

/// The functions of one side that may be namesakes, and nothing else of its runs.
class NamesakeWitness {
 public:
  void Add(const Profile& tables) {
    for (const Frame& frame : tables.frames) {
      const Function& function = tables.functions[frame.function];
      if (frame.line == 0 || !function.verbatim ||
          WithoutLineSuffix(function.name) == function.name)
        continue;
      const std::string& file = tables.files[function.file];
      if (!seen_.emplace(function.name, file, frame.line).second) continue;
      const FunctionId id = witness_.functions.Add(
          {.name = function.name, .file = witness_.files.Add(file), .verbatim = true});
      witness_.frames.Add({.function = id, .line = frame.line});
    }
  }

  /// Gives `profile` the names that it would get beside all the runs of its side.
  Profile Rename(Profile profile) const {
    if (seen_.empty()) return profile;
    std::array both{witness_, std::move(profile)};
    AgreeOnNamesakes(both);
    return std::move(both.back());
  }

 private:
  absl::flat_hash_set<std::tuple<std::string, std::string, std::uint32_t>> seen_;
  Profile witness_;
};

class RunLoader {
 public:
  RunLoader(const Sides<std::vector<RunSource>>& sources, const DiffOptions& options)
      : options_(options), transforms_(options.transforms) {
    for (const Side side : kSides) {
      if (sources[side].empty()) throw UsageError("each side of a comparison needs a run");
      for (const RunSource& source : sources[side]) {
        sources_.push_back(&source);
        runs_.push_back({.name = source.name, .side = side});
      }
    }
    profiles_.resize(runs_.size());
    packed_.resize(runs_.size());
    advice_.resize(runs_.size());
    // What a filter looks for may well be on one side only.
    transforms_.allow_no_match = true;
    transforms_.advise = false;
  }

  LoadedRuns Load() && {
    const int jobs = ResolveJobs(options_.jobs);
    const int jobs_each = std::max(jobs / static_cast<int>(runs_.size()), 1);
    ParallelFor(runs_.size(), jobs, [&](std::size_t i) { Read(i, jobs_each); });
    AgreeOnDefaultMetric(profiles_);
    ParallelFor(runs_.size(), jobs, [&](std::size_t i) { Transform(i); });
    advice_.push_back(CheckEndings(runs_, options_.ignore_failure));
    RefuseNothing();
    std::vector<Diagnostic> diagnostics = GatherDiagnostics();
    return {std::move(runs_), std::move(diagnostics)};
  }

 private:
  /// Packing takes time, which only many large runs repay.
  bool IsWorthPacking(const Profile& profile) const {
    constexpr std::size_t kFewRows = 200'000;
    if (runs_.size() <= 2 || !profile.has_stacks()) return false;
    const Stacks& stacks = profile.stacks();
    return (stacks.nodes.size() + stacks.samples.size()) * runs_.size() > kFewRows;
  }

  void Read(std::size_t i, int jobs) {
    profiles_[i] = sources_[i]->read(jobs);
    {
      // Between the sides, a line may have come to hold another function.
      const std::lock_guard lock(mutex_);
      namesakes_[runs_[i].side].Add(profiles_[i]);
    }
    if (IsWorthPacking(profiles_[i])) packed_[i] = as_read_.Pack(profiles_[i]);
  }

  void Transform(std::size_t i) {
    Run& run = runs_[i];
    Profile profile = std::move(profiles_[i]);
    if (packed_[i]) profile = as_read_.Unpack(std::move(profile), *std::exchange(packed_[i], {}));
    // Whether they can be restored depends on the format and the build, not on the cost.
    HideTailCallers(profile);
    profile = namesakes_[run.side].Rename(std::move(profile));
    NamingRun(run, [&] {
      // A file that was added to holds the earlier results too.
      if (HoldsBenchmarks(profile)) KeepOneResult(profile, transforms_, Side::kAfter);
      if (options_.transforms.advise) advice_[i] = Advise(i, profile);
      run.view = MakeView(std::move(profile), transforms_);
    });
    Survey(run);
    if (IsWorthPacking(run.profile())) Pack(run, transformed_);
  }

  /// Runs of one side are much alike, so the first speaks for them, except of what was lost.
  std::vector<Diagnostic> Advise(std::size_t i, const Profile& profile) const {
    if (i == 0 || runs_[i].side != runs_[i - 1].side) return AdviseOn(profile, transforms_.event);
    const std::int64_t lost = profile.info.lost_samples;
    if (lost == 0) return {};
    return {{DiagnosticCode::kLostSamples,
             fmt::format("{}: the profiler lost {}", runs_[i].name, Plural(lost, "sample")), lost}};
  }

  void RefuseNothing() {
    const auto is_empty = [](const Run& run) { return run.total == 0; };
    if (!std::ranges::all_of(runs_, is_empty)) return;
    // Where gprof saw no time at all, the calls are what there is to compare.
    for (Run& run : runs_) {
      if (run.packed) continue;
      run.view = WithSomethingToDraw(run.view);
      Survey(run);
    }
    if (std::ranges::all_of(runs_, is_empty)) {
      throw Error("there is nothing to compare: no run has any cost, or the filters leave none");
    }
  }

  /// The advice, then the runs' own notes; each message once.
  std::vector<Diagnostic> GatherDiagnostics() {
    constexpr std::ptrdiff_t kManyRuns = 5;
    // Each of many short runs would give the same warning, with its own numbers.
    std::set<std::pair<Side, DiagnosticCode>> warned;
    for (const Run& run : runs_) {
      std::vector<Diagnostic>& notes = advice_.emplace_back(DiagnosticsOf(run.profile()));
      // The margins then come from the runs' own spread, however short each is.
      const bool has_many_runs = std::ranges::count(runs_, run.side, &Run::side) >= kManyRuns;
      std::erase_if(notes, [&](const Diagnostic& note) {
        if (note.code == DiagnosticCode::kFewSamples && has_many_runs) return true;
        return KindOf(note.code).severity == Severity::kEstimate &&
               warned.contains({run.side, note.code});
      });
      for (const Diagnostic& note : notes) warned.emplace(run.side, note.code);
    }
    std::vector<Diagnostic> all;
    absl::flat_hash_map<std::string_view, std::size_t> places;
    for (const std::vector<Diagnostic>& list : advice_) {
      for (const Diagnostic& diagnostic : list) {
        const auto [place, added] = places.try_emplace(diagnostic.message, all.size());
        if (added) {
          all.push_back(diagnostic);
        } else {
          Accumulate(all[place->second].count, diagnostic.count);
        }
      }
    }
    return all;
  }

  const DiffOptions& options_;
  Transforms transforms_;
  std::vector<const RunSource*> sources_;
  std::vector<Run> runs_;
  std::vector<Profile> profiles_;
  std::vector<std::shared_ptr<const PackedProfile>> packed_;
  std::vector<std::vector<Diagnostic>> advice_;
  std::mutex mutex_;
  Sides<NamesakeWitness> namesakes_;
  ProfilePool as_read_;
  std::shared_ptr<ProfilePool> transformed_ = std::make_shared<ProfilePool>();
};

}  // namespace

LoadedRuns LoadRuns(const Sides<std::vector<RunSource>>& sources, const DiffOptions& options) {
  return RunLoader(sources, options).Load();
}

}  // namespace fg
