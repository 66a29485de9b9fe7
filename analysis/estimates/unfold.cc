#include "analysis/estimates/unfold.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/estimates/edges_flow.h"
#include "analysis/estimates/stated_cycle.h"
#include "analysis/estimates/unfold_loops.h"
#include "base/checked.h"
#include "model/builder.h"
#include "model/stack_tree.h"

namespace fg {
namespace {

/// Each node's frame, which names the function and no place in it. Adds those that are missing.
Table<NodeId, FrameId> PlainFrames(const Edges& edges, Profile& profile) {
  Table<FunctionId, std::optional<FrameId>> plain(profile.functions.size());
  for (const FrameId id : profile.frames.ids()) {
    const FunctionId function = profile.frames[id].function;
    if (profile.frames[id] == Frame{.function = function}) plain[function] = id;
  }
  Table<NodeId, FrameId> frames;
  for (const Edges::Node& node : edges.nodes) {
    std::optional<FrameId>& frame = plain[node.function];
    if (!frame) frame = profile.frames.Add({.function = node.function});
    frames.Add(*frame);
  }
  return frames;
}

}  // namespace

Profile Unfold(const Profile& graph, MetricId metric) {
  Profile profile{.modules = graph.modules,
                  .files = graph.files,
                  .functions = graph.functions,
                  .frames = graph.frames,
                  .metrics = graph.metrics,
                  .threads = graph.threads,
                  .info = graph.info,
                  .notes = graph.notes,
                  .diagnostics = graph.diagnostics,
                  .activity = graph.activity};
  profile.info.estimated = true;
  profile.info.default_metric = metric;
  profile.metrics[metric].sampled = false;
  const Table<NodeId, FrameId> frames = PlainFrames(graph.edges(), profile);

  struct Tally {
    std::int64_t cost = 0;
    std::size_t depth = 0;
  };
  StackTree tree;
  Table<StackId, Tally> tallies(1);
  const auto extend = [&](std::uint32_t parent, CostFlow::Node node) {
    const StackId stack = tree.Add(StackId{parent}, frames[NodeId{node}]);
    if (!tallies.has(stack)) {
      tallies.Add({.depth = tallies[StackId{parent}].depth + 1});
      CheckStackDepth(tallies[stack].depth);
    }
    return Index(stack);
  };
  const auto charge = [&](std::uint32_t stack, std::int64_t cost) {
    tallies[StackId{stack}].cost += cost;
  };
  CostFlow flow = FlowOf(graph.edges(), metric);
  const std::vector<StatedCycle> cycles = FindStatedCycles(graph.edges(), metric, flow);
  UnfoldWithLoops(std::move(flow), cycles, {Index(kRootStack), extend, charge});

  Stacks& stacks = profile.stacks();
  stacks.nodes = std::move(tree).TakeNodes();
  for (const StackId stack : tallies.ids()) {
    if (tallies[stack].cost == 0) continue;
    stacks.samples.push_back({.stack = stack, .metric = metric, .value = tallies[stack].cost});
  }
  return profile;
}

bool HasOnlyCalls(const Profile& profile, MetricId metric) {
  return !profile.has_stacks() && std::ranges::all_of(profile.edges().costs[metric].self,
                                                      [](std::int64_t cost) { return cost == 0; });
}

MetricId AddCallsMetric(Profile& graph) {
  Edges& edges = graph.edges();
  Edges::Costs costs;
  costs.inclusive.resize(edges.nodes.size());
  costs.calls.resize(edges.calls.size());
  std::int64_t total = 0;
  for (const Edges::Node& node : edges.nodes) costs.self.Add(node.outside_calls);
  for (const Edges::Call& call : edges.calls) {
    Accumulate(costs.self[call.callee], call.count.value_or(0));
  }
  for (const std::int64_t calls : costs.self) Accumulate(total, calls);
  if (total == 0) std::ranges::fill(costs.self, 1);

  edges.costs.Add(std::move(costs));
  const char* const name = total != 0 ? "calls" : "functions";
  return graph.metrics.Add({.name = name, .unit = name, .kind = MetricKind::kCount});
}

}  // namespace fg
