#pragma once

#include <cstddef>

#include "analysis/diff/comparison.h"

namespace fg {

/// The larger of a cost's shares of the whole, before and after, in percent.
double LargerShare(const Change& cost, const Comparison& comparison);

/// The functions whose inclusive cost reaches `percent` on either side, so that both sides are
/// pruned alike. Of more than `most`, unless that is zero, those stay that tell most of the change.
Table<FunctionId, bool> ChooseFunctions(const Comparison& comparison, double percent,
                                        std::size_t most);

}  // namespace fg
