// What the transforms of call graphs share.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/estimates/cost_flow.h"
#include "model/profile.h"

namespace fg {

/// Cancels the loops that run through `inside` nodes only, so that all other arcs keep their
/// recorded cost. Returns the inside nodes, callees first.
std::vector<CostFlow::Node> CancelLoopsAmong(CostFlow& flow, const std::vector<bool>& inside);

bool HasNegativeCost(const CostFlow& flow);

WideCost SumOfCosts(std::span<const std::uint32_t> arcs, const CostFlow& flow);

/// Deals `amount`, or as much of it as fits, over `first` and the costs of `arcs`, and returns the
/// shares in that order. Sets `estimated` if it could have been dealt in another way.
std::vector<std::int64_t> DealOver(WideCost amount, std::int64_t first,
                                   std::span<const std::uint32_t> arcs, const CostFlow& flow,
                                   bool& estimated);

/// The inclusive costs that were measured, and those that levels of recursion give.
/// `flow` is FlowOf the same.
Table<NodeId, std::optional<std::int64_t>> KnownInclusiveCosts(const Edges& edges, MetricId metric,
                                                               const CostFlow& flow);

/// `whole` is FlowOf the metric. Where that lowered a call, gives it its recorded cost back in
/// `part`, unless its cycle has a `changed` node. Says whether a lowered cost stays in use.
bool RestoreOverlaps(const Edges& edges, MetricId metric, const CostFlow& whole,
                     const std::vector<bool>& changed, CostFlow& part);

/// Each line keeps the share of its self cost, and of its calls' cost, that its function keeps.
void ScaleLines(Profile& profile, MetricId metric, const CostFlow& before, const CostFlow& after);

}  // namespace fg
