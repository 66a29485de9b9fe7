// The user's own functions, and what they cost through the code of others.
#pragma once

#include <cstdint>

#include "analysis/filters/match.h"
#include "model/profile.h"

namespace fg {

/// perf's text prints "(inlined)" in place of the module of many of the C library's functions.
/// This gives an origin to the functions without a module that only that library calls.
void FindUnplacedLibraryCode(Profile& profile);

FunctionSet OwnFunctions(const Profile& profile);

/// For each of `own`, its self cost and that of the library, runtime and kernel code below it, up
/// to the next of `own`: what --my-code gives as its self cost. From edges it is an estimate.
Table<FunctionId, std::int64_t> CostsWithLibraries(const Profile& profile, MetricId metric,
                                                   const FunctionSet& own);

}  // namespace fg
