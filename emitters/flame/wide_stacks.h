#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/view.h"
#include "emitters/flame/frame_names.h"
#include "emitters/flame/width_census.h"
#include "model/profile.h"

namespace fg {

/// A view's stacks, without inner frames that are sure to be too narrow to draw. In a large profile
/// most are.
struct WideStacks {
  static constexpr std::uint32_t kWhole = 1U << 31;

  Table<StackId, StackNode> nodes;
  /// What is left in `nodes` of each of the view's stacks, plus kWhole if that is all of it.
  Table<StackId, std::uint32_t> parts;
};

/// How wide the stacks of a view are, going by the samples that a flame graph draws.
class StackWidths {
 public:
  /// Needs no names, so they can be made meanwhile.
  explicit StackWidths(const View& view);

  /// Each stack's cost, with all that it calls.
  const Table<StackId, std::int64_t>& totals() const { return totals_; }

  /// A tree of the result has the layout of the whole, with `max_frames` or fewer, if each sample's
  /// value counts in the totals. Gives nothing if all may fit. Comes once, and leaves the totals.
  std::optional<WideStacks> Trim(const FrameNames& names, std::size_t max_frames);

 private:
  void DiscountMeetings(const FrameNames& names);

  const Profile& profile_;
  Table<StackId, std::int64_t> totals_;
  Table<StackId, std::uint32_t> marks_;
  WidthCensus census_;  ///< Only of the frames whose widths are sure, so the picture has more.
};

}  // namespace fg
