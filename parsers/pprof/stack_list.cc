#include "parsers/pprof/stack_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/errors.h"

namespace fg::pprof {
namespace {

// Inlining lets one byte of input stand for many frames.
constexpr std::size_t kMostFrames = 250'000'000;

}  // namespace

void StackList::Add(std::span<const FrameId> frames) {
  if (frames_.size() + frames.size() > kMostFrames) {
    throw Error(
        fmt::format("the stacks have more frames in all than the limit of {}", kMostFrames));
  }
  frames_.insert(frames_.end(), frames.begin(), frames.end());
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
  // A key is a stack's number, below its next frame plus one; or below zero where it ends.
  std::vector<std::uint64_t> keys(starts_.size() - 1);
  std::iota(keys.begin(), keys.end(), 0);
  const auto stack_of = [](std::uint64_t key) { return static_cast<std::uint32_t>(key); };

  Tree tree{Table<StackId, StackNode>(1), std::vector<StackId>(keys.size())};
  tree.nodes.reserve(frames_.size() + 1);
  std::vector<Group> pending;
  if (!keys.empty()) pending.push_back({keys});
  while (!pending.empty()) {
    auto [group, depth, node] = pending.back();
    pending.pop_back();
    const std::span<const FrameId> first = Frames(stack_of(group.front()));
    if (depth > 0) node = tree.nodes.Add({node, first[depth - 1]});
    if (group.size() == 1) {
      for (const FrameId frame : first.subspan(depth)) node = tree.nodes.Add({node, frame});
      tree.stacks[stack_of(group.front())] = node;
      continue;
    }
    for (std::uint64_t& key : group) {
      const std::span<const FrameId> frames = Frames(stack_of(key));
      const std::uint64_t next = depth < frames.size() ? Index(frames[depth]) + 1 : 0;
      key = next << 32 | stack_of(key);
    }
    if (!std::ranges::is_sorted(group)) std::ranges::sort(group);
    while (!group.empty() && group.back() >> 32 != 0) {
      std::size_t start = group.size() - 1;
      while (start > 0 && group[start - 1] >> 32 == group.back() >> 32) --start;
      pending.push_back({group.subspan(start), depth + 1, node});
      group = group.first(start);
    }
    for (const std::uint64_t key : group) tree.stacks[stack_of(key)] = node;
  }
  return tree;
}

}  // namespace fg::pprof
