#include "analysis/filters/stacks.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "model/names/code_kind.h"
#include "model/sample_tally.h"

namespace fg {
namespace {

using StackMap = Table<StackId, StackId>;

/// Calls `visit` with every node but the root, callers first.
template <typename Visit>
void ForEachNode(const Stacks& stacks, Visit visit) {
  for (const StackId id : stacks.nodes.ids()) {
    if (id != kRootStack) visit(id, stacks.nodes[id]);
  }
}

void MoveSamples(Stacks& stacks, const StackMap& to) {
  ChangeSamples(stacks, [&](Sample& sample) { sample.stack = to[sample.stack]; });
}

/// Each stack up to its innermost frame of one of `functions`; the root if it has none.
StackMap InnermostMatches(const Profile& profile, const FunctionSet& functions) {
  StackMap matches(profile.stacks().nodes.size());
  ForEachNode(profile.stacks(), [&](StackId id, const StackNode& node) {
    matches[id] = functions[profile.frames[node.frame].function] ? id : matches[node.parent];
  });
  return matches;
}

void ReplaceTree(Profile& profile, StackTree tree, const StackMap& to,
                 std::string_view placeholder) {
  std::optional<StackId> nowhere;
  ChangeSamples(profile.stacks(), [&](Sample& sample) {
    sample.stack = to[sample.stack];
    if (sample.stack != kRootStack) return;
    if (!nowhere) nowhere = tree.Add(kRootStack, PlaceholderFrame(profile, placeholder));
    sample.stack = *nowhere;
  });
  profile.stacks().nodes = std::move(tree).TakeNodes();
}

/// Keeps the frames of the nodes that pass `keep`.
template <typename Keep>
void KeepNodes(Profile& profile, std::string_view placeholder, Keep keep) {
  const auto step = [&](StackId old, StackId parent, StackTree& tree) {
    return keep(old) ? tree.Add(parent, profile.stacks().nodes[old].frame) : parent;
  };
  RewriteStacks(profile, step, placeholder);
}

/// The folded stack of the node that a walk has reached. Entering a function that is on it already
/// goes back to that frame; leaving undoes it, both in constant time.
class FoldedPath {
 public:
  explicit FoldedPath(std::size_t functions) : position_(functions) {}

  StackId Enter(FunctionId function, FrameId frame, StackTree& tree) {
    const std::size_t known = position_[function];
    const bool is_open = known < size_ && slots_[known].function == function;
    const std::size_t at = is_open ? known : size_;
    if (at == slots_.size()) slots_.emplace_back();
    undo_.push_back({function, known, size_, slots_[at]});
    slots_[at] = {function, tree.Add(at == 0 ? kRootStack : slots_[at - 1].stack, frame)};
    position_[function] = at;
    size_ = at + 1;
    return slots_[at].stack;
  }

  void Leave() {
    const Undo& undo = undo_.back();
    slots_[size_ - 1] = undo.slot;
    position_[undo.function] = undo.position;
    size_ = undo.size;
    undo_.pop_back();
  }

 private:
  struct Slot {
    FunctionId function{};
    StackId stack{};
  };

  struct Undo {
    FunctionId function;
    std::size_t position;
    std::size_t size;
    Slot slot;
  };

