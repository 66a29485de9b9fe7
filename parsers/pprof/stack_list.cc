#include "parsers/pprof/stack_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "base/parallel_rows.h"
#include "base/radix_sort.h"

namespace fg::pprof {
namespace {

// Inlining lets one byte of input stand for many frames.
constexpr std::size_t kMostFrames = 250'000'000;

}  // namespace

void StackList::EndStack() {
  if (frames_.size() > kMostFrames) {
    throw Error(
        fmt::format("the stacks have more frames in all than the limit of {}", kMostFrames));
  }
  starts_.push_back(frames_.size());
}

// Sorts by one frame at a time, so that no comparison goes over shared callers again.
StackList::Tree StackList::MakeTree() const {
  /// Stacks that agree in their first `depth` frames, the last of which has no node yet.
  struct Group {
    std::span<std::uint64_t> keys;
    std::size_t depth = 0;
    StackId parent = kRootStack;
  };
  /// Nodes that each continue the one before.
  struct Chain {
    StackId parent;
    std::uint32_t first;
    std::span<const FrameId> frames;
  };
  // A key is a stack's number, below its next frame plus one; or below zero where it ends.
  std::vector<std::uint64_t> keys(starts_.size() - 1);
  std::iota(keys.begin(), keys.end(), 0);

  Tree tree{.stacks = std::vector<StackId>(keys.size())};
  std::vector<Chain> chains;
  std::uint32_t count = 1;
  std::vector<Group> pending;
  if (!keys.empty()) pending.push_back({keys});
  while (!pending.empty()) {
    auto [group, depth, node] = pending.back();
    pending.pop_back();
    const std::span<const FrameId> first = Frames(IndexOf(group.front()));
    const std::size_t start = depth - std::min<std::size_t>(depth, 1);
    const auto own = first.subspan(start, (group.size() == 1 ? first.size() : depth) - start);
    if (!own.empty()) {
      chains.push_back({node, count, own});
      node = StackId{(count += own.size()) - 1};
    }
    if (group.size() == 1) {
      tree.stacks[IndexOf(group.front())] = node;
      continue;
    }
    std::uint32_t largest = 0;
    for (std::uint64_t& key : group) {
      const std::span<const FrameId> frames = Frames(IndexOf(key));
      key = Keyed(depth < frames.size() ? Index(frames[depth]) + 1 : 0, IndexOf(key));
      largest = std::max(largest, KeyOf(key));
    }
    SortKeyed(group, largest);
    while (!group.empty() && KeyOf(group.back()) != 0) {
      std::size_t same = group.size() - 1;
      while (same > 0 && KeyOf(group[same - 1]) == KeyOf(group.back())) --same;
      pending.push_back({group.subspan(same), depth + 1, node});
      group = group.first(same);
    }
    for (const std::uint64_t key : group) tree.stacks[IndexOf(key)] = node;
  }

  tree.nodes.resize(count);
  ForEachRow(chains.size(), [&](std::size_t row) {
    auto [parent, id, frames] = chains[row];
    for (const FrameId frame : frames) {
      tree.nodes[StackId{id}] = {parent, frame};
      parent = StackId{id++};
    }
  });
  return tree;
}

}  // namespace fg::pprof
