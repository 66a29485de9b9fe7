#pragma once

#include <cstdint>
#include <vector>

#include "analysis/diff/comparison.h"

namespace fg {

enum class Ranking : std::uint8_t {
  kInclusive,
  /// Functions that changed themselves, came or went precede callers that only pass a change on.
  kSelf,
  /// As kSelf, but led by the user's functions that changed themselves or in what they ask of
  /// libraries, since that is where an edit shows.
  kOwnFirst,
};

/// The functions in `keep`, those with a verdict first, by the size of their change.
std::vector<const FunctionDiff*> RankChanges(const Comparison& comparison, Ranking order,
                                             const Table<FunctionId, bool>& keep);

}  // namespace fg
