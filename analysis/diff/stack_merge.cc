#include "analysis/diff/stack_merge.h"

#include "analysis/diff/stable_name.h"

namespace fg {
namespace {

class RunMerger {
 public:
  RunMerger(const Run& run, const Profile& profile, const Table<FunctionId, bool>& shown,
            StackTree& tree)
      : run_(run), profile_(profile), nodes_(profile.stacks().nodes), shown_(shown), tree_(tree) {}

  std::vector<StackId> Merge(StackMerging merging) {
    const bool reverse = merging.reverse;
    const auto& commands = merging.pools ? run_.pooled_commands : run_.shared_commands;
    if (!reverse) places_.resize(nodes_.size());
    std::vector<StackId> samples;
    samples.reserve(profile_.stacks().samples.size());
    run_.ForEachSample(profile_.stacks(), [&](const Sample& sample, Cost) {
      const FunctionId command = commands.empty() ? kNoFunction : commands[sample.thread];
      samples.push_back(reverse ? FromLeaf(sample.stack, command)
                                : FromRoot(sample.stack, command));
    });
    return samples;
  }

 private:
  /// Where a stack is in the merged tree, when it grows from `base`.
  struct Place {
    StackId base{UINT32_MAX};
    StackId node = kRootStack;
  };

  StackId Extend(StackId node, FunctionId function) {
    return function == kNoFunction ? node : tree_.Add(node, FrameId{Index(function)});
  }

  /// The shared function of a stack's last frame, or kNoFunction if the frame is left out.
  FunctionId ShownFunction(StackId stack) const {
    const FunctionId own = profile_.frames[nodes_[stack].frame].function;
    const FunctionId function = run_.shared_functions[own];
    const StackId parent = nodes_[stack].parent;
    // The outermost frame has no caller to take its cost.
    if (function == kNoFunction || parent == kRootStack) return function;
    const FunctionId caller = profile_.frames[nodes_[parent].frame].function;
    const bool is_clone = caller != own && run_.shared_functions[caller] == function &&
                          IsSplitOff(profile_.functions[own].name);
    return shown_[function] && !is_clone ? function : kNoFunction;
  }

  StackId FromLeaf(StackId stack, FunctionId command) {
    StackId node = kRootStack;
    for (; stack != kRootStack; stack = nodes_[stack].parent) {
      node = Extend(node, ShownFunction(stack));
    }
    return Extend(node, command);
  }

  /// Looks up only the frames below the last one that has its place already.
  StackId FromRoot(StackId stack, FunctionId command) {
    const StackId base = Extend(kRootStack, command);
    places_[kRootStack] = {base, base};
    for (; places_[stack].base != base; stack = nodes_[stack].parent) pending_.push_back(stack);
    StackId node = places_[stack].node;
    for (; !pending_.empty(); pending_.pop_back()) {
      node = Extend(node, ShownFunction(pending_.back()));
      places_[pending_.back()] = {base, node};
    }
    return node;
  }

  const Run& run_;
  const Profile& profile_;
  const Table<StackId, StackNode>& nodes_;
  const Table<FunctionId, bool>& shown_;
  StackTree& tree_;
  Table<StackId, Place> places_;
  std::vector<StackId> pending_;
};

}  // namespace

std::vector<StackId> MergeStacks(const Run& run, const Profile& profile,
                                 const Table<FunctionId, bool>& shown, StackMerging merging,
                                 StackTree& tree) {
  return RunMerger(run, profile, shown, tree).Merge(merging);
}

}  // namespace fg
