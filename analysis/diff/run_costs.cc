#include "analysis/diff/run_costs.h"

#include "analysis/call_graph.h"

namespace fg {
namespace {

/// A stack in depth-first order, where all that grows from it follows it directly.
struct OrderedStack {
  StackId stack{};
  std::uint32_t end = 0;  ///< The position after its subtree.
};

/// Sweeps over arrays, since a walk of a large tree spends its time on cache misses.
std::vector<OrderedStack> InDepthFirstOrder(const Table<StackId, StackNode>& nodes) {
  // Each holds the size of a subtree until that is placed, then the position of its next child.
  Table<StackId, std::uint32_t> cursors(nodes.size(), 1);
  for (auto i = static_cast<std::uint32_t>(nodes.size() - 1); i > 0; --i) {
    cursors[nodes[StackId{i}].parent] += cursors[StackId{i}];
  }
  cursors[kRootStack] = 0;
  std::vector<OrderedStack> order(nodes.size() - 1);
  for (const StackId stack : nodes.ids()) {
    if (stack == kRootStack) continue;
    std::uint32_t& next = cursors[nodes[stack].parent];
    const std::uint32_t position = next;
    next += cursors[stack];
    order[position] = {stack, next};
    cursors[stack] = position + 1;
  }
  return order;
}

/// A function counts once a stack, however it recurses or is split into clones.
void AddInclusiveCosts(const Run& run, Table<FunctionId, RunCosts>& costs) {
  const std::vector<OrderedStack> order = InDepthFirstOrder(run.profile().stacks().nodes);
  Table<FunctionId, std::uint32_t> counted_until(costs.size());
  for (std::uint32_t position = 0; position < order.size(); ++position) {
    const auto [stack, end] = order[position];
    const FunctionId function = run.shared_leaves[stack];
    if (function == kNoFunction || position < counted_until[function]) continue;
    costs[function].inclusive += run.subtrees[stack];
    counted_until[function] = end;
  }
}

/// For each stack, the innermost function that is not `passed`, or else its outermost one.
template <typename Test>
Table<StackId, FunctionId> HostsOfStacks(const Run& run, Test passed) {
  Table<StackId, FunctionId> hosts = run.shared_leaves;
  const auto& nodes = run.profile().stacks().nodes;
  for (const StackId stack : nodes.ids()) {
    if (hosts[stack] == kNoFunction || !passed(hosts[stack])) continue;
    if (const FunctionId caller = hosts[nodes[stack].parent]; caller != kNoFunction) {
      hosts[stack] = caller;
    }
  }
  return hosts;
}

void AddLibraryCosts(const Run& run, const Table<FunctionId, bool>& own,
                     const Table<StackId, FunctionId>& hosts, Table<FunctionId, RunCosts>& costs) {
  const auto owners = HostsOfStacks(run, [&](FunctionId function) { return !own[function]; });
  run.ForEachSample(run.profile().stacks(), [&](const Sample& sample, Cost cost) {
    if (!own[hosts[sample.stack]]) costs[owners[sample.stack]].libraries += cost.value;
  });
}

Table<FunctionId, RunCosts> MeasureStacks(const Run& run, const Table<FunctionId, bool>& inlined,
                                          const Table<FunctionId, bool>& own) {
  Table<FunctionId, RunCosts> costs(inlined.size());
  AddInclusiveCosts(run, costs);
  const Table<StackId, FunctionId> hosts =
      HostsOfStacks(run, [&](FunctionId function) { return inlined[function]; });
  AddLibraryCosts(run, own, hosts, costs);
  run.ForEachSample(run.profile().stacks(), [&](const Sample& sample, Cost cost) {
    costs[run.shared_leaves[sample.stack]].self += cost;
    costs[hosts[sample.stack]].aligned_self += cost;
  });
  if (run.profile().info.estimated) {
    for (RunCosts& function : costs) function.estimated = true;
  }
  return costs;
}

Table<FunctionId, RunCosts> MeasureEdges(const Run& run, const Table<FunctionId, bool>& own) {
  Table<FunctionId, RunCosts> costs(own.size());
  const CallGraph graph = BuildCallGraph(WithSharedIds(run, own.size()), run.view.metric);
  for (const CallGraph::Node& node : graph.nodes) {
    costs[node.function] = {.self = run.CostOf(node.self),
                            .aligned_self = run.CostOf(node.self),
                            .inclusive = run.CostOf(node.inclusive),
                            .calls = node.calls,
                            .estimated = node.estimated};
  }
  // What a library calls back is counted with it, which is near enough for ranking.
  for (const CallGraph::Call& call : graph.calls) {
    if (own[graph.nodes[call.callee].function]) continue;
    costs[graph.nodes[call.caller].function].libraries += run.CostOf(call.cost.value_or(0)).value;
  }
  return costs;
}

}  // namespace

RunMeasures MeasureRun(const Run& run, const Table<FunctionId, bool>& inlined,
                       const Table<FunctionId, bool>& own) {
  if (!run.profile().has_stacks()) return {run.CostOf(run.total), MeasureEdges(run, own)};
  const std::shared_ptr<const Run> open = Open(run, Opening::kSubtrees);
  return {open->subtrees[kRootStack], MeasureStacks(*open, inlined, own)};
}

Profile WithSharedIds(const Run& run, std::size_t function_count) {
  const Profile& own = run.profile();
  Profile profile{.functions = Table<FunctionId, Function>(function_count),
                  .frames = own.frames,
                  .metrics = own.metrics,
                  .threads = own.threads,
                  .body = own.body,
                  .info = own.info};
  // A function with no shared id has no cost, so any id will do for it.
  const auto share = [&](FunctionId& function) {
    function = run.shared_functions[function];
    if (function == kNoFunction) function = FunctionId{0};
  };
  for (Frame& frame : profile.frames) share(frame.function);
  if (profile.has_stacks()) {
    std::erase_if(profile.stacks().samples,
                  [&](const Sample& sample) { return !run.Counts(sample); });
  } else {
    for (Edges::Node& node : profile.edges().nodes) share(node.function);
  }
  return profile;
}

}  // namespace fg
