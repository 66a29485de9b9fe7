// From a profile's stacks to a FlameTree.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "analysis/view.h"
#include "emitters/flame/flame_options.h"
#include "emitters/flame/flame_tree.h"
#include "emitters/flame/frame_names.h"

namespace fg {

/// The tree of any view. A profile that has only calls is unfolded first.
FlameTree MakeFlameTree(const View& view, const FlameOptions& options);

/// A tree that may lack narrow nodes. Their cost is still in their callers' totals.
struct TrimmedFlameTree {
  FlameTree tree;
  std::vector<std::int64_t> self;  ///< By name, with theirs; or empty, if the tree has it all.
};

struct Trimming {
  std::size_t max_frames = SIZE_MAX;  ///< The tree is good only for LayOut with so many or fewer.
  bool sums_names = false;            ///< Sets FlameTree::name_totals.
  /// May use the tree's nodes, starts and names, while the rest is still worked out.
  std::function<void(const FlameTree&)> once_grown;
};

/// As MakeFlameTree, but quicker.
TrimmedFlameTree MakeTrimmedFlameTree(const View& view, const FlameOptions& options,
                                      const Trimming& trimming);

/// Adds the stacks of `samples` to `tree`, with no values, and returns the node where each ends.
std::vector<std::uint32_t> AddStacks(const Profile& profile,
                                     const std::vector<const Sample*>& samples, FrameNames& names,
                                     FlameTree& tree);

/// The caption of a view that has stacks, in the unit that the options ask for.
std::string FlameCaption(const View& stacks, const FlameOptions& options);

/// A thread as people know it: its name, its id and its labels.
std::string ThreadLabel(const Thread& thread);

}  // namespace fg
