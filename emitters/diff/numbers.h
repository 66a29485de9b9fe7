#pragma once

#include <string>

#include "analysis/diff/comparison.h"

namespace fg {

/// A number for programs, with no exponent and none of the last digits that rounding leaves.
std::string PlainNumber(double value);

/// A mean of stored values, likewise, in the metric's unit.
std::string PlainCost(double stored, const Metric& metric);

/// A compared value, likewise: in the metric's unit or, for shares, as a fraction of the whole.
std::string PlainCompared(double value, const Comparison& comparison);

}  // namespace fg
