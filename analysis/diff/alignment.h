#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "analysis/diff/before_after.h"

namespace fg {

/// Pairs the indexes of two lists, keeping the order of both, so that the sum of `gain(before,
/// after)` is greatest. A pair with no gain is not made. Every pair is tried.
std::vector<Sides<std::size_t>> AlignInOrder(
    Sides<std::size_t> sizes, const std::function<double(std::size_t, std::size_t)>& gain);

}  // namespace fg
