#include "emitters/flame/wide_stacks.h"

#include <optional>

#include "emitters/flame/width_census.h"

namespace fg {
namespace {

/// A stack is one frame of the picture, exactly as wide as its total, unless it is drawn under
/// several roots, where each frame is narrower, or meets another stack that looks the same.
struct StackWidth {
  static constexpr std::uint32_t kManyRoots = 0x7FFFFFFF;

  void Add(std::int64_t value, std::uint32_t under) {
    root = total == 0 || root == under ? under : kManyRoots;
    total += value;
  }
  bool IsExact() const { return root != kManyRoots && may_meet == 0; }

  std::int64_t total = 0;
  std::uint32_t root : 31 = 0;
  std::uint32_t may_meet : 1 = 0;
  StackId wide_part = kRootStack;
};

using StackWidths = Table<StackId, StackWidth>;

StackWidths WidthsOfSamples(const Table<StackId, StackNode>& nodes,
                            const std::vector<const Sample*>& samples,
                            const Table<ThreadId, std::uint32_t>& roots, const FrameNames& names) {
  StackWidths widths;
  widths.reserve(nodes.size());
  widths.Add({});
  for (auto node = nodes.begin() + 1; node != nodes.end(); ++node) {
    const bool may_meet =
        widths[node->parent].may_meet != 0 || names.IsShared(names.Of(node->frame));
    widths.Add({.may_meet = may_meet ? 1U : 0U});
  }
  for (const Sample* sample : samples) {
    widths[sample->stack].Add(sample->value, roots[sample->thread]);
  }
  return widths;
}

/// Counts only the frames whose widths are sure, so the picture has at least as many.
WidthCensus SumWidths(const Table<StackId, StackNode>& nodes, StackWidths& widths) {
  WidthCensus census;
  for (auto i = static_cast<std::uint32_t>(nodes.size() - 1); i > 0; --i) {
    const StackWidth& width = widths[StackId{i}];
    if (width.total == 0) continue;
    if (width.IsExact()) census.Add(width.total);
    widths[nodes[StackId{i}].parent].Add(width.total, width.root);
  }
  return census;
}

/// Of a class that is left out, enough is kept for the layout to find that it does not fit.
void ChooseWideParts(const Table<StackId, StackNode>& nodes, const WidthCensus::Overflow& overflow,
                     StackWidths& widths) {
  std::size_t wanted = overflow.visible ? SIZE_MAX : overflow.room + 1;
  for (std::uint32_t i = 1; i < nodes.size(); ++i) {
    const StackId id{i};
    const StackId parent = nodes[id].parent;
    StackWidth& width = widths[id];
    width.wide_part = widths[parent].wide_part;
    if (width.wide_part != parent) continue;
    const std::size_t width_class = WidthClass(width.total);
    const bool is_last_class = width_class == overflow.width_class && wanted > 0;
    if (is_last_class && width.IsExact()) --wanted;
    if (is_last_class || width_class > overflow.width_class || width.may_meet != 0) {
      width.wide_part = id;
    }
  }
}

}  // namespace

std::vector<StackId> WideParts(const Table<StackId, StackNode>& nodes,
                               const std::vector<const Sample*>& samples,
                               const Table<ThreadId, std::uint32_t>& roots, const FrameNames& names,
                               std::size_t max_frames) {
  std::vector<StackId> parts;
  parts.reserve(samples.size());
  for (const Sample* sample : samples) parts.push_back(sample->stack);
  if (nodes.size() / 2 < max_frames) return parts;  // Too little to gain.

  StackWidths widths = WidthsOfSamples(nodes, samples, roots, names);
  const WidthCensus census = SumWidths(nodes, widths);
  const std::optional<WidthCensus::Overflow> overflow =
      census.FindOverflow(max_frames, widths[kRootStack].total);
  if (!overflow) return parts;
  ChooseWideParts(nodes, *overflow, widths);
  for (StackId& part : parts) part = widths[part].wide_part;
  return parts;
}

}  // namespace fg
