#include "emitters/flame/name_totals.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <string_view>

namespace fg {

NameTotals::NameTotals(const Profile& profile, const FrameNames& frame_names,
                       const std::vector<FlameName>& names)
    : profile_(profile), totals_(names.size()) {
  absl::flat_hash_map<std::string_view, std::uint32_t> firsts;
  firsts.reserve(names.size());
  for (const FlameName& name : names)
    text_of_name_.push_back(firsts.try_emplace(name.text, text_of_name_.size()).first->second);
  for (const FrameId frame : profile.frames.ids())
    text_of_frame_.Add(text_of_name_[frame_names.Of(frame)]);
}

void NameTotals::Sum(const std::vector<const Sample*>& samples) {
  constexpr std::size_t kAhead = 16;
  const Table<StackId, StackNode>& nodes = profile_.stacks().nodes;
  /// A child's id is above its parent's, and mostly the next, so these walks stay in the cache.
  struct Links {
    std::uint32_t first_child = 0;
    std::uint32_t next_sibling = 0;
    std::int64_t total = 0;
  };
  std::vector<Links> links(nodes.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    __builtin_prefetch(&links[Index(samples[std::min(i + kAhead, samples.size() - 1)]->stack)]);
    links[Index(samples[i]->stack)].total += samples[i]->value;
  }
  for (auto i = static_cast<std::uint32_t>(nodes.size()); i-- > 1;) {
    Links& parent = links[Index(nodes[StackId{i}].parent)];
    parent.total += links[i].total;
    links[i].next_sibling = parent.first_child;
    parent.first_child = i;
  }

  // Only the outermost frame of a text counts.
  std::vector<std::uint32_t> open(totals_.size());
  const auto text_of = [&](std::uint32_t node) {
    return text_of_frame_[nodes[StackId{node}].frame];
  };
  for (std::uint32_t node = links[0].first_child; node != 0;) {
    const Links& entered = links[node];
    __builtin_prefetch(&links[entered.next_sibling]);
    __builtin_prefetch(&nodes[StackId{entered.next_sibling}]);
    if (open[text_of(node)]++ == 0) totals_[text_of(node)] += entered.total;
    std::uint32_t next = entered.first_child;
    for (; next == 0 && node != 0; node = Index(nodes[StackId{node}].parent)) {
      --open[text_of(node)];
      next = links[node].next_sibling;
    }
    node = next;
  }
}

std::vector<std::int64_t> NameTotals::For(const FlameTree& tree) const {
  std::vector<std::int64_t> totals(tree.names.size());
  for (std::size_t name = 0; name < text_of_name_.size(); ++name)
    totals[name] = totals_[text_of_name_[name]];
  for (const FlameTree::Node& node : tree.nodes) {
    if (node.name >= text_of_name_.size()) totals[node.name] += node.total;
  }
  return totals;
}

}  // namespace fg
