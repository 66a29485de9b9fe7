#include "analysis/prune/bridges.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "analysis/estimates/cost_flow.h"
#include "analysis/filters/flow.h"
#include "analysis/prune/prune.h"
#include "analysis/subtrees.h"
#include "base/parallel.h"

namespace fg {
namespace {

using Node = CostFlow::Node;

std::vector<CallGraph::Call> BridgesInStacks(const Profile& profile, MetricId metric,
                                             const CallGraph& graph,
                                             const std::vector<bool>& kept) {
  if (graph.known_bridges && graph.known_bridges->kept == kept) return graph.known_bridges->calls;
  Table<FunctionId, Node> of_function(profile.functions.size(), Subtrees::kLeftOut);
  for (Node node = 0; node < kept.size(); ++node) {
    if (kept[node]) of_function[graph.nodes[node].function] = node;
  }
  Table<FrameId, Node> of_frame;
  for (const Frame& frame : profile.frames) of_frame.Add(of_function[frame.function]);
  std::vector<CallGraph::Call> calls =
      Subtrees(profile.stacks().nodes, profile.stacks().samples, metric)
          .Calls(of_frame, kept.size());
  std::erase_if(calls, [](const CallGraph::Call& call) { return !call.bridged; });
  return calls;
}

/// Follows cost through the pruned nodes of a graph, callees first.
class BridgeEstimator {
 public:
  BridgeEstimator(const CallGraph& graph, const std::vector<bool>& kept)
      : graph_(graph), kept_(kept), runs_(kept.size()), sums_(kept.size(), -1) {
    for (const CallGraph::Node& node : graph.nodes) {
      flow_.self.push_back(std::max<std::int64_t>(node.self, 0));
    }
    flow_.arcs.reserve(graph.calls.size());
    for (const CallGraph::Call& call : graph.calls) {
      if (call.caller == call.callee) continue;
      CostFlow::Arc& arc = flow_.arcs.emplace_back();
      arc.caller = call.caller;
      arc.callee = call.callee;
      arc.cost = WeightOf(graph, call);
    }
  }

  std::vector<CallGraph::Call> Run() && {
    std::vector<Node> order;
    std::optional<ArcIndex> calls;  // Which reads no cost.
    SideBySide(
        flow_.arcs.size() >= kCallsWorthAThread,
        [&] { order = CancelLoopsAmong(flow_, PrunedCallersOfKept()); },
        [&] { calls = ArcIndex::ByCaller(flow_); });
    const std::vector<std::int64_t> outflows = Outflows(flow_);
    for (const Node node : order) {
      Gather((*calls)[node], true);
      for (Arrival& arrival : gathered_) {
        arrival.amount /= static_cast<double>(std::max<std::int64_t>(outflows[node], 1));
      }
      KeepLargest(gathered_);
      runs_[node] = {arrivals_.size(), gathered_.size()};
      arrivals_.insert(arrivals_.end(), gathered_.begin(), gathered_.end());
    }
    std::vector<CallGraph::Call> bridges;
    for (Node node = 0; node < kept_.size(); ++node) {
      if (!kept_[node]) continue;
      Gather((*calls)[node], false);
      std::ranges::sort(gathered_, {}, &Arrival::node);
      for (const auto [callee, amount] : gathered_) {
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

  /// Sets `gathered_` to the cost that reaches each kept node along `arcs`.
  void Gather(std::span<const std::uint32_t> arcs, bool with_direct_calls) {
    gathered_.clear();
    const auto add = [&](Node node, double amount) {
      if (sums_[node] < 0) {
        gathered_.emplace_back().node = node;
        sums_[node] = 0;
      }
      sums_[node] += amount;
    };
    for (const std::uint32_t index : arcs) {
      const CostFlow::Arc& arc = flow_.arcs[index];
      const auto cost = static_cast<double>(arc.cost);
      if (kept_[arc.callee] && with_direct_calls) add(arc.callee, cost);
      const auto [first, size] = runs_[arc.callee];
      for (const Arrival& arrival : std::span(arrivals_).subspan(first, size)) {
        add(arrival.node, cost * arrival.amount);
      }
    }
    for (Arrival& arrival : gathered_) arrival.amount = std::exchange(sums_[arrival.node], -1);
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
  std::vector<Arrival> arrivals_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> runs_;  // Of each node: the start and size.
  std::vector<Arrival> gathered_;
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
