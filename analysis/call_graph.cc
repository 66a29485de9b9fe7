#include "analysis/call_graph.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>

#include "analysis/estimates/call_graph_of_edges.h"
#include "analysis/prune/bridges.h"
#include "analysis/subtrees.h"

namespace fg {
namespace {

CallGraph GraphOfStacks(const Profile& profile, MetricId metric, std::span<const Sample> samples,
                        double least_for_calls) {
  const Subtrees subtrees(profile.stacks().nodes, samples, metric);
  CallGraph graph{.total = subtrees.total(), .estimated = profile.info.estimated};
  if (profile.metrics[metric].sampled) graph.samples = 0;

  Table<FrameId, std::uint32_t> groups;
  groups.reserve(profile.frames.size());
  for (const Frame& frame : profile.frames) groups.Add(Index(frame.function));
  const auto inclusive = subtrees.InclusiveCosts(groups, profile.functions.size());
  std::vector<std::uint32_t> node_of(inclusive.size(), Subtrees::kLeftOut);
  graph.nodes.reserve(inclusive.size());
  for (std::uint32_t function = 0; function < inclusive.size(); ++function) {
    if (!inclusive[function]) continue;
    node_of[function] = graph.nodes.size();
    CallGraph::Node& node = graph.nodes.emplace_back();
    node.function = FunctionId{function};
    node.inclusive = *inclusive[function];
    node.estimated = graph.estimated;
    if (graph.samples) node.self_samples.emplace(0);
  }
  for (const Sample& sample : samples) {
    if (sample.metric != metric) continue;
    CallGraph::Node& node = graph.nodes[node_of[Index(profile.LeafFunction(sample.stack))]];
    node.self += sample.value;
    if (!graph.samples) continue;
    *node.self_samples += sample.count;
    *graph.samples += sample.count;
  }

  const auto has_calls = [&](std::int64_t cost) {
    return std::abs(static_cast<double>(cost)) >= least_for_calls;
  };
  for (std::uint32_t& group : groups) {
    group = has_calls(inclusive[group].value_or(0)) ? node_of[group] : Subtrees::kLeftOut;
  }
  graph.calls = subtrees.Calls(groups, graph.nodes.size());
  if (least_for_calls <= 0) return graph;
  KnownBridges known;
  for (const CallGraph::Node& node : graph.nodes) known.kept.push_back(has_calls(node.inclusive));
  std::ranges::copy_if(graph.calls, std::back_inserter(known.calls), &CallGraph::Call::bridged);
  graph.known_bridges = std::make_shared<const KnownBridges>(std::move(known));
  std::erase_if(graph.calls, std::mem_fn(&CallGraph::Call::bridged));
  return graph;
}

}  // namespace

CallGraph BuildCallGraph(const Profile& profile, MetricId metric) {
  return BuildCallGraphToPrune(profile, metric, 0);
}

CallGraph BuildCallGraphToPrune(const Profile& profile, MetricId metric, double least_inclusive) {
  if (!profile.has_stacks()) return GraphOfEdges(profile, metric);
  return GraphOfStacks(profile, metric, profile.stacks().samples, least_inclusive);
}

CallGraph BuildCallGraphOfSamples(const Profile& profile, MetricId metric,
                                  std::span<const Sample> samples) {
  return GraphOfStacks(profile, metric, samples, 0);
}

}  // namespace fg
