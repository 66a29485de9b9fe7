#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "analysis/estimates/edges_flow.h"
#include "analysis/estimates/stated_cycle.h"
#include "analysis/estimates/unfold_loops.h"
#include "analysis/filters/edges.h"
#include "analysis/filters/flow.h"
#include "analysis/filters/shape.h"
#include "base/apportion.h"
#include "model/edges_builder.h"

namespace fg {
namespace {

using Node = CostFlow::Node;

/// Copies each node once for every depth at which cost reaches it. Calls then lead only from one
/// depth to the next, so no path is too long, even through what was a cycle.
class DepthCutter {
 public:
  DepthCutter(Profile& profile, Direction direction, std::uint32_t limit)
      : profile_(profile),
        edges_(profile.edges()),
        down_(direction == Direction::kToCallees),
        limit_(limit),
        shape_(ShapeOf(edges_)),
        onward_(down_ ? ArcIndex::ByCaller(shape_) : ArcIndex::ByCallee(shape_)),
        first_depth_(edges_.nodes.size(), kAnyDepth) {}

  bool Run(const NodeSet& start) {
    CopyShape(start);
    for (const MetricId metric : edges_.costs.ids()) {
      if (!DealCosts(metric)) return false;
    }
    CopyCounts();
    Edges cut = out_.Finish(edges_.costs.size());
    for (Edges::Costs& costs : cut.costs) {
      for (std::optional<std::int64_t>& cost : costs.calls) cost = cost.value_or(0);
    }
    CopyLines(cut);
    profile_.info.estimated |= estimated_;
    profile_.body = std::move(cut);
    return true;
  }

 private:
  /// The cost that has come to each node at one depth.
  using Layer = std::map<Node, WideCost>;

  // Each depth may go over the whole graph again. Hundreds of them in a large one are too many.
  static constexpr std::int64_t kSpareSteps = 1'000'000;

  Node FarEnd(std::uint32_t arc) const {
    return down_ ? shape_.arcs[arc].callee : shape_.arcs[arc].caller;
  }

  NodeId CopyOf(Node node, std::uint32_t depth) {
    const auto [entry, added] = copies_.try_emplace({node, depth});
    if (added) {
      entry->second = out_.AddNode(edges_.nodes[NodeId{node}].function, 0,
                                   static_cast<std::uint32_t>(originals_.size()));
      originals_.Add(node);
    }
    return entry->second;
  }

  CallId CopyCall(Node near, Node far, std::uint32_t depth, std::optional<std::int64_t> count) {
    const NodeId from = CopyOf(near, depth);
    const NodeId to = near == far ? from : CopyOf(far, depth + 1);
    return down_ ? out_.AddCall(from, to, count) : out_.AddCall(to, from, count);
  }

  /// Finds the least depth of each node, where it stays even if it has no cost.
  void CopyShape(const NodeSet& start) {
    std::vector<Node> queue;
    const auto reach = [&](Node node, std::uint32_t depth) {
      if (first_depth_[node] != kAnyDepth) return;
      first_depth_[node] = depth;
      CopyOf(node, depth);
      queue.push_back(node);
    };
    for (Node node = 0; node < start.size(); ++node) {
      if (start[node]) reach(node, 0);
    }
    for (std::size_t next = 0; next < queue.size();) {
      const Node node = queue[next++];
      if (first_depth_[node] == limit_) break;
      for (const std::uint32_t arc : onward_[node]) reach(FarEnd(arc), first_depth_[node] + 1);
    }
  }

  /// A call's count goes to its first copy. A function still says how often it was called.
  void CopyCounts() {
    const auto add_outside_calls = [&](NodeId callee, std::int64_t count) {
      const std::uint32_t depth = first_depth_[Index(callee)];
      if (depth != kAnyDepth) out_.AddOutsideCalls(CopyOf(Index(callee), depth), count);
    };
    for (const NodeId id : edges_.nodes.ids())
      add_outside_calls(id, edges_.nodes[id].outside_calls);
    for (const Edges::Call& call : edges_.calls) {
      const Node near = Index(down_ ? call.caller : call.callee);
      const Node far = Index(down_ ? call.callee : call.caller);
      if (first_depth_[near] < limit_) {
        CopyCall(near, far, first_depth_[near], call.count);
      } else {
        add_outside_calls(call.callee, call.count.value_or(0));
      }
    }
  }

