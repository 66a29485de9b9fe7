#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "analysis/diff/before_after.h"
#include "analysis/diff/noise.h"
#include "analysis/view.h"

namespace fg {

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
  View view;

  // Set by Calibrate.
  double to_metric = 1;  ///< Turns a stored value into one of its side's metric.
  double scale = 1;      ///< Turns a stored value into what is compared.
  Sampling sampling = Sampling::kUnknown;
  double sample_weight = 0;  ///< Of a usual sample, as a stored value; zero if there is none.

  // Set by Identify.
  Table<FunctionId, FunctionId> shared_functions;
  Table<ThreadId, FunctionId> shared_commands;  ///< Empty unless stacks have commands as roots.
  Table<StackId, FunctionId> shared_leaves;     ///< Of each stack; none for the root.

  /// Set by SumSubtrees: the compared cost of each stack and all that it calls. Compare frees this
  /// and `shared_leaves` when it is done.
  Table<StackId, Cost> subtrees;

  /// Set by Compare, with DiffOptions::stacks: estimated ones, if the profile has none.
  std::shared_ptr<const Profile> unfolded;

  [[nodiscard]] const Profile& profile() const { return *view.profile; }
  [[nodiscard]] const Metric& metric() const { return profile().metrics[view.metric]; }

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

/// Does nothing to a run with no stacks.
void SumSubtrees(Run& run);

}  // namespace fg
