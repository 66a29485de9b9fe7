#include "emitters/flame/name_totals.h"

#include <absl/container/flat_hash_map.h>

#include <string_view>

#include "analysis/subtrees.h"

namespace fg {

NameTotals::NameTotals(const Profile& profile, const FrameNames& frame_names,
                       const std::vector<FlameName>& names)
    : profile_(profile) {
  absl::flat_hash_map<std::string_view, std::uint32_t> firsts;
  firsts.reserve(names.size());
  for (const FlameName& name : names)
    text_of_name_.push_back(firsts.try_emplace(name.text, text_of_name_.size()).first->second);
  for (const FrameId frame : profile.frames.ids())
    text_of_frame_.Add(text_of_name_[frame_names.Of(frame)]);
}

void NameTotals::Sum(const std::vector<const Sample*>& samples) {
  Subtrees subtrees(profile_.stacks().nodes);
  for (const Sample* sample : samples) subtrees.Add(*sample);
  subtrees.Sum();
  totals_ = subtrees.InclusiveCosts(text_of_frame_, text_of_name_.size());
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
