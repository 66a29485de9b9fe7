// The user's own functions, and what they cost through the code of others.
#pragma once

#include <cstdint>

#include "analysis/filters/match.h"
#include "analysis/view.h"

namespace fg {

/// perf's text prints "(inlined)" in place of the module of many of the C library's functions.
/// This gives an origin to the functions without a module that only that library calls.
void FindUnplacedLibraryCode(Profile& profile);

FunctionSet OwnFunctions(const Profile& profile);

/// The user's functions at the head of a ranking.
struct OwnLead {
  std::size_t rows = 0;
  /// For each own function, its self cost and that of the library, runtime and kernel code below
  /// it, up to the next own one: what --my-code gives as its self cost.
  Table<FunctionId, std::int64_t> costs;
  bool estimated = false;
};

/// Moves the user's costliest functions to the front of `ranked`, which indexes the nodes of the
/// view's `graph`, into at most two thirds of the `shown` rows. Does nothing where they spend
/// little in other code, as their self costs then say it all.
OwnLead LeadWithOwnCode(const View& view, const CallGraph& graph, std::size_t shown,
                        std::vector<std::uint32_t>& ranked);

}  // namespace fg
