#pragma once

#include <cstddef>

namespace fg {

/// The z for which a standard normal variable lies outside [-z, z] with probability `tail`.
double NormalCriticalValue(double tail);

/// The same for Student's t. `degrees_of_freedom` is at least 1, and `tail` at least 1e-12.
double StudentCriticalValue(double tail, std::size_t degrees_of_freedom);

}  // namespace fg
