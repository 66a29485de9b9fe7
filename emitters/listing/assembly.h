#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "analysis/view.h"
#include "emitters/listing/listing_options.h"
#include "emitters/listing/place_costs.h"

namespace fg {

struct AnnotatedInstruction {
  std::uint64_t address = 0;
  std::string text;
  PlaceCost cost;
  std::string source;  ///< "file:line  text" where that differs from the last; else empty.
};

/// A symbol's code, with whatever was inlined into it.
struct AnnotatedRoutine {
  std::string symbol;
  ModuleId module = kNoModule;
  std::string binary;
  PlaceCost cost;
  std::vector<AnnotatedInstruction> instructions;
};

struct Assembly {
  std::vector<AnnotatedRoutine> routines;  ///< The costliest first.
  std::set<std::string> problems;          ///< Why others are missing.
};

/// The routines in which the `chosen` functions have a cost. Throws Error if none can be shown.
Assembly AnnotateAssembly(const View& view, const ListingOptions& options,
                          const Table<FunctionId, bool>& chosen);

}  // namespace fg
