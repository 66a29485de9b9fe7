#pragma once

#include <span>

#include "analysis/diff/identity.h"

namespace fg {

/// Finds the functions that only one side has because the other side's compiler inlined them: what
/// ran under them shows up there directly under their callers. Leaving them out of the stacks lines
/// the two sides up. Finds none unless every run has stacks.
Table<FunctionId, bool> FindInlined(std::span<const Run> runs, const Catalog& catalog,
                                    const NoiseTest& noise, int jobs);

}  // namespace fg
