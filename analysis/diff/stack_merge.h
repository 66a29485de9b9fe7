#pragma once

#include <vector>

#include "analysis/diff/run.h"
#include "model/stack_tree.h"

namespace fg {

/// How the stacks of runs become one tree.
struct StackMerging {
  bool reverse = false;  ///< From their leaves.
  bool pools = false;    ///< The threads of a pool get one root.
};

/// Adds the stacks of `profile`, which is the run's or was unfolded from it, to a tree in which a
/// frame's id is that of its shared function. Functions that are not `shown` are left out.
/// Returns the node where each sample that counts ends.
std::vector<StackId> MergeStacks(const Run& run, const Profile& profile,
                                 const Table<FunctionId, bool>& shown, StackMerging merging,
                                 StackTree& tree);

}  // namespace fg
