#pragma once

#include <optional>

#include "analysis/diff/comparison.h"

namespace fg {

/// The largest real change for the worse, if it is past DiffOptions::fail_over.
std::optional<Regression> FindRegression(const Comparison& comparison);

}  // namespace fg
