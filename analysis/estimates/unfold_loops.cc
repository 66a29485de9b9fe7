#include "analysis/estimates/unfold_loops.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include "base/apportion.h"
#include "model/stack_tree.h"

namespace fg {
namespace {

using Node = CostFlow::Node;

/// The shortest loop from a member back to it by calls that cost at least `least`, if there is one.
/// Its "frames" are nodes of the whole flow, and the last is the member's.
std::vector<FrameId> ShortestLoop(const StatedCycle& cycle, Node start, std::int64_t least) {
  constexpr Node kUnreached = UINT32_MAX;
  const ArcIndex calls = ArcIndex::ByCaller(cycle.costs);
  std::vector<Node> callers(cycle.size(), kUnreached);
  std::vector<Node> queue = {start};
  for (std::size_t next = 0; next < queue.size() && callers[start] == kUnreached; ++next) {
    for (const std::uint32_t i : calls[queue[next]]) {
      const CostFlow::Arc& arc = cycle.costs.arcs[i];
      if (arc.cost < least || callers[arc.callee] != kUnreached) continue;
      callers[arc.callee] = arc.caller;
      queue.push_back(arc.callee);
    }
  }
  std::vector<FrameId> loop;
  if (callers[start] == kUnreached) return loop;
  for (Node member = start; loop.empty() || member != start; member = callers[member]) {
    loop.push_back(FrameId{cycle.nodes[member]});
  }
  std::ranges::reverse(loop);
  return loop;
}

class LoopRestorer {
 public:
  explicit LoopRestorer(CostFlow flow) : missing_(flow.self.size()), per_call_(flow.self.size()) {
    const auto extend = [this](std::uint32_t stack, Node node) {
      return Index(tree_.Add(StackId{stack}, FrameId{node}));
    };
    const auto charge = [this](std::uint32_t stack, std::int64_t cost) {
      stacks_.push_back({StackId{stack}, cost});
      total_ = ClampCost(WideCost{total_} + cost);
    };
    UnfoldFlow(std::move(flow), {Index(kRootStack), extend, charge});
    for (const Stack& stack : stacks_) {
      for (const FrameId frame : FramesIn(stack)) missing_[Index(frame)] -= stack.cost;
    }
  }

  void Restore(const std::vector<StatedCycle>& cycles) {
    struct Member {
      const StatedCycle* cycle;
      Node index;
      std::int64_t cost;
    };
    std::vector<Member> members;
    const auto is_short = [this](Node node) { return missing_[node] * kLeastShare > total_; };
    for (const StatedCycle& cycle : cycles) {
      for (Node i = 0; i < cycle.size(); ++i) {
        missing_[cycle.nodes[i]] += cycle.costs.self[i];
        per_call_[cycle.nodes[i]] = cycle.costs.self[i] / std::max<std::int64_t>(cycle.calls[i], 1);
        if (is_short(cycle.nodes[i])) members.push_back({&cycle, i, cycle.costs.self[i]});
      }
    }
    std::ranges::stable_sort(members, std::greater(), &Member::cost);
    members.resize(std::min(members.size(), kMostMembers));
    for (const Member& member : members) {
      const Node node = member.cycle->nodes[member.index];
      if (!is_short(node)) continue;
      const std::int64_t least = ClampCost(missing_[node] / 2 + 1);
      const std::vector<FrameId> loop = ShortestLoop(*member.cycle, member.index, least);
      if (!loop.empty()) SendRound(loop);
    }
  }

  void Report(const StackReceiver& receiver) {
    for (const Stack& stack : stacks_) {
      std::uint32_t id = receiver.empty_stack;
      for (const FrameId frame : FramesIn(stack)) id = receiver.extend(id, Index(frame));
      receiver.charge(id, stack.cost);
    }
  }

 private:
  static constexpr std::int64_t kLeastShare = 200;  // Of the total, that is worth a loop.
  static constexpr std::int64_t kFinestShare = 10'000;
  static constexpr std::size_t kMostMembers = 64;

