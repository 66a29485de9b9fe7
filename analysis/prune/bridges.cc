#include "analysis/prune/bridges.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/estimates/cost_flow.h"
#include "analysis/filters/flow.h"
#include "analysis/prune/prune.h"
#include "model/stack_tree.h"

namespace fg {
namespace {

using Node = CostFlow::Node;

constexpr Node kPruned = UINT32_MAX;

/// The stacks without their pruned frames. A "frame" here is a node of the graph, times two, plus
/// one if frames were taken out before it.
struct ShortStacks {
  StackTree tree;
  Table<StackId, std::int64_t> costs;  ///< Inclusive.
  Table<StackId, bool> sampled;

  Node NodeAt(StackId id) const { return Index(tree.nodes()[id].frame) / 2; }
  bool FollowsGap(StackId id) const { return Index(tree.nodes()[id].frame) % 2 != 0; }
};

ShortStacks Shorten(const Profile& profile, MetricId metric, const Table<FrameId, Node>& nodes) {
  const Stacks& stacks = profile.stacks();
  ShortStacks shorter;
  Table<StackId, StackId> to(stacks.nodes.size());
  for (const StackId id : stacks.nodes.ids()) {
    if (id == kRootStack) continue;
    const auto [parent, frame] = stacks.nodes[id];
    to[id] = to[parent];
    if (nodes[frame] == kPruned) continue;
    const bool gap = to[parent] != kRootStack && nodes[stacks.nodes[parent].frame] == kPruned;
    to[id] = shorter.tree.Add(to[parent], FrameId{nodes[frame] * 2 + (gap ? 1 : 0)});
  }
  const Table<StackId, StackNode>& tree = shorter.tree.nodes();
  shorter.costs.resize(tree.size());
  shorter.sampled.resize(tree.size());
  for (const Sample& sample : stacks.samples) {
    if (sample.metric != metric) continue;
    shorter.costs[to[sample.stack]] += sample.value;
    shorter.sampled[to[sample.stack]] = true;
  }
  for (auto i = static_cast<std::uint32_t>(tree.size()); i-- > 1;) {
    const StackId id{i};
    shorter.costs[tree[id].parent] += shorter.costs[id];
    if (shorter.sampled[id]) shorter.sampled[tree[id].parent] = true;
  }
  return shorter;
}

std::vector<CallGraph::Call> BridgesInStacks(const Profile& profile, MetricId metric,
                                             const CallGraph& graph,
                                             const std::vector<bool>& kept) {
  Table<FunctionId, Node> of_function(profile.functions.size(), kPruned);
  for (Node node = 0; node < kept.size(); ++node) {
    if (kept[node]) of_function[graph.nodes[node].function] = node;
  }
  Table<FrameId, Node> of_frame;
  for (const Frame& frame : profile.frames) of_frame.Add(of_function[frame.function]);
  const ShortStacks stacks = Shorten(profile, metric, of_frame);

  // Like any call, a bridge counts once a stack.
  struct Tally {
    std::int64_t cost = 0;
    std::uint32_t open = 0;
  };
  absl::flat_hash_map<std::pair<Node, Node>, Tally> tallies;
  const auto tally_at = [&](StackId id) -> Tally* {
    if (!stacks.FollowsGap(id) || !stacks.sampled[id]) return nullptr;
    return &tallies[{stacks.NodeAt(stacks.tree.nodes()[id].parent), stacks.NodeAt(id)}];
  };
  const auto enter = [&](StackId id) {
    Tally* tally = tally_at(id);
    if (tally != nullptr && tally->open++ == 0) tally->cost += stacks.costs[id];
  };
  const auto leave = [&](StackId id) {
    if (Tally* tally = tally_at(id)) --tally->open;
  };
  StackChildren(stacks.tree.nodes()).Walk(enter, leave);

  std::vector<CallGraph::Call> bridges;
  bridges.reserve(tallies.size());
  for (const auto& [ends, tally] : tallies) {
    bridges.push_back({.caller = ends.first, .callee = ends.second, .cost = tally.cost});
  }
  return bridges;
}

/// Follows cost through the pruned nodes of a graph, callees first.
class BridgeEstimator {
 public:
  BridgeEstimator(const CallGraph& graph, const std::vector<bool>& kept)
      : graph_(graph), kept_(kept), arrivals_(kept.size()), sums_(kept.size(), -1) {
    for (const CallGraph::Node& node : graph.nodes) {
      flow_.self.push_back(std::max<std::int64_t>(node.self, 0));
    }
    flow_.arcs.reserve(graph.calls.size());
    for (const CallGraph::Call& call : graph.calls) {
      if (call.caller == call.callee) continue;
      flow_.arcs.push_back(
          {.caller = call.caller, .callee = call.callee, .cost = WeightOf(graph, call)});
    }
  }

