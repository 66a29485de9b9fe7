#include "parsers/native/stack_loader.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "model/growth.h"
#include "parsers/native/columns.h"

namespace fg::native {

void StackLoader::Add(std::span<StackNode> rows, const Table<FrameId, FrameId>& frames) {
  const std::size_t first = stacks_.size();
  starts_.resize(rows.size() + 1);
  std::size_t chains = 0;
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    const auto [parent, frame] = rows[i];
    if (Index(parent) >= first + i || !frames.has(frame)) throw MissingRow();
    rows[i].frame = frames[frame];
    starts_[chains] = i;
    chains += static_cast<int>(Index(parent) + 1 != first + i) | static_cast<int>(i == 0);
  }
  starts_[chains] = rows.size();
  if (first + rows.size() > room_) {
    stacks_.reserve(room_ = GrownRoom<StackId>(room_, first + rows.size()));
  }
  stacks_.resize(first + rows.size());
  tree_.Reserve(rows.size(), chains);

  constexpr std::size_t kLookAhead = 6;
  StackId* const stacks = &stacks_[kRootStack];
  for (std::size_t chain = 0; chain < chains; ++chain) {
    if (chain + 2 * kLookAhead < chains) {
      __builtin_prefetch(stacks + Index(rows[starts_[chain + 2 * kLookAhead]].parent));
      const StackNode& coming = rows[starts_[chain + kLookAhead]];
      tree_.Prefetch(stacks[Index(coming.parent)], coming.frame);
    }
    std::size_t row = starts_[chain];
    StackId stack = stacks[Index(rows[row].parent)];
    for (const std::size_t end = starts_[chain + 1]; row < end; ++row) {
      stacks[first + row] = stack = tree_.Add(stack, rows[row].frame);
    }
  }
}

void StackLoader::Finish(ProfileBuilder& out) && {
  Table<StackId, StackNode> nodes = std::move(tree_).TakeNodes();
  // The table has served, and is long enough.
  const auto depth_of = [&](std::uint32_t stack) -> StackId& { return stacks_[StackId{stack}]; };
  std::uint32_t deepest = 0;
  for (std::uint32_t i = 1, size = nodes.size(); i < size && size > kMaxStackDepth; ++i) {
    const std::uint32_t depth = Index(depth_of(Index(nodes[StackId{i}].parent))) + 1;
    depth_of(i) = StackId{depth};
    deepest = std::max(deepest, depth);
  }
  CheckStackDepth(deepest);
  out.SetStacks(std::move(nodes));
}

}  // namespace fg::native
