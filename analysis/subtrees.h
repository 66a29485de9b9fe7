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

  Subtrees(const Profile& profile, std::span<const Sample> samples, MetricId metric);

  std::int64_t total() const { return costs_[kRootStack]; }

  /// Whether any sample has the frame on its stack.
  bool IsSampled(FrameId frame) const { return sampled_frames_[frame] != 0; }

  std::vector<std::int64_t> InclusiveCosts(const Table<FrameId, std::uint32_t>& group_of,
                                           std::size_t groups) const {
    return order_->InclusiveCosts(costs_, group_of, groups);
  }

  /// The calls between groups of frames, each counted once a stack, by caller and then callee.
  /// Those that skip frames which are kLeftOut are bridged.
  std::vector<CallGraph::Call> Calls(const Table<FrameId, std::uint32_t>& group_of,
                                     std::size_t groups) const;

 private:
  DepthFirst::Costs costs_;
  Table<StackId, std::uint8_t> sampled_;
  Table<FrameId, std::uint8_t> sampled_frames_;
  std::optional<DepthFirst> order_;
};

}  // namespace fg
