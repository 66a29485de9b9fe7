#include "analysis/prune/prune.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include "analysis/filters/body_filters.h"
#include "analysis/filters/stacks.h"
#include "analysis/prune/bridges.h"
#include "model/metrics.h"

namespace fg {
namespace {

using Call = CallGraph::Call;

// A bridge is drawn if it carries this much of its callee's cost.
constexpr double kTellingBridge = 0.15;

double Size(std::int64_t cost) { return std::abs(static_cast<double>(cost)); }

/// Rounding must not prune a function that is exactly at the threshold.
double CostAt(double percent, std::int64_t whole) {
  constexpr double kJustUnderOne = 1 - 1e-14;
  return Size(whole) * percent / 100 * kJustUnderOne;
}

/// How much each node tells: its self cost, and the cost that leaves it, or enters it, by any
/// other call than the heaviest.
std::vector<double> Interest(const CallGraph& graph) {
  std::vector<double> heaviest_in(graph.nodes.size());
  std::vector<double> heaviest_out(graph.nodes.size());
  for (const Call& call : graph.calls) {
    if (call.caller == call.callee) continue;
    const auto weight = static_cast<double>(WeightOf(graph, call));
    heaviest_in[call.callee] = std::max(heaviest_in[call.callee], weight);
    heaviest_out[call.caller] = std::max(heaviest_out[call.caller], weight);
  }
  std::vector<double> interest;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const double cost = Size(graph.nodes[i].inclusive);
    interest.push_back(Size(graph.nodes[i].self) + std::max(cost - heaviest_out[i], 0.0) +
                       std::max(cost - heaviest_in[i], 0.0) / 3 + cost / 32);
  }
  return interest;
}

/// Adds to `shown` the heaviest calls by which nodes that it leaves cut off can be reached.
/// `graph.calls` are sorted by caller.
void Reconnect(const CallGraph& graph, std::vector<bool>& shown) {
  std::vector<bool> called(graph.nodes.size());
  for (const Call& call : graph.calls)
    called[call.callee] = called[call.callee] || call.caller != call.callee;
  std::vector<std::uint32_t> starts(graph.nodes.size());
  std::iota(starts.begin(), starts.end(), 0);
  std::ranges::stable_sort(starts, {}, [&](std::uint32_t node) {
    return std::pair<bool, double>(called[node], -Size(graph.nodes[node].inclusive));
  });

  std::vector<bool> reached(graph.nodes.size());
  std::priority_queue<std::tuple<bool, std::int64_t, std::size_t>> offers;
  const auto reach = [&](std::uint32_t node) {
    reached[node] = true;
    for (auto call = std::ranges::lower_bound(graph.calls, node, {}, &Call::caller);
         call != graph.calls.end() && call->caller == node; ++call) {
      const auto index = static_cast<std::size_t>(call - graph.calls.begin());
      offers.emplace(shown[index], WeightOf(graph, *call), index);
    }
  };
  for (const std::uint32_t start : starts) {
    // All true roots are reached before any call is followed.
    while (called[start] && !offers.empty()) {
      const std::size_t index = std::get<2>(offers.top());
      offers.pop();
      if (reached[graph.calls[index].callee]) continue;
      shown[index] = true;
      reach(graph.calls[index].callee);
    }
    if (!reached[start]) reach(start);
  }
}

std::vector<bool> ChooseCalls(const CallGraph& graph, const PruneLimits& limits) {
  std::vector<std::size_t> heavy;
  for (std::size_t i = 0; i < graph.calls.size(); ++i) {
    const Call& call = graph.calls[i];
    const auto weight = static_cast<double>(WeightOf(graph, call));
    const bool tells = !call.bridged || !limits.telling_bridges_only ||
                       weight >= kTellingBridge * Size(graph.nodes[call.callee].inclusive);
    if (weight >= limits.edge && tells) heavy.push_back(i);
  }
  if (limits.edge_count != 0 && heavy.size() > limits.edge_count) {
    std::ranges::stable_sort(heavy, std::greater<>(),
                             [&](std::size_t i) { return WeightOf(graph, graph.calls[i]); });
    heavy.resize(limits.edge_count);
  }
  std::vector<bool> shown(graph.calls.size());
  for (const std::size_t i : heavy) shown[i] = true;
  Reconnect(graph, shown);
  if (limits.edge <= limits.node) return shown;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    if (static_cast<double>(WeightOf(graph, graph.calls[i])) < limits.edge) shown[i] = false;
  }
  return shown;
}

}  // namespace