  /// Follows cost from the roots down to self costs, or from self costs up to the roots.
  bool DealCosts(MetricId metric) {
    metric_ = metric;
    left_ = FlowOf(edges_, metric);
    if (HasNegativeCost(left_)) return false;
    std::vector<std::int64_t> sources = RootCosts(left_);
    if (!down_) sources.swap(left_.self);

    Layer layer;
    for (Node node = 0; node < sources.size(); ++node) {
      if (sources[node] == 0) continue;
      layer[node] = sources[node];
      if (!down_) out_.AddSelfCost(CopyOf(node, 0), metric, sources[node]);
    }
    std::int64_t steps_left = kSpareSteps + std::ssize(sources) + std::ssize(left_.arcs);
    for (std::uint32_t depth = 0; depth < limit_ && !layer.empty(); ++depth) {
      for (const auto& [node, amount] : std::exchange(layer, {})) {
        steps_left -= 1 + std::ssize(onward_[node]);
        if (steps_left < 0) return false;
        DealOn(node, depth, amount, layer);
      }
    }
    if (down_) EndAt(layer);
    return true;
  }

  void DealOn(Node node, std::uint32_t depth, WideCost amount, Layer& next) {
    const auto arcs = onward_[node];
    const std::vector<std::int64_t> shares =
        DealOver(amount, left_.self[node], arcs, left_, estimated_);
    left_.self[node] -= shares[0];
    if (down_) out_.AddSelfCost(CopyOf(node, depth), metric_, shares[0]);
    for (std::size_t i = 0; i < arcs.size(); ++i) {
      const std::int64_t share = shares[i + 1];
      if (share == 0) continue;
      left_.arcs[arcs[i]].cost -= share;
      next[FarEnd(arcs[i])] += share;
      out_.AddCallCost(CopyCall(node, FarEnd(arcs[i]), depth, std::nullopt), metric_, share);
    }
  }

  /// All self cost that is left goes to the last layer, so the total is kept.
  void EndAt(const Layer& last) {
    std::vector<std::int64_t> weights;
    for (const auto& entry : last) weights.push_back(ClampCost(entry.second));
    const WideCost rest = std::accumulate(left_.self.begin(), left_.self.end(), WideCost{0});
    const std::vector<std::int64_t> shares = Apportion(ClampCost(rest), weights);
    auto share = shares.begin();
    for (const auto& entry : last) out_.AddSelfCost(CopyOf(entry.first, limit_), metric_, *share++);
  }

  void CopyLines(Edges& cut) {
    Edges& edges = profile_.edges();
    if (edges.frame_costs.empty() && edges.call_site_costs.empty()) return;
    for (const MetricId metric : edges.costs.ids()) {
      CostFlow kept = FlowOf(cut, metric);
      for (CostFlow::Arc& arc : kept.arcs) arc.caller = originals_[NodeId{arc.caller}];
      kept.self.assign(edges.nodes.size(), 0);
      for (const NodeId id : cut.nodes.ids())
        kept.self[originals_[id]] += cut.costs[metric].self[id];
      ScaleLines(profile_, metric, FlowOf(edges, metric), kept);
    }
    cut.frame_costs = std::move(edges.frame_costs);
    cut.call_site_costs = std::move(edges.call_site_costs);
  }

  Profile& profile_;
  const Edges& edges_;
  bool down_;
  std::uint32_t limit_;
  CostFlow shape_;
  ArcIndex onward_;
  std::vector<std::uint32_t> first_depth_;
  EdgesBuilder out_;
  absl::flat_hash_map<std::pair<Node, std::uint32_t>, NodeId> copies_;
  Table<NodeId, Node> originals_;
  bool estimated_ = false;

  MetricId metric_{};
  CostFlow left_;  // What has not been dealt yet. On the way up, `self` holds the roots' costs.
};

bool HasPathLongerThan(const Edges& edges, std::uint32_t depth) {
  for (const MetricId metric : edges.costs.ids()) {
    CostFlow flow = FlowOf(edges, metric);
    if (const auto cycles = FindStatedCycles(edges, metric, flow); !cycles.empty()) {
      std::uint32_t most_frames = 0;  // A stack is known here by how many it has.
      const auto extend = [](std::uint32_t frames, Node) { return frames + 1; };
      const auto charge = [&](std::uint32_t frames, std::int64_t) {
        most_frames = std::max(most_frames, frames);
      };
      UnfoldWithLoops(flow, cycles, {0, extend, charge});
      if (most_frames > std::uint64_t{depth} + 1) return true;
    }
    const std::vector<Node> order = CancelLoops(flow);
    if (LongestPath(flow, order) > depth) return true;
  }
  return false;
}

}  // namespace

bool CutEdgesAtDepth(Profile& profile, const FunctionSet& start, Direction direction,
                     std::uint32_t depth) {
  if (!HasPathLongerThan(profile.edges(), depth)) return false;
  if (DepthCutter(profile, direction, depth).Run(NodesOf(profile.edges(), start))) return true;
  Report(profile,
         {DiagnosticCode::kInexactFilter,
          "the calls are too many, or have negative costs, to cut each path at --depth; only the "
          "functions "
          "that no shorter path reaches are hidden, so deeper stacks remain"});
  return false;
}

}  // namespace fg
