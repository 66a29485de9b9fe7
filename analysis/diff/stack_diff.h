#pragma once

#include <cstdint>
#include <vector>

#include "analysis/diff/comparison.h"
#include "analysis/diff/stack_merge.h"

namespace fg {

/// The stacks of both sides in one tree. Values are compared ones, and means per run.
struct StackDiff {
  struct Node {
    std::uint32_t parent = 0;
    FunctionId function = kNoFunction;  ///< In the catalog; none in the root.
    Sides<double> self;
    double margin = 0;  ///< Of the inclusive cost, as is the verdict.
    Verdict verdict = Verdict::kSame;
  };

  std::vector<Node> nodes;  ///< The root comes first, and each node after its parent.
  bool estimated = false;   ///< The stacks were worked out from call graphs.
};

/// The cost of a function that is not in `keep`, or that one side has inlined, goes to its nearest
/// caller that stays.
///
/// A caller that shows no more than the `most_shown` widest frames can say so, and get a smaller
/// tree: among narrower frames, one stands for a whole chain. No width changes.
StackDiff DiffStacks(const Comparison& comparison, const Table<FunctionId, bool>& keep,
                     StackMerging merging = {}, std::size_t most_shown = SIZE_MAX);

}  // namespace fg