std::int64_t WeightOf(const CallGraph& graph, const Call& call) {
  if (call.cost) return std::abs(*call.cost);
  return std::min(std::abs(graph.nodes[call.caller].inclusive),
                  std::abs(graph.nodes[call.callee].inclusive));
}

PruneLimits LimitsOf(const View& view) {
  const auto limit = [&](double percent, bool given) {
    if (percent <= 0 || (!given && view.profile->info.static_graph)) return 0.0;
    const bool is_filtered = !view.history->wholes.empty();
    return CostAt(percent,
                  given || !is_filtered ? view.whole : TotalOf(*view.profile, view.metric));
  };
  return {.node = limit(view.thresholds.node, view.history->node_threshold_given),
          .edge = limit(view.thresholds.edge, view.history->edge_threshold_given),
          .node_count = view.node_count.value_or(0)};
}

Table<FunctionId, bool> ChooseFunctions(const Profile& profile, const CallGraph& graph,
                                        const PruneLimits& limits) {
  std::vector<std::size_t> heavy;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    if (Size(graph.nodes[i].inclusive) >= limits.node) heavy.push_back(i);
  }
  if (limits.node_count != 0 && heavy.size() > limits.node_count) {
    const std::vector<double> interest = Interest(graph);
    std::ranges::stable_sort(heavy, std::greater<>(), [&](std::size_t i) { return interest[i]; });
    heavy.resize(limits.node_count);
  }
  Table<FunctionId, bool> keep(profile.functions.size());
  for (const std::size_t i : heavy) keep[graph.nodes[i].function] = true;
  return keep;
}

void KeepFunctions(Profile& profile, const Table<FunctionId, bool>& keep) {
  const std::unique_ptr<BodyFilters> body = BodyFilters::For(profile);
  body->Hide(Complement(keep), "[pruned]");
  body->Compact();
}

void CutLightCalls(Profile& profile, const CallGraph& graph, double limit) {
  absl::flat_hash_set<std::pair<FunctionId, FunctionId>> light;
  for (const Call& call : graph.calls) {
    if (static_cast<double>(WeightOf(graph, call)) >= limit) continue;
    light.emplace(graph.nodes[call.caller].function, graph.nodes[call.callee].function);
  }
  Table<StackId, bool> cut(profile.stacks().nodes.size());
  RewriteStacks(profile, [&](StackId old, StackId parent, StackTree& tree) {
    const StackNode& node = profile.stacks().nodes[old];
    cut[old] = node.parent != kRootStack &&
               (cut[node.parent] ||
                light.contains({profile.LeafFunction(node.parent), profile.LeafFunction(old)}));
    return cut[old] ? parent : tree.Add(parent, node.frame);
  });
}

PrunedGraph PruneGraph(const Profile& profile, MetricId metric, const CallGraph& whole,
                       const Table<FunctionId, bool>& keep, const PruneLimits& limits) {
  PrunedGraph pruned{
      .graph = {.total = whole.total, .samples = whole.samples, .estimated = whole.estimated}};
  CallGraph& graph = pruned.graph;
  std::vector<bool> kept;
  std::vector<std::uint32_t> new_index;
  for (const CallGraph::Node& node : whole.nodes) {
    kept.push_back(keep[node.function]);
    new_index.push_back(static_cast<std::uint32_t>(graph.nodes.size()));
    if (kept.back()) graph.nodes.push_back(node);
  }
  const std::vector<Call> bridges = FindBridges(profile, metric, whole, kept);
  std::vector<Call> direct;
  std::ranges::copy_if(whole.calls, std::back_inserter(direct),
                       [&](const Call& call) { return kept[call.caller] && kept[call.callee]; });
  graph.calls.resize(direct.size() + bridges.size());
  const auto ends = [](const Call& call) { return std::pair(call.caller, call.callee); };
  std::ranges::merge(direct, bridges, graph.calls.begin(), {}, ends, ends);
  for (Call& call : graph.calls) {
    call.caller = new_index[call.caller];
    call.callee = new_index[call.callee];
  }

  const std::vector<bool> shown = ChooseCalls(graph, limits);
  const std::vector<Call> offered = std::exchange(graph.calls, {});
  for (std::size_t i = 0; i < offered.size(); ++i) {
    if (shown[i]) graph.calls.push_back(offered[i]);
    if (!shown[i] && !offered[i].bridged) ++pruned.light_calls;
    if (shown[i] && offered[i].bridged && !profile.has_stacks()) graph.estimated = true;
  }
  return pruned;
}

}  // namespace fg
