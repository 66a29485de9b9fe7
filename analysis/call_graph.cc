#include "analysis/call_graph.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/estimates/call_graph_of_edges.h"

namespace fg {
namespace {

constexpr std::uint32_t kNone = UINT32_MAX;

/// A stack that has samples in or below it. In depth-first order, its subtree follows it directly.
struct Visit {
  std::int64_t cost = 0;   // Of the subtree.
  std::uint32_t end = 0;   // The position after the subtree.
  std::uint32_t node = 0;  // In the graph.
  std::uint32_t caller = kNone;
};

/// A cost that is credited only by its outermost occurrence on a stack. Takes visits in order.
struct OncePerStack {
  std::int64_t cost = 0;
  std::uint32_t end = 0;

  void Add(std::uint32_t position, const Visit& visit) {
    if (position < end) return;
    cost += visit.cost;
    end = visit.end;
  }
};

/// Works in a few sweeps over arrays, since a walk of a large tree spends its time on cache misses.
class StackGraphAssembler {
 public:
  StackGraphAssembler(const Profile& profile, MetricId metric, std::span<const Sample> samples)
      : profile_(profile),
        stacks_(profile.stacks()),
        samples_(samples),
        metric_(metric),
        subtrees_(stacks_.nodes.size()),
        graph_{.estimated = profile.info.estimated} {
    if (profile.metrics[metric].sampled) graph_.samples = 0;
  }

  CallGraph Run(double least_for_calls) && {
    SumSubtrees();
    AddNodes();
    const std::vector<Visit> visits = DepthFirstOrder();
    std::vector<OncePerStack> inclusive(graph_.nodes.size());
    for (std::uint32_t i = 0; i < visits.size(); ++i) inclusive[visits[i].node].Add(i, visits[i]);
    std::vector<bool> has_calls(inclusive.size());
    for (std::size_t i = 0; i < inclusive.size(); ++i) {
      graph_.nodes[i].inclusive = inclusive[i].cost;
      has_calls[i] = std::abs(static_cast<double>(inclusive[i].cost)) >= least_for_calls;
    }
    AddCalls(visits, has_calls);
    return std::move(graph_);
  }

 private:
  struct Subtree {
    std::int64_t cost = 0;
    std::uint32_t visits = 0;         // Zero if it has no samples.
    std::uint32_t next_position = 0;  // For its next child.
  };

  void SumSubtrees() {
    for (const Sample& sample : samples_) {
      if (sample.metric != metric_) continue;
      subtrees_[sample.stack].cost += sample.value;
      subtrees_[sample.stack].visits = 1;
    }
    for (auto i = static_cast<std::uint32_t>(subtrees_.size() - 1); i > 0; --i) {
      const Subtree& subtree = subtrees_[StackId{i}];
      if (subtree.visits == 0) continue;
      Subtree& parent = subtrees_[stacks_.nodes[StackId{i}].parent];
      parent.cost += subtree.cost;
      parent.visits = std::max(parent.visits, 1U) + subtree.visits;
    }
    graph_.total = subtrees_[kRootStack].cost;
  }

  /// Adds a node, with its self cost, for each function in use.
  void AddNodes() {
    Table<FrameId, std::uint8_t> used(profile_.frames.size());
    for (const StackId id : subtrees_.ids()) {
      if (id != kRootStack && subtrees_[id].visits != 0) used[stacks_.nodes[id].frame] = 1;
    }
    Table<FunctionId, std::uint32_t> index(profile_.functions.size(), kNone);
    for (const FrameId frame : used.ids()) {
      if (used[frame] != 0) index[profile_.frames[frame].function] = 0;
    }
    graph_.nodes.reserve(std::ranges::count(index, 0U));
    for (const FunctionId function : index.ids()) {
      if (index[function] == kNone) continue;
      index[function] = graph_.nodes.size();
      graph_.nodes.push_back({.function = function, .estimated = graph_.estimated});
      if (graph_.samples) graph_.nodes.back().self_samples = 0;
    }
    for (const Frame& frame : profile_.frames) node_of_.Add(index[frame.function]);
    for (const Sample& sample : samples_) {
      if (sample.metric != metric_) continue;
      CallGraph::Node& node = graph_.nodes[NodeOf(sample.stack)];
      node.self += sample.value;
      if (!graph_.samples) continue;
      *node.self_samples += sample.count;
      *graph_.samples += sample.count;
    }
  }

  std::uint32_t NodeOf(StackId stack) const { return node_of_[stacks_.nodes[stack].frame]; }

  std::vector<Visit> DepthFirstOrder() {
    std::vector<Visit> visits(std::max(subtrees_[kRootStack].visits, 1U) - 1);
    for (const StackId id : subtrees_.ids()) {
      Subtree& subtree = subtrees_[id];
      if (id == kRootStack || subtree.visits == 0) continue;
      const StackId parent = stacks_.nodes[id].parent;
      const std::uint32_t position = subtrees_[parent].next_position;
      subtrees_[parent].next_position += subtree.visits;
      subtree.next_position = position + 1;
      visits[position] = {subtree.cost, position + subtree.visits, NodeOf(id),
                          parent == kRootStack ? kNone : NodeOf(parent)};
    }
    return visits;
  }

  void AddCalls(const std::vector<Visit>& visits, const std::vector<bool>& has_calls) {
    const auto is_wanted = [&](const Visit& visit) {
      return visit.caller != kNone && has_calls[visit.caller] && has_calls[visit.node];
    };
    std::vector<std::uint32_t> ends(graph_.nodes.size() + 1);
    for (const Visit& visit : visits) {
      if (is_wanted(visit)) ++ends[visit.caller + 1];
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    std::vector<std::uint32_t> by_caller(ends.back());
    for (std::uint32_t i = 0; i < visits.size(); ++i) {
      if (is_wanted(visits[i])) by_caller[ends[visits[i].caller]++] = i;
    }

    std::vector<OncePerStack> costs(graph_.nodes.size());  // By callee, of the caller at hand.
    std::vector<std::uint32_t> callees;
    std::uint32_t next = 0;
    for (std::uint32_t caller = 0; caller < graph_.nodes.size(); ++caller) {
      for (callees.clear(); next < ends[caller]; ++next) {
        const Visit& visit = visits[by_caller[next]];
        if (costs[visit.node].end == 0) callees.push_back(visit.node);
        costs[visit.node].Add(by_caller[next], visit);
      }
      std::ranges::sort(callees);
      for (const std::uint32_t callee : callees) {
        graph_.calls.push_back({.caller = caller, .callee = callee, .cost = costs[callee].cost});
        costs[callee] = {};
      }
    }
  }

  const Profile& profile_;
  const Stacks& stacks_;
  std::span<const Sample> samples_;
  MetricId metric_;
  Table<StackId, Subtree> subtrees_;
  Table<FrameId, std::uint32_t> node_of_;
  CallGraph graph_;
};

}  // namespace

CallGraph BuildCallGraph(const Profile& profile, MetricId metric) {
  return BuildCallGraphToPrune(profile, metric, 0);
}

CallGraph BuildCallGraphToPrune(const Profile& profile, MetricId metric, double least_inclusive) {
  if (!profile.has_stacks()) return GraphOfEdges(profile, metric);
  return StackGraphAssembler(profile, metric, profile.stacks().samples).Run(least_inclusive);
}

CallGraph BuildCallGraphOfSamples(const Profile& profile, MetricId metric,
                                  std::span<const Sample> samples) {
  return StackGraphAssembler(profile, metric, samples).Run(0);
}

}  // namespace fg
