#include "parsers/native/stack_loader.h"

#include <algorithm>
#include <utility>

#include "model/growth.h"
#include "parsers/native/columns.h"

namespace fg::native {

void StackLoader::Add(std::span<const StackNode> rows, const Table<FrameId, FrameId>& frames) {
  constexpr std::size_t kLookAhead = 16;
  std::size_t next = stacks_.size();
  for (const StackNode& row : rows) {
    if (Index(row.parent) >= next++ || !frames.has(row.frame)) throw MissingRow();
  }
  if (next > room_) stacks_.reserve(room_ = GrownRoom<StackId>(room_, next));
  tree_.Reserve(rows.size(), rows.size());

  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i + 2 * kLookAhead < rows.size()) {
      // Most rows continue the one before, and need no fetching. No CPU could predict which.
      __builtin_prefetch(&stacks_[kRootStack] + Index(rows[i + 2 * kLookAhead].parent));
      const StackNode& coming = rows[i + kLookAhead];
      const std::uint32_t known = -static_cast<std::uint32_t>(stacks_.has(coming.parent));
      tree_.Prefetch(stacks_[StackId{Index(coming.parent) & known}],
                     frames[FrameId{Index(coming.frame) & known}]);
    }
    stacks_.Add(tree_.Add(stacks_[rows[i].parent], frames[rows[i].frame]));
  }
}

void StackLoader::Finish(ProfileBuilder& out) && {
  Table<StackId, StackNode> nodes = std::move(tree_).TakeNodes();
  stacks_ = {};
  Table<StackId, std::uint32_t> depths(nodes.size());
  std::uint32_t deepest = 0;
  for (std::uint32_t i = 1; i < nodes.size(); ++i) {
    const std::uint32_t depth = depths[nodes[StackId{i}].parent] + 1;
    depths[StackId{i}] = depth;
    deepest = std::max(deepest, depth);
  }
  CheckStackDepth(deepest);
  out.SetStacks(std::move(nodes));
}

}  // namespace fg::native
