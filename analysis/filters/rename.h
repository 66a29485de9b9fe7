// Transforms that change what a frame is called, and so which frames are one function.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "fgkit/filter.h"
#include "model/profile.h"

namespace fg {

/// A name like `work (app.py:12)`, in its parts.
struct LocatedName {
  std::string_view function;
  std::string_view file;
  std::uint32_t line = 0;
};
std::optional<LocatedName> SplitLocation(std::string_view name);

/// Gives the frames and costs of the first function of each pair to the second. All ids stay.
/// Stacks that become equal are joined too, unless the profile is only to give a call graph.
void JoinFunctions(Profile& profile, std::span<const std::pair<FunctionId, FunctionId>> joins,
                   bool only_for_graph);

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