  std::vector<Slot> slots_;  // Only the first `size_` count.
  std::size_t size_ = 0;
  Table<FunctionId, std::size_t> position_;
  std::vector<Undo> undo_;
};

void FoldAllRecursion(Profile& profile) {
  const Stacks& stacks = profile.stacks();
  StackTree tree;
  StackMap to(stacks.nodes.size());
  FoldedPath path(profile.functions.size());
  const auto enter = [&](StackId id) {
    to[id] = path.Enter(profile.LeafFunction(id), stacks.nodes[id].frame, tree);
  };
  StackChildren(stacks.nodes).Walk(enter, [&](StackId) { path.Leave(); });
  ReplaceTree(profile, std::move(tree), to, {});
}

}  // namespace

FrameId PlaceholderFrame(Profile& profile, std::string_view name) {
  const Function function{.name = std::string(name), .verbatim = true};
  for (const FrameId id : profile.frames.ids()) {
    if (profile.functions[profile.frames[id].function] == function) return id;
  }
  return profile.frames.Add({.function = profile.functions.Add(function)});
}

void KeepSamples(Stacks& stacks, const std::function<bool(const Sample&)>& keep) {
  std::erase_if(stacks.samples, [&](const Sample& sample) { return !keep(sample); });
  std::erase_if(stacks.timeline, [&](const Moment& moment) { return !keep(moment.sample); });
}

void ChangeSamples(Stacks& stacks, const std::function<void(Sample&)>& change) {
  for (Sample& sample : stacks.samples) change(sample);
  SampleTally tally;
  tally.Reserve(stacks.nodes.size(), stacks.samples.size());
  tally.AddAll(stacks.samples);
  stacks.samples = std::move(tally.Sums());
  for (Moment& moment : stacks.timeline) change(moment.sample);
}

void RewriteStacks(Profile& profile, const StackStep& step, std::string_view placeholder) {
  StackTree tree;
  StackMap to(profile.stacks().nodes.size());
  ForEachNode(profile.stacks(),
              [&](StackId id, const StackNode& node) { to[id] = step(id, to[node.parent], tree); });
  ReplaceTree(profile, std::move(tree), to, placeholder);
}

void DropUnusedStacks(Stacks& stacks) {
  Table<StackId, std::uint8_t> used(stacks.nodes.size());
  used[kRootStack] = 1;
  for (const Sample& sample : stacks.samples) used[sample.stack] = 1;
  for (const Moment& moment : stacks.timeline) used[moment.sample.stack] = 1;
  for (auto i = static_cast<std::uint32_t>(used.size() - 1); i > 0; --i) {
    if (used[StackId{i}] != 0) used[stacks.nodes[StackId{i}].parent] = 1;
  }
  if (std::ranges::find(used, 0) == used.end()) return;

  Table<StackId, StackNode> nodes(1);
  StackMap to(stacks.nodes.size());
  ForEachNode(stacks, [&](StackId id, const StackNode& node) {
    if (used[id] != 0) to[id] = nodes.Add({to[node.parent], node.frame});
  });
  for (Sample& sample : stacks.samples) sample.stack = to[sample.stack];
  for (Moment& moment : stacks.timeline) moment.sample.stack = to[moment.sample.stack];
  stacks.nodes = std::move(nodes);
}

void SelectStacks(Profile& profile, const FunctionSet& functions, bool wanted) {
  const StackMap matches = InnermostMatches(profile, functions);
  KeepSamples(profile.stacks(), [&](const Sample& sample) {
    return (matches[sample.stack] != kRootStack) == wanted;
  });
}

void RerootStacks(Profile& profile, const FunctionSet& roots) {
  SelectStacks(profile, roots, true);
  const StackMap matches = InnermostMatches(profile, roots);
  KeepNodes(profile, {}, [&](StackId id) { return matches[id] != kRootStack; });
  ChangeSamples(profile.stacks(), [](Sample& sample) { sample.cut = false; });
  profile.info.thread_roots = false;
}

void CutStacksBelow(Profile& profile, const FunctionSet& leaves) {
  StackMap to = InnermostMatches(profile, leaves);
  for (const StackId id : to.ids()) {
    if (to[id] == kRootStack) to[id] = id;
  }
  MoveSamples(profile.stacks(), to);
}

void KeepOuterFrames(Stacks& stacks, std::uint32_t depth) {
  Table<StackId, std::uint32_t> frames(stacks.nodes.size());
  StackMap to(stacks.nodes.size());
  ForEachNode(stacks, [&](StackId id, const StackNode& node) {
    frames[id] = frames[node.parent] + 1;
    to[id] = frames[node.parent] <= depth ? id : to[node.parent];
  });
  MoveSamples(stacks, to);
}

void KeepInnerFrames(Stacks& stacks, std::uint32_t depth) {
  StackTree tree;
  StackMap to(stacks.nodes.size());
  std::vector<FrameId> frames;
  ChangeSamples(stacks, [&](Sample& sample) {
    StackId& inner = to[sample.stack];
    if (inner == kRootStack) {
      frames.clear();
      for (StackId id = sample.stack; id != kRootStack && frames.size() <= depth;
           id = stacks.nodes[id].parent) {
        frames.push_back(stacks.nodes[id].frame);
      }
      std::ranges::reverse(frames);
      inner = tree.Add(frames);
    }
    sample.stack = inner;
  });
  stacks.nodes = std::move(tree).TakeNodes();
}

void HideInStacks(Profile& profile, const FunctionSet& hidden, std::string_view placeholder) {
  KeepNodes(profile, placeholder, [&](StackId id) { return !hidden[profile.LeafFunction(id)]; });
}

void HideInlinedFrames(Profile& profile) {
  if (profile.has_stacks() && std::ranges::none_of(profile.frames, &Frame::inlined)) return;
  KeepNodes(profile, {}, [&](StackId id) {
    const StackNode& node = profile.stacks().nodes[id];
    return node.parent == kRootStack || !profile.frames[node.frame].inlined;
  });
}

void HideTailCallers(Profile& profile) {
  if (!profile.has_stacks() ||
      std::ranges::count(profile.frames, FrameMark::kTailCaller, &Frame::mark) == 0)
    return;
  KeepNodes(profile, {}, [&](StackId id) {
    const StackNode& node = profile.stacks().nodes[id];
    return node.parent == kRootStack || profile.frames[node.frame].mark != FrameMark::kTailCaller;
  });
}

Table<StackId, StackId> InnermostOwnFrames(const Profile& profile, const FunctionSet& own) {
  FunctionSet kernel(profile.functions.size());
  for (const FunctionId id : kernel.ids()) {
    kernel[id] = !own[id] && KindOfFunction(profile, id) == CodeKind::kKernel;
  }
  // Without modules, only its way in shows that a frame is the kernel's. A signal handler that has
  // a module is the user's again.
  const StackMap under_kernel = InnermostMatches(profile, kernel);
  StackMap nearest(under_kernel.size());
  ForEachNode(profile.stacks(), [&](StackId id, const StackNode& node) {
    const FunctionId function = profile.LeafFunction(id);
    const bool is_own = own[function] && (under_kernel[id] == kRootStack ||
                                          profile.functions[function].module != kNoModule);
    nearest[id] = is_own ? id : nearest[node.parent];
  });
  return nearest;
}

void KeepOwnFrames(Profile& profile, const FunctionSet& own, std::string_view placeholder) {
  const StackMap nearest = InnermostOwnFrames(profile, own);
  KeepNodes(profile, placeholder, [&](StackId id) { return nearest[id] == id; });
}

void FoldRecursion(Profile& profile, RecursionFolding folding) {
  if (folding == RecursionFolding::kAll) FoldAllRecursion(profile);
  if (folding != RecursionFolding::kDirect) return;
  RewriteStacks(profile, [&](StackId old, StackId parent, StackTree& tree) {
    const StackNode& node = profile.stacks().nodes[old];
    const bool repeats =
        node.parent != kRootStack && profile.LeafFunction(node.parent) == profile.LeafFunction(old);
    // The inner frame takes the outer one's place, because its line is where the cost lies.
    return tree.Add(repeats ? tree.nodes()[parent].parent : parent, node.frame);
  });
}

}  // namespace fg
