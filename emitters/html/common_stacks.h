#pragma once

#include <span>
#include <vector>

#include "analysis/view.h"

namespace fg {

/// StacksOf each of `metrics`, which are views of one profile, again as views of one profile.
/// Estimating and pruning give each metric a tree of its own, and this joins them. Functions keep
/// their ids.
std::vector<View> WithCommonStacks(std::span<const View> metrics);

}  // namespace fg
