#pragma once

#include <cstdint>
#include <optional>

#include "analysis/estimates/cost_flow.h"
#include "analysis/filters/edges.h"
#include "analysis/filters/shape.h"

namespace fg {

/// The outermost node of the only chosen function, and that function's inclusive cost.
struct FirstEntry {
  CostFlow::Node node = 0;
  std::int64_t cost = 0;
};

/// The part of one metric's flow that a selection keeps. Sets `estimated` if that took a guess.
CostFlow SelectFlow(const CostFlow& flow, const NodeSet& chosen, Selection selection,
                    std::optional<FirstEntry> first_entry, bool& estimated);

}  // namespace fg
