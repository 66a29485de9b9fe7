#include "emitters/flame/frame_placement.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <string_view>
#include <tuple>
#include <utility>

#include "base/parallel.h"
#include "emitters/flame/width_census.h"

namespace fg {
namespace {

/// A node that gets a place. `parent` is an index among the kept.
struct Kept {
  std::uint32_t node = 0;
  std::uint32_t name = 0;
  std::uint32_t parent = 0;
  std::uint32_t depth = 0;
  std::int64_t width = 0;
  std::int64_t start = 0;
  std::int64_t filled_width = 0;  ///< By the children placed so far.
  std::uint32_t filled_size = 1;
  std::uint32_t size = 1;  ///< In frames, with all above it.
  std::uint32_t place = 0;
};

/// The narrowest class to keep. One pass over the tree tells, where ranking it would take several.
std::size_t LeastClass(const FlameTree& tree, std::size_t max_frames, bool& partial) {
  WidthCensus census;
  for (const FlameTree::Node& node : tree.nodes) census.Add(node.total);
  const std::optional<WidthCensus::Overflow> overflow =
      census.FindOverflow(max_frames, tree.nodes[0].total);
  if (!overflow) return 1;
  partial = true;
  return overflow->width_class + (overflow->visible ? 0 : 1);
}

/// The root and the widest other nodes, in the tree's order.
std::vector<Kept> KeepWidest(const FlameTree& tree, std::size_t max_frames, bool& partial) {
  const std::size_t least_class =
      max_frames == kAllFrames ? 0 : LeastClass(tree, max_frames, partial);
  std::vector<std::uint32_t> places(tree.nodes.size());
  std::vector<Kept> kept;
  const auto keep_above = [&](FrameRank cut_off) {
    kept.assign(1, {.width = tree.nodes[0].total});
    for (std::uint32_t i = 1; i < tree.nodes.size(); ++i) {
      const FlameTree::Node& node = tree.nodes[i];
      places[i] = 0;
      if (WidthClass(node.total) < least_class) continue;
      const std::uint32_t parent = places[node.parent];
      if (parent == 0 && node.parent != 0) continue;
      const std::uint32_t depth = kept[parent].depth + 1;
      if (!FrameRank{node.total, depth}.Outranks(cut_off)) continue;
      places[i] = static_cast<std::uint32_t>(kept.size());
      kept.push_back({i, node.name, parent, depth, node.total});
    }
  };
  kept.reserve(std::min(tree.nodes.size(), max_frames));
  keep_above({.width = -1});
  if (kept.size() > max_frames) {
    std::vector<FrameRank> ranks;
    ranks.reserve(kept.size());
    for (const Kept& frame : kept) ranks.push_back({frame.width, frame.depth});
    keep_above(CutOff(std::move(ranks), max_frames));
  }
  return kept;
}

/// The alphabetical place of each name that the tree uses.
std::vector<std::uint32_t> RankNames(const FlameTree& tree) {
  std::vector<std::uint32_t> ranks(tree.names.size());
  for (const FlameTree::Node& node : tree.nodes) ranks[node.name] = 1;
  std::vector<std::pair<std::string_view, std::uint32_t>> used;
  for (std::uint32_t name = 0; name < ranks.size(); ++name) {
    if (ranks[name] != 0) used.emplace_back(tree.names[name].text, name);
  }
  std::ranges::stable_sort(used, [&](const auto& a, const auto& b) {
    if (const int order = a.first.compare(b.first); order != 0) return order < 0;
    const FlameName& x = tree.names[a.second];
    const FlameName& y = tree.names[b.second];
    return std::tuple(x.module(), x.kind, x.inlined, x.is_code) <
           std::tuple(y.module(), y.kind, y.inlined, y.is_code);
  });
  for (std::uint32_t i = 0; i < used.size(); ++i) ranks[used[i].second] = i;
  return ranks;
}

/// All but the root, so that siblings come from left to right. With no ranks, in the tree's order.
std::vector<std::uint32_t> SiblingOrder(const std::vector<Kept>& kept,
                                        const std::vector<std::uint32_t>& ranks, FlameOrder order) {
  std::vector<std::uint32_t> sorted(kept.size() - 1);
  if (ranks.empty()) {
    std::iota(sorted.begin(), sorted.end(), 1);
    return sorted;
  }
  std::vector<std::uint32_t> next(ranks.size() + 1);
  for (std::uint32_t i = 1; i < kept.size(); ++i) ++next[ranks[kept[i].name] + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (std::uint32_t i = 1; i < kept.size(); ++i) sorted[next[ranks[kept[i].name]]++] = i;
  if (order == FlameOrder::kWeight) {
    std::ranges::stable_sort(sorted, std::greater<>(), [&](auto i) { return kept[i].width; });
  }
  return sorted;
}

}  // namespace

FrameRank CutOff(std::vector<FrameRank> ranks, std::size_t count) {
  if (ranks.size() <= count) return {};
  const auto nth = ranks.begin() + static_cast<std::ptrdiff_t>(count);
  std::ranges::nth_element(ranks, nth, [](auto& a, auto& b) { return a.Outranks(b); });
  return *nth;
}

FlameLayout LayOut(const FlameTree& tree, FlameOrder order, std::size_t max_frames) {
  FlameLayout layout;
  std::vector<Kept> kept;
  std::vector<std::uint32_t> ranks;
  const auto keep = [&] {
    kept = KeepWidest(tree, max_frames, layout.partial);
    for (std::size_t i = kept.size() - 1; i > 0; --i) kept[kept[i].parent].size += kept[i].size;
    layout.frames.resize(kept.size());
  };
  SideBySide(tree.nodes.size() >= kFramesWorthAThread, keep, [&] {
    if (tree.starts.empty()) ranks = RankNames(tree);
  });

  // Sweeps take the place of a walk, whose turns no CPU predicts. The first finds where each frame
  // is within its parent, and the second where that is.
  constexpr std::size_t kAhead = 16;
  const std::vector<std::uint32_t> sorted = SiblingOrder(kept, ranks, order);
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i + 2 * kAhead < sorted.size()) {
      __builtin_prefetch(&kept[sorted[i + 2 * kAhead]]);
      __builtin_prefetch(&kept[kept[sorted[i + kAhead]].parent].filled_width);
    }
    Kept& frame = kept[sorted[i]];
    Kept& parent = kept[frame.parent];
    frame.place = std::exchange(parent.filled_size, parent.filled_size + frame.size);
    frame.start = std::exchange(parent.filled_width, parent.filled_width + frame.width);
  }
  for (Kept& frame : kept) {
    const Kept& parent = kept[frame.parent];
    frame.place += parent.place;
    frame.start = tree.starts.empty() ? frame.start + parent.start : tree.starts[frame.node];
    layout.frames[frame.place] = {.node = frame.node,
                                  .name = frame.name,
                                  .parent = parent.place,
                                  .depth = frame.depth,
                                  .end = frame.place + frame.size,
                                  .start = frame.start,
                                  .width = frame.width,
                                  .self = tree.nodes[frame.node].self};
  }
  return layout;
}

}  // namespace fg