  std::vector<CallGraph::Call> Run() && {
    const std::vector<Node> order = CancelLoopsAmong(flow_, PrunedCallersOfKept());
    const std::vector<std::int64_t> outflows = Outflows(flow_);
    const ArcIndex calls = ArcIndex::ByCaller(flow_);
    for (const Node node : order) {
      arrivals_[node] = Gather(calls[node], true);
      for (Arrival& arrival : arrivals_[node]) {
        arrival.amount /= static_cast<double>(std::max<std::int64_t>(outflows[node], 1));
      }
      KeepLargest(arrivals_[node]);
    }
    std::vector<CallGraph::Call> bridges;
    for (Node node = 0; node < kept_.size(); ++node) {
      if (!kept_[node]) continue;
      for (const auto [callee, amount] : Gather(calls[node], false)) {
        const std::int64_t most =
            std::min(graph_.nodes[node].inclusive, graph_.nodes[callee].inclusive);
        const std::int64_t cost = amount < static_cast<double>(most) ? std::llround(amount) : most;
        bridges.push_back({.caller = node, .callee = callee, .cost = cost});
      }
    }
    return bridges;
  }

 private:
  // Bounds the work. What a pruned function passes to any further ones is a small part of little.
  static constexpr std::size_t kMostArrivals = 24;

  struct Arrival {
    Node node;      ///< The first kept one on the way down.
    double amount;  ///< In `arrivals_`, a share of the pruned node's cost.
  };

  std::vector<bool> PrunedCallersOfKept() const {
    const ArcIndex callers = ArcIndex::ByCallee(flow_);
    std::vector<bool> found(kept_.size());
    std::vector<Node> pending;
    for (Node node = 0; node < kept_.size(); ++node) {
      if (kept_[node]) pending.push_back(node);
    }
    while (!pending.empty()) {
      const Node node = pending.back();
      pending.pop_back();
      for (const std::uint32_t arc : callers[node]) {
        const Node caller = flow_.arcs[arc].caller;
        if (kept_[caller] || found[caller]) continue;
        found[caller] = true;
        pending.push_back(caller);
      }
    }
    return found;
  }

  /// The cost that reaches each kept node along `arcs`.
  std::vector<Arrival> Gather(std::span<const std::uint32_t> arcs, bool with_direct_calls) {
    std::vector<Arrival> gathered;
    const auto add = [&](Node node, double amount) {
      if (sums_[node] < 0) gathered.push_back({node, sums_[node] = 0});
      sums_[node] += amount;
    };
    for (const std::uint32_t index : arcs) {
      const CostFlow::Arc& arc = flow_.arcs[index];
      const auto cost = static_cast<double>(arc.cost);
      if (kept_[arc.callee] && with_direct_calls) add(arc.callee, cost);
      for (const Arrival& arrival : arrivals_[arc.callee]) add(arrival.node, cost * arrival.amount);
    }
    for (Arrival& arrival : gathered) arrival.amount = std::exchange(sums_[arrival.node], -1);
    return gathered;
  }

  static void KeepLargest(std::vector<Arrival>& arrivals) {
    if (arrivals.size() <= kMostArrivals) return;
    std::ranges::nth_element(arrivals, arrivals.begin() + kMostArrivals, {},
                             [](const Arrival& a) { return std::pair(-a.amount, a.node); });
    arrivals.resize(kMostArrivals);
  }

  const CallGraph& graph_;
  const std::vector<bool>& kept_;
  CostFlow flow_;
  std::vector<std::vector<Arrival>> arrivals_;
  std::vector<double> sums_;  // Gather's, by node; negative where it has none.
};

}  // namespace

std::vector<CallGraph::Call> FindBridges(const Profile& profile, MetricId metric,
                                         const CallGraph& graph, const std::vector<bool>& kept) {
  if (std::find(kept.begin(), kept.end(), false) == kept.end()) return {};
  std::vector<CallGraph::Call> bridges = profile.has_stacks()
                                             ? BridgesInStacks(profile, metric, graph, kept)
                                             : BridgeEstimator(graph, kept).Run();
  std::erase_if(bridges, [](const CallGraph::Call& call) { return call.caller == call.callee; });
  for (CallGraph::Call& call : bridges) call.bridged = true;
  return bridges;
}

}  // namespace fg
