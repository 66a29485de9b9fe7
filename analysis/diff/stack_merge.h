#pragma once

#include <vector>

#include "analysis/diff/run.h"
#include "model/stack_tree.h"

namespace fg {

/// The cost of a sample, and the node of the merged tree where it ends.
struct MergedSample {
  StackId node{};
  Cost cost;
};

/// Adds the stacks of `profile`, which is the run's or was unfolded from it, to a tree in which a
/// frame's id is that of its shared function. Functions that are not `shown` are left out.
std::vector<MergedSample> MergeStacks(const Run& run, const Profile& profile,
                                      const Table<FunctionId, bool>& shown, bool reverse,
                                      StackTree& tree);

}  // namespace fg
