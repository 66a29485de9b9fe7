// Transforms that change what a frame is called, and so which frames are one function.
#pragma once

#include <map>

#include "fgkit/filter.h"
#include "model/profile.h"

namespace fg {

/// Demangles, and takes the mark of the compiler tier off V8's names. Functions that then have
/// the same name, module and file become one.
void TidyNames(Profile& profile);

/// Whether many functions become one.
constexpr bool IsCoarse(Grouping grouping) {
  return grouping == Grouping::kFile || grouping == Grouping::kModule;
}

/// Makes each line, file or module a function.
void Regroup(Profile& profile, Grouping grouping);

/// perf names an inlined `operator()` without its class. This gives each such operator a function
/// of its own for every caller, so that unrelated ones form no cycle, and returns their callers.
/// The table of functions then has equal rows.
std::map<FunctionId, FunctionId> SeparateInlinedOperators(Profile& profile);

}  // namespace fg
