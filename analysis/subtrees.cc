#include "analysis/subtrees.h"

namespace fg {

void Subtrees::Sum() {
  const auto count = static_cast<std::uint32_t>(rows_.size());
  for (std::uint32_t i = count - 1; i > 0; --i) {
    const Subtree subtree = rows_[StackId{i}];
    if (subtree.size == 0) continue;
    Subtree& parent = rows_[nodes_[StackId{i}].parent];
    parent.cost += subtree.cost;
    parent.size = std::max(parent.size, 1U) + subtree.size;
  }
  // Until its children are placed, a subtree's end is where the next one goes.
  order_.resize(std::max(rows_[kRootStack].size, 1U) - 1);
  for (std::uint32_t i = 1; i < count; ++i) {
    Subtree& subtree = rows_[StackId{i}];
    if (subtree.size == 0) continue;
    std::uint32_t& next = rows_[nodes_[StackId{i}].parent].end;
    order_[next] = StackId{i};
    subtree.end = next + 1;
    next += subtree.size;
  }
}

std::vector<std::int64_t> Subtrees::InclusiveCosts(const Table<FrameId, std::uint32_t>& group_of,
                                                   std::size_t groups) const {
  constexpr std::size_t kLookAhead = 32;
  std::vector<OncePerStack> sums(groups);
  for (std::size_t i = 0; i < order_.size(); ++i) {
    const StackId coming = order_[std::min(i + kLookAhead, order_.size() - 1)];
    __builtin_prefetch(&rows_[coming]);
    __builtin_prefetch(&nodes_[coming]);
    sums[group_of[nodes_[order_[i]].frame]].Add(rows_[order_[i]]);
  }
  std::vector<std::int64_t> costs(groups);
  std::ranges::transform(sums, costs.begin(), &OncePerStack::cost);
  return costs;
}

}  // namespace fg