  struct Stack {
    StackId id;
    std::int64_t cost;
  };

  /// Holds until the next call.
  std::span<const FrameId> FramesIn(const Stack& stack) {
    FramesOf(tree_.nodes(), stack.id, frames_);
    return frames_;
  }

  /// Makes up what the last member of `loop` is missing, evenly from the stacks that touch the
  /// loop.
  void SendRound(const std::vector<FrameId>& loop) {
    std::vector<bool> on_loop(missing_.size());
    for (const FrameId frame : loop) on_loop[Index(frame)] = true;
    const auto touches = [&](FrameId frame) -> bool { return on_loop[Index(frame)]; };
    // The loop goes under the members that take longer a call, and above the others.
    const auto is_outer = [&](FrameId frame) {
      return !touches(frame) && per_call_[Index(frame)] > per_call_[Index(loop.back())];
    };
    std::vector<std::size_t> lacking;
    WideCost lacking_cost = 0;
    for (std::size_t i = 0; i < stacks_.size(); ++i) {
      const auto frames = FramesIn(stacks_[i]);
      if (std::ranges::count(frames, loop.back()) > 0 || std::ranges::none_of(frames, touches)) {
        continue;
      }
      lacking.push_back(i);
      lacking_cost += stacks_[i].cost;
    }
    const WideCost wanted = std::min(missing_[Index(loop.back())], lacking_cost);
    if (wanted * 2 <= lacking_cost) return;

    const std::int64_t grain = total_ / kFinestShare;
    WideCost seen = 0;
    WideCost sent = 0;
    for (const std::size_t i : lacking) {
      const std::int64_t cost = stacks_[i].cost;
      const auto frames = FramesIn(stacks_[i]);
      std::vector<FrameId> gained = loop;
      std::erase_if(gained, [&](FrameId frame) { return std::ranges::count(frames, frame) > 0; });
      seen += cost;
      std::int64_t share = std::min(ClampCost(seen * wanted / lacking_cost - sent), cost);
      for (const FrameId frame : gained) share = std::min(share, ClampCost(missing_[Index(frame)]));
      if (std::min(share, cost - share) < grain) share = share > cost / 2 ? cost : 0;
      if (share == 0) continue;
      sent += share;
      for (const FrameId frame : gained) missing_[Index(frame)] -= share;
      const auto last = std::find_if(frames.rbegin(), frames.rend(), touches);
      const auto outer = std::find_if(last, frames.rend(), is_outer);
      const auto joint = std::find_if(outer.base(), frames.end(), touches) + 1;
      const StackId longer = WithLoop({frames.begin(), joint}, loop, {joint, frames.end()});
      if (share < cost) stacks_.push_back({stacks_[i].id, cost - share});
      stacks_[i] = {longer, share};
    }
  }

  /// The stack that goes round `loop` from the last of the `outer` frames.
  StackId WithLoop(std::span<const FrameId> outer, std::span<const FrameId> loop,
                   std::span<const FrameId> inner) {
    const auto turn =
        static_cast<std::size_t>(std::ranges::find(loop, outer.back()) - loop.begin());
    StackId id = kRootStack;
    for (const auto part : {outer, loop.subspan(turn + 1), loop.first(turn + 1), inner}) {
      for (const FrameId frame : part) id = tree_.Add(id, frame);
    }
    return id;
  }

  StackTree tree_;  // Its "frames" are nodes.
  std::vector<Stack> stacks_;
  std::vector<WideCost> missing_;  // By node: its stated cost, less that of its stacks.
  std::vector<std::int64_t> per_call_;
  std::int64_t total_ = 0;
  std::vector<FrameId> frames_;
};

}  // namespace

void UnfoldWithLoops(CostFlow flow, const std::vector<StatedCycle>& cycles,
                     const StackReceiver& receiver) {
  if (cycles.empty()) return UnfoldFlow(std::move(flow), receiver);
  LoopRestorer restorer(std::move(flow));
  restorer.Restore(cycles);
  restorer.Report(receiver);
}

}  // namespace fg
