// Costs summed by the user's function that causes them.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/explain/claims.h"
#include "analysis/view.h"

namespace fg::explain {

/// The whole of one metric, and how finely it was measured.
class Scale {
 public:
  Scale(const View& view, MetricId metric);

  MetricId metric() const { return metric_; }
  double whole() const { return whole_; }
  double ShareOf(double cost) const { return whole_ > 0 ? cost / whole_ : 0; }

  /// How many samples the whole stands on; absent if every event was counted.
  std::optional<double> samples() const { return samples_; }

  /// Whether the share of `cost` is at least `least`, even if chance has swollen it.
  bool SurelyReaches(double cost, double least) const;

 private:
  MetricId metric_;
  double whole_ = 0;
  std::optional<double> samples_;
};

/// Costs that make one finding. Even its const members are for one thread at a time.
class Bundle {
 public:
  /// The stack up to the cause, and the stack up to the evidence.
  using Key = std::pair<StackId, StackId>;
  using Part = std::pair<Key, double>;

  void Add(StackId cause, StackId evidence, double value) {
    cost += value;
    parts_.emplace_back(Key(cause, evidence), value);
  }
  void Add(const Bundle& other);

  /// One for each key, in rising order. They may sum to less than the cost.
  const std::vector<Part>& parts() const;

  /// The key of the costliest part, or the root twice.
  Key Heaviest() const;

  double cost = 0;

 private:
  /// Most bundles are never read, so parts are only sorted and joined on demand.
  mutable std::vector<Part> parts_;
  mutable std::size_t joined_ = 0;
};

/// What a thread did during a sample.
struct Doing {
  std::optional<ThreadState> state;  ///< Absent if it may have run or waited.
  bool idle = false;

  bool runs() const { return state == ThreadState::kRunning; }
  bool waits() const { return state && !runs() && state != ThreadState::kRunnable; }
};

/// For the samples of `metric`, by their thread's row.
Table<ThreadId, Doing> DoingsOf(const Profile& profile, MetricId metric);

/// The value of a label; empty if the row has none.
std::string_view LabelOf(const Thread& thread, std::string_view key);

}  // namespace fg::explain
