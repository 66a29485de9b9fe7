#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analysis/diff/before_after.h"
#include "analysis/diff/noise.h"
#include "analysis/diff/profile_pool.h"
#include "analysis/view.h"
#include "base/parallel.h"

namespace fg {

/// Stands for what has no place among the shared functions.
inline constexpr FunctionId kNoFunction{UINT32_MAX};

/// What is known of the error within one run, from the most to the least.
enum class Sampling : std::uint8_t {
  kNone,       ///< Every event was counted.
  kRecorded,   ///< The profile gives its number of samples.
  kAssumed,    ///< Each unit of a plain count is taken for a sample.
  kEstimated,  ///< Plain counts are too large for that; a sample's weight is estimated.
  kUnknown,
};

/// One profile in a comparison.
struct Run {
  std::string name;  ///< For messages.
  Side side = Side::kBefore;
  /// While the run is packed, its profile lacks functions, frames, stacks and samples: see Open.
  View view;
  std::shared_ptr<const PackedProfile> packed;
  std::shared_ptr<const ProfilePool> pool;

  // Set by Survey.
  std::int64_t total = 0;
  Sampling sampling = Sampling::kUnknown;
  double sample_weight = 0;      ///< Of a usual sample, as a stored value; zero if there is none.
  bool is_jit_compiled = false;  ///< Much of its cost is in or under such code.

  // Set by Calibrate.
  double work = 1;  ///< As in DiffOptions::per.
  double to_metric =
      1;             ///< Turns a stored value into one of its side's metric, for a unit of work.
  double scale = 1;  ///< Turns a stored value into what is compared.

  // Set by Identify.
  Table<FunctionId, FunctionId> shared_functions;
  Table<ThreadId, FunctionId> shared_commands;  ///< Empty unless stacks have commands as roots.
  Table<ThreadId, FunctionId> pooled_commands;  ///< The same, with one root for a pool.

  // Set by SumSubtrees and FindSharedLeaves, or by Open. Compare frees them when it is done.
  Table<StackId, Cost> subtrees;             ///< The compared cost of a stack and all it calls.
  Table<StackId, FunctionId> shared_leaves;  ///< Of each stack; none for the root.

  /// Set by Compare, with DiffOptions::prepare_stacks: estimated ones, if the profile has none.
  std::shared_ptr<const Profile> unfolded;

  [[nodiscard]] const Profile& profile() const { return *view.profile; }
  [[nodiscard]] const Metric& metric() const { return profile().metrics[view.metric]; }

  /// Tables that hold `function` for as long as the run lasts, packed or not, and its id there.
  [[nodiscard]] std::pair<const Profile&, FunctionId> Locate(FunctionId function) const;

  /// A stored value as it is compared. `samples` is zero where it was not recorded.
  [[nodiscard]] Cost CostOf(std::int64_t stored, std::int64_t samples = 0) const;

  [[nodiscard]] bool Counts(const Sample& sample) const {
    return sample.metric == view.metric && sample.value != 0;
  }

  /// Calls `visit(sample, cost)` for each sample in `stacks` that counts.
  template <typename Visit>
  void ForEachSample(const Stacks& stacks, Visit visit) const {
    for (const Sample& sample : stacks.samples) {
      if (Counts(sample)) visit(sample, CostOf(sample.value, sample.count));
    }
  }
};

// These two do nothing to a run that is packed or has no stacks.
void SumSubtrees(Run& run);
void FindSharedLeaves(Run& run);

/// Moves what the run can share with others into `pool`.
void Pack(Run& run, const std::shared_ptr<ProfilePool>& pool);

/// How much of a packed run is needed.
enum class Opening : std::uint8_t {
  kProfile,
  kSubtrees,  ///< And the shared leaves too, once the run has its shared functions.
};

/// The run itself or, if it is packed, a whole copy. Keep few open at a time.
std::shared_ptr<const Run> Open(const Run& run, Opening opening = Opening::kProfile);

/// Calls `measure(index)` for a few runs side by side, and `add(index, result)` for one at a time
/// and in order: the order of a sum of doubles shows in its last digits.
template <typename Measure, typename Add>
void MeasureInTurn(std::span<const Run> runs, int jobs, Measure measure, Add add) {
  const auto batch = static_cast<std::size_t>(ResolveJobs(jobs));
  for (std::size_t first = 0; first < runs.size(); first += batch) {
    std::vector<decltype(measure(first))> results(std::min(batch, runs.size() - first));
    ParallelFor(results.size(), jobs, [&](std::size_t i) { results[i] = measure(first + i); });
    for (std::size_t i = 0; i < results.size(); ++i) add(first + i, results[i]);
  }
}

}  // namespace fg
