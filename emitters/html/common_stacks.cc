#include "emitters/html/common_stacks.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "model/stack_tree.h"

namespace fg {
namespace {

/// Pruning and estimating may have added rows at the ends of the tables.
FrameId CommonFrame(const Profile& from, FrameId id, Profile& common) {
  Frame frame = from.frames[id];
  const Function& function = from.functions[frame.function];
  if (!common.functions.has(frame.function) || common.functions[frame.function] != function) {
    const auto known = std::ranges::find(common.functions, function);
    frame.function = FunctionId{static_cast<std::uint32_t>(known - common.functions.begin())};
    if (known == common.functions.end()) common.functions.Add(function);
  }
  return common.frames.has(id) && common.frames[id] == frame ? id : common.frames.Add(frame);
}

void AddMetricStacks(const View& view, StackTree& tree, Profile& common) {
  const Stacks& stacks = view.profile->stacks();
  Table<FrameId, FrameId> frames;
  for (const FrameId id : view.profile->frames.ids())
    frames.Add(CommonFrame(*view.profile, id, common));
  Table<StackId, StackId> moved(stacks.nodes.size());
  for (const StackId id : stacks.nodes.ids()) {
    const StackNode& node = stacks.nodes[id];
    if (id != kRootStack) moved[id] = tree.Add(moved[node.parent], frames[node.frame]);
  }
  for (Sample sample : stacks.samples) {
    sample.stack = moved[sample.stack];
    if (sample.metric == view.metric) common.stacks().samples.push_back(sample);
  }
  for (Moment moment : stacks.timeline) {
    moment.sample.stack = moved[moment.sample.stack];
    if (moment.sample.metric == view.metric) common.stacks().timeline.push_back(moment);
  }
}

}  // namespace

std::vector<View> WithCommonStacks(std::span<const View> metrics) {
  std::vector<View> views{StacksOf(metrics[0])};
  if (metrics.size() == 1) return views;
  if (views[0].profile == metrics[0].profile) return {metrics.begin(), metrics.end()};

  const auto common = std::make_shared<Profile>(*views[0].profile);
  common->body = Stacks{};
  StackTree tree;
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    if (i > 0) views.push_back(StacksOf(metrics[i]));
    AddMetricStacks(views[i], tree, *common);
    views[i].profile = common;
  }
  common->stacks().nodes = std::move(tree).TakeNodes();
  return views;
}

}  // namespace fg
