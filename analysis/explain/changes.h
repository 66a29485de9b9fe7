// What a regression is made of.
#pragma once

#include <string>
#include <vector>

#include "analysis/diff/comparison.h"
#include "analysis/explain/explain.h"

namespace fg::explain {

/// A known pattern that costs more in one function than it did, beyond noise.
struct Ingredient {
  std::string rule;
  Location at;       ///< After the change. It has no focus.
  Change change;     ///< In compared values.
  std::string what;  ///< Such as "copying strings".
  std::string advice;
};

/// The largest first. A pattern that only moved between functions is none. Of the options, the
/// rules and the source count.
std::vector<Ingredient> FindIngredients(const Comparison& comparison, const Options& options);

}  // namespace fg::explain
