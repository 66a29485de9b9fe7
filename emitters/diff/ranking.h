#pragma once

#include <vector>

#include "analysis/diff/comparison.h"
#include "emitters/top_options.h"

namespace fg {

/// The functions in `keep`, those with a verdict first, by the size of
/// their change. In self order, functions that changed themselves, came or went precede the callers
/// that only pass a change on.
std::vector<const FunctionDiff*> RankChanges(const Comparison& comparison, TopOrder order,
                                             const Table<FunctionId, bool>& keep);

}  // namespace fg
