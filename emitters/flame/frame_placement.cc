#include "emitters/flame/frame_placement.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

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
  std::int64_t self = 0;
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
    kept.assign(1, {.width = tree.nodes[0].total, .self = tree.nodes[0].self});
    for (std::uint32_t i = 1; i < tree.nodes.size(); ++i) {
      const FlameTree::Node& node = tree.nodes[i];
      places[i] = 0;
      if (WidthClass(node.total) < least_class) continue;
      const std::uint32_t parent = places[node.parent];
      if (parent == 0 && node.parent != 0) continue;
      const std::uint32_t depth = kept[parent].depth + 1;
      if (!FrameRank{node.total, depth}.Outranks(cut_off)) continue;
      places[i] = static_cast<std::uint32_t>(kept.size());
      kept.push_back({i, node.name, parent, depth, node.total, node.self});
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

/// The alphabetical place of each name that is used.
std::vector<std::uint32_t> RankNames(const FlameTree& tree, const std::vector<Kept>& kept) {
  std::vector<std::uint32_t> ranks(tree.names.size());
  std::vector<std::uint32_t> used;
  for (const Kept& frame : kept) {
    if (std::exchange(ranks[frame.name], 1) == 0) used.push_back(frame.name);
  }
  std::ranges::sort(used, [&](std::uint32_t a, std::uint32_t b) {
    const FlameName& x = tree.names[a];
    const FlameName& y = tree.names[b];
    if (const int order = x.text.compare(y.text); order != 0) return order < 0;
    return std::tie(x.module, x.kind, x.inlined, x.is_code, a) <
           std::tie(y.module, y.kind, y.inlined, y.is_code, b);
  });
  for (std::uint32_t i = 0; i < used.size(); ++i) ranks[used[i]] = i;
  return ranks;
}

/// The children of n are `all[first[n]]` up to `all[first[n + 1]]`.
struct Children {
  explicit Children(const std::vector<Kept>& kept) : first(kept.size() + 2), all(kept.size() - 1) {
    for (std::uint32_t i = 1; i < kept.size(); ++i) ++first[kept[i].parent + 2];
    std::partial_sum(first.begin(), first.end(), first.begin());
    for (std::uint32_t i = 1; i < kept.size(); ++i) all[first[kept[i].parent + 1]++] = i;
  }

  std::vector<std::uint32_t> first;
  std::vector<std::uint32_t> all;
};

void SortSiblings(const FlameTree& tree, const std::vector<Kept>& kept, FlameOrder order,
                  Children& children) {
  const std::vector<std::uint32_t> name_ranks = RankNames(tree, kept);
  const auto key = [&](std::uint32_t index) {
    const Kept& frame = kept[index];
    return std::pair(order == FlameOrder::kWeight ? -frame.width : 0, name_ranks[frame.name]);
  };
  const auto all = children.all.begin();
  for (std::size_t parent = 0; parent < kept.size(); ++parent) {
    if (children.first[parent + 1] - children.first[parent] < 2) continue;
    std::ranges::sort(all + children.first[parent], all + children.first[parent + 1], {}, key);
  }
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
  const std::vector<Kept> kept = KeepWidest(tree, max_frames, layout.partial);
  Children children(kept);
  if (tree.starts.empty()) SortSiblings(tree, kept, order, children);

  struct Open {
    std::uint32_t frame;
    std::uint32_t next_child;
    std::uint32_t last_child;
    std::int64_t next_start;
  };
  std::vector<PlacedFrame>& frames = layout.frames;
  frames.reserve(kept.size());
  frames.push_back({.width = kept[0].width, .self = kept[0].self});
  std::vector<Open> path{{0, children.first[0], children.first[1], 0}};
  while (!path.empty()) {
    Open& open = path.back();
    const auto count = static_cast<std::uint32_t>(frames.size());
    if (open.next_child == open.last_child) {
      frames[open.frame].end = count;
      path.pop_back();
      continue;
    }
    const std::uint32_t index = children.all[open.next_child++];
    const Kept& frame = kept[index];
    const std::int64_t start = tree.starts.empty() ? open.next_start : tree.starts[frame.node];
    open.next_start = start + frame.width;
    frames.push_back({.node = frame.node,
                      .name = frame.name,
                      .parent = open.frame,
                      .depth = frame.depth,
                      .start = start,
                      .width = frame.width,
                      .self = frame.self});
    path.push_back({count, children.first[index], children.first[index + 1], start});
  }
  return layout;
}

}  // namespace fg
