#pragma once

#include <cstdint>
#include <vector>

#include "analysis/diff/comparison.h"

namespace fg {

enum class Ranking : std::uint8_t {
  kInclusive,
  /// Functions that changed themselves, came or went precede callers that only pass a change on.
  kSelf,
};

/// The functions in `keep`, those with a verdict first, by the size of their change.
std::vector<const FunctionDiff*> RankChanges(const Comparison& comparison, Ranking order,
                                             const Table<FunctionId, bool>& keep);

}  // namespace fg
