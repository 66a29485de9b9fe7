#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/call_graph.h"
#include "analysis/depth_first.h"
#include "model/profile.h"

namespace fg {

/// What each stack costs with all that it calls, in the samples of one metric.
class Subtrees {
 public:
  static constexpr std::uint32_t kLeftOut = UINT32_MAX;

  Subtrees(const Table<StackId, StackNode>& nodes, std::span<const Sample> samples,
           MetricId metric);

  std::int64_t total() const { return costs_[kRootStack]; }

  /// For each of so many `groups` of frames, the cost of the stacks that have one of them; nothing
  /// if no sample does.
  std::vector<std::optional<std::int64_t>> InclusiveCosts(
      const Table<FrameId, std::uint32_t>& group_of, std::size_t groups) const;

  /// The calls between groups of frames, each counted once a stack, by caller and then callee.
  /// Those that skip frames which are kLeftOut are bridged.
  std::vector<CallGraph::Call> Calls(const Table<FrameId, std::uint32_t>& group_of,
                                     std::size_t groups) const;

 private:
  DepthFirst::Costs costs_;
  DepthFirst::Costs rows_;  ///< How many samples; empty if every one shows in the costs.
  std::optional<DepthFirst> order_;
};

}  // namespace fg
