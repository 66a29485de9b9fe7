#include "emitters/flame/state_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/filters/stacks.h"
#include "emitters/flame/grow_tree.h"

namespace fg {
namespace {

std::string_view LabelValue(const Thread& thread, std::string_view key) {
  const auto label = std::ranges::find(
      thread.labels, key, [](const auto& row) -> std::string_view { return row.first; });
  return label == thread.labels.end() ? std::string_view() : label->second;
}

std::optional<ThreadState> StateOfRow(const Thread& thread) {
  const auto* name = std::ranges::find(kStateNames, LabelValue(thread, kStateLabel));
  if (name == kStateNames.end()) return std::nullopt;
  return static_cast<ThreadState>(name - kStateNames.begin());
}

using Reasons = decltype(StateStacks::reasons);

Reasons AddReasonFrames(Profile& profile) {
  Reasons reasons;
  std::map<std::string, FrameId> frames;
  Table<ThreadId, std::optional<FrameId>> of_thread;
  for (const Thread& thread : profile.threads) {
    const ThreadState state = StateOfRow(thread).value_or(ThreadState::kRunning);
    if (state == ThreadState::kRunning) {
      of_thread.Add(std::nullopt);
      continue;
    }
    const std::string_view what = LabelValue(thread, kWaitedForLabel);
    const std::string name = fmt::format(
        "[{}{}{}{}]", LabelValue(thread, kIdleLabel).empty() ? "" : "idle: ", StateName(state),
        what.empty() ? "" : ": ", what);
    if (reasons.emplace(name, state).second) {
      frames[name] = profile.frames.Add({profile.functions.Add({.name = name, .verbatim = true})});
    }
    of_thread.Add(frames[name]);
  }
  StackTree tree(std::move(profile.stacks().nodes));
  ChangeSamples(profile.stacks(), [&](Sample& sample) {
    if (const auto frame = of_thread[sample.thread]) sample.stack = tree.Add(sample.stack, *frame);
  });
  profile.stacks().nodes = std::move(tree).TakeNodes();
  return reasons;
}

/// A state that has most of a frame's time, if any has, found as in Boyer and Moore's vote.
struct Lead {
  ThreadState state{};
  std::int64_t margin = 0;

  void Add(Lead other) {
    if (other.state != state && other.margin > margin) std::swap(*this, other);
    margin += other.state == state ? other.margin : -other.margin;
  }
};

}  // namespace

void GiveStates(const StateStacks& stacks, FlameTree& tree) {
  constexpr double kClearMargin = 0.5;
  const Reasons& reasons = stacks.reasons;
  std::vector<ThreadState> of_name;
  of_name.reserve(tree.names.size());
  for (const FlameName& name : tree.names) {
    const auto reason = reasons.find(name.text);
    of_name.push_back(reason != reasons.end() ? reason->second : ThreadState::kRunning);
  }
  // In a reversed graph the reason comes first, and holds for all that follows.
  std::vector<Lead> leads(tree.nodes.size());
  for (std::size_t i = 1; i < leads.size(); ++i) {
    const FlameTree::Node& node = tree.nodes[i];
    leads[i] = {std::max(of_name[node.name], leads[node.parent].state), node.self};
  }
  std::map<std::pair<std::uint32_t, std::optional<ThreadState>>, std::uint32_t> variants;
  for (std::size_t i = leads.size() - 1; i > 0; --i) {
    FlameTree::Node& node = tree.nodes[i];
    leads[node.parent].Add(leads[i]);
    const bool is_clear =
        static_cast<double>(leads[i].margin) >= kClearMargin * static_cast<double>(node.total);
    const auto state = is_clear ? std::optional(leads[i].state) : std::nullopt;
    const auto [variant, added] = variants.try_emplace({node.name, state}, tree.names.size());
    if (added) {
      FlameName name = tree.names[node.name];
      name.has_states = true;
      name.state = state;
      tree.names.push_back(std::move(name));
    }
    node.name = variant->second;
  }
}

std::optional<StateStacks> StateStacksOf(const View& view) {
  const Profile& whole = *view.profile;
  const auto has_state = [](const Thread& thread) { return StateOfRow(thread).has_value(); };
  if (!whole.has_stacks() || std::ranges::none_of(whole.threads, has_state)) return std::nullopt;
  const auto sample = std::ranges::find(whole.stacks().samples, view.metric, &Sample::metric);
  if (sample == whole.stacks().samples.end() || !has_state(whole.threads[sample->thread])) {
    return std::nullopt;
  }

  StateStacks stacks{StacksOf(view), {}};
  Profile profile = *stacks.view.profile;
  stacks.reasons = AddReasonFrames(profile);
  stacks.view.profile = std::make_shared<const Profile>(std::move(profile));
  stacks.view.thresholds = {};
  stacks.view.node_count.reset();
  return stacks;
}

std::optional<FlameTree> MakeStateFlameTree(const View& view, const FlameOptions& options) {
  const std::optional<StateStacks> stacks =
      options.palette.empty() ? StateStacksOf(view) : std::nullopt;
  if (!stacks) return std::nullopt;
  FlameTree tree = MakeFlameTree(stacks->view, options);
  tree.caption.front() = FlameCaption(StacksOf(view), options);
  GiveStates(*stacks, tree);
  return tree;
}

}  // namespace fg
