// Inclusive costs in a few sweeps over arrays: a walk of a large tree waits for memory at each
// step.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "model/profile.h"

namespace fg {

/// A stack with all that it calls. Positions count the stacks that have samples, depth first.
struct Subtree {
  std::int64_t cost = 0;
  std::uint32_t size = 0;  ///< In positions.
  std::uint32_t end = 0;   ///< The position after it.
};

/// A cost that is credited only by its outermost occurrence on a stack. Takes subtrees depth first.
struct OncePerStack {
  std::int64_t cost = 0;
  std::uint32_t end = 0;

  void Add(const Subtree& subtree) {
    cost += subtree.end > end ? subtree.cost : 0;
    end = std::max(end, subtree.end);
  }
};

class Subtrees {
 public:
  explicit Subtrees(const Table<StackId, StackNode>& nodes) : nodes_(nodes), rows_(nodes.size()) {}

  void Add(const Sample& sample) {
    rows_[sample.stack].cost += sample.value;
    rows_[sample.stack].size = 1;
  }

  /// Comes once, after the last Add and before all that follows here.
  void Sum();

  const Subtree& operator[](StackId stack) const { return rows_[stack]; }

  /// The stacks that have samples in or below them, but for the root.
  std::span<const StackId> depth_first() const { return order_; }

  /// For each of so many `groups` of frames, the cost of the stacks that have one of them.
  std::vector<std::int64_t> InclusiveCosts(const Table<FrameId, std::uint32_t>& group_of,
                                           std::size_t groups) const;

 private:
  const Table<StackId, StackNode>& nodes_;
  Table<StackId, Subtree> rows_;
  std::vector<StackId> order_;
};

}  // namespace fg
