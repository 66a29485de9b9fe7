#include "analysis/call_graph.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/estimates/call_graph_of_edges.h"
#include "analysis/subtrees.h"

namespace fg {
namespace {

constexpr std::uint32_t kNone = UINT32_MAX;

class StackGraphAssembler {
 public:
  StackGraphAssembler(const Profile& profile, MetricId metric, std::span<const Sample> samples)
      : profile_(profile),
        stacks_(profile.stacks()),
        samples_(samples),
        metric_(metric),
        subtrees_(stacks_.nodes),
        graph_{.estimated = profile.info.estimated} {
    if (profile.metrics[metric].sampled) graph_.samples = 0;
  }

  CallGraph Run(double least_for_calls) && {
    for (const Sample& sample : samples_) {
      if (sample.metric == metric_) subtrees_.Add(sample);
    }
    subtrees_.Sum();
    graph_.total = subtrees_[kRootStack].cost;
    AddNodes();
    const std::vector<std::int64_t> inclusive =
        subtrees_.InclusiveCosts(node_of_, graph_.nodes.size());
    std::vector<char> has_calls(inclusive.size());
    for (std::size_t i = 0; i < inclusive.size(); ++i) {
      graph_.nodes[i].inclusive = inclusive[i];
      has_calls[i] = std::abs(static_cast<double>(inclusive[i])) >= least_for_calls;
    }
    AddCalls(has_calls);
    return std::move(graph_);
  }

 private:
  /// Adds a node, with its self cost, for each function in use.
  void AddNodes() {
    Table<FrameId, std::uint8_t> used(profile_.frames.size());
    for (const StackId id : stacks_.nodes.ids()) {
      if (id != kRootStack && subtrees_[id].size != 0) used[stacks_.nodes[id].frame] = 1;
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

  void AddCalls(const std::vector<char>& has_calls) {
    struct Call {
      StackId stack;
      std::uint32_t caller;
    };
    std::vector<Call> wanted;
    std::vector<std::uint32_t> ends(graph_.nodes.size() + 1);
    for (const StackId stack : subtrees_.depth_first()) {
      const StackId parent = stacks_.nodes[stack].parent;
      if (has_calls[NodeOf(stack)] == 0 || parent == kRootStack) continue;
      const std::uint32_t caller = NodeOf(parent);
      if (has_calls[caller] == 0) continue;
      wanted.push_back({stack, caller});
      ++ends[caller + 1];
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    std::vector<StackId> by_caller(wanted.size());
    for (const Call& call : wanted) by_caller[ends[call.caller]++] = call.stack;

    std::vector<OncePerStack> costs(graph_.nodes.size());  // By callee, of the caller at hand.
    std::vector<std::uint32_t> callees;
    std::uint32_t next = 0;
    for (std::uint32_t caller = 0; caller < graph_.nodes.size(); ++caller) {
      for (callees.clear(); next < ends[caller]; ++next) {
        const std::uint32_t callee = NodeOf(by_caller[next]);
        if (costs[callee].end == 0) callees.push_back(callee);
        costs[callee].Add(subtrees_[by_caller[next]]);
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
  Subtrees subtrees_;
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
