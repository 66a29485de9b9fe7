// Transforms of a body of calls. Where a function has several callers, nothing says which of its
// costs belongs to which: they are shared in proportion, and the profile is marked as estimated.
#pragma once

#include <cstdint>
#include <string_view>

#include "analysis/filters/match.h"
#include "model/profile.h"

namespace fg {

enum class Selection : std::uint8_t {
  kThrough,     ///< The cost that passes through the functions, with its callers.
  kNotThrough,  ///< All other cost.
  kBelow,       ///< The functions and what they call.
  kNotBelow,    ///< All cost, but what the innermost of the functions calls becomes its self cost.
  kAbove,       ///< The cost that passes through the functions, cut in the same way.
};

/// Call counts stay as recorded.
void SelectEdges(Profile& profile, const FunctionSet& functions, Selection selection);

enum class Direction : std::uint8_t { kToCallees, kToCallers };

/// Cuts every path `depth` calls from where its cost starts: at a root, which gives all deeper cost
/// to the last function, or at a self cost. Calls without cost are followed from `start`.
/// Changes nothing and returns false if no cost lies deeper, if a self cost is negative, or if the
/// graph is too large for such a depth.
bool CutEdgesAtDepth(Profile& profile, const FunctionSet& start, Direction direction,
                     std::uint32_t depth);

/// The functions that are at most `depth` calls from one of `start`.
FunctionSet FunctionsNear(const Profile& profile, const FunctionSet& start, Direction direction,
                          std::uint32_t depth);

/// The functions that no other calls, and one of each cycle that is not called from outside.
FunctionSet RootFunctions(const Profile& profile);

/// Takes functions out: their self costs and calls go to the nearest callers that stay, and self
/// costs with no such caller to a function called `placeholder`.
void HideInEdges(Profile& profile, const FunctionSet& hidden, std::string_view placeholder);

}  // namespace fg
