#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/estimates/cost_flow.h"
#include "analysis/estimates/stated_cycle.h"
#include "analysis/filters/select_flow.h"

namespace fg {

struct SelectedCosts {
  CostFlow flow;
  /// For the members of the cycles that the selection cut into.
  std::vector<std::pair<CostFlow::Node, std::int64_t>> inclusive;
};

/// As SelectFlow, but the members and calls of `cycles` count once a stack, as they were recorded,
/// and a chosen member keeps its inclusive cost.
SelectedCosts SelectWithCycles(const CostFlow& whole, const std::vector<StatedCycle>& cycles,
                               const NodeSet& chosen, Selection selection,
                               std::optional<FirstEntry> first_entry, bool& estimated);

}  // namespace fg
