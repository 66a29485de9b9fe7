#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fg {

/// Holds any product of two costs, and any sum of costs.
__extension__ using WideCost = __int128;

/// The nearest value that a cost can have and that is not negative.
std::int64_t ClampCost(WideCost cost);

/// Splits `amount` in proportion to `weights`, by largest remainder, so that the shares add up to
/// it exactly. Ties go to the earlier share, and weights that are all zero count as equal. Nothing
/// may be negative.
std::vector<std::int64_t> Apportion(std::int64_t amount, std::span<const std::int64_t> weights);

}  // namespace fg
