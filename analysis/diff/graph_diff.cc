#include "analysis/diff/graph_diff.h"

#include <algorithm>
#include <map>

#include "analysis/diff/run_costs.h"
#include "analysis/diff/selection.h"
#include "analysis/prune/bridges.h"
#include "base/parallel.h"

namespace fg {
namespace {

using Ends = std::pair<FunctionId, FunctionId>;

/// The calls of `graph` among the functions in `keep`, direct and bridged. Their ends are the
/// functions' ids.
std::vector<CallGraph::Call> KeptCalls(const Profile& profile, MetricId metric,
                                       const CallGraph& graph,
                                       const Table<FunctionId, bool>& keep) {
  std::vector<bool> kept;
  kept.reserve(graph.nodes.size());
  for (const CallGraph::Node& node : graph.nodes) kept.push_back(keep[node.function]);
  std::vector<CallGraph::Call> calls = FindBridges(profile, metric, graph, kept);
  std::ranges::copy_if(graph.calls, std::back_inserter(calls), [&](const CallGraph::Call& call) {
    return kept[call.caller] && kept[call.callee];
  });
  for (CallGraph::Call& call : calls) {
    call.caller = Index(graph.nodes[call.caller].function);
    call.callee = Index(graph.nodes[call.callee].function);
  }
  return calls;
}

}  // namespace

GraphDiffer::GraphDiffer(const Comparison& comparison)
    : comparison_(comparison), graphs_(comparison.runs.size()) {
  ParallelFor(graphs_.size(), comparison.options.jobs, [&](std::size_t i) {
    if (!comparison.runs[i].packed) graphs_[i] = GraphOfRun(comparison.runs[i]);
  });
}

GraphDiffer::RunGraph GraphDiffer::GraphOfRun(const Run& run) const {
  RunGraph result{.profile = WithSharedIds(*Open(run), comparison_.functions.size())};
  result.graph = BuildCallGraph(result.profile, run.view.metric);
  return result;
}

std::vector<CallDiff> GraphDiffer::AllCalls(const Table<FunctionId, bool>& keep) const {
  const auto measure = [&](std::size_t i) {
    const Run& run = comparison_.runs[i];
    const auto calls_of = [&](const RunGraph& of_run) {
      return KeptCalls(of_run.profile, run.view.metric, of_run.graph, keep);
    };
    return run.packed ? calls_of(GraphOfRun(run)) : calls_of(graphs_[i]);
  };
  std::map<Ends, std::pair<CallDiff, Sides<Tally>>> sums;
  const auto add = [&](std::size_t i, const std::vector<CallGraph::Call>& calls) {
    const Run& run = comparison_.runs[i];
    std::map<Ends, Cost> costs;
    for (const CallGraph::Call& call : calls) {
      const Ends ends(FunctionId{call.caller}, FunctionId{call.callee});
      costs[ends] += run.CostOf(call.cost.value_or(0));
      CallDiff& diff = sums[ends].first;
      diff.bridged &= call.bridged;
      std::optional<double>& count = diff.count[run.side];
      if (call.count) count = count.value_or(0) + *call.count / run.work;
    }
    for (const auto& [ends, cost] : costs) sums[ends].second[run.side].AddRun(cost);
  };
  MeasureInTurn(comparison_.runs, comparison_.options.jobs, measure, add);

  std::vector<CallDiff> calls;
  std::vector<Sides<Tally>> tallies;
  for (auto& [ends, sum] : sums) {
    CallDiff& call = calls.emplace_back(sum.first);
    std::tie(call.caller, call.callee) = ends;
    for (const Side side : kSides) {
      if (call.count[side]) *call.count[side] /= comparison_.calibration.runs[side];
    }
    tallies.push_back(sum.second);
  }
  const std::vector<Change> changes = comparison_.noise.JudgeAll(tallies, kCallRisk);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    calls[i].cost = changes[i];
    ShareVerdict(comparison_.functions[calls[i].callee], calls[i].cost);
  }
  return calls;
}

std::vector<CallDiff> GraphDiffer::Calls(const Table<FunctionId, bool>& keep, double percent,
                                         std::size_t most) const {
  std::vector<CallDiff> calls = AllCalls(keep);
  const auto share_of = [&](FunctionId id) {
    return LargerShare(comparison_.functions[id].inclusive, comparison_);
  };
  // A call of unknown cost weighs the most that it can.
  const auto weight_of = [&](const CallDiff& call) {
    const double share = LargerShare(call.cost, comparison_);
    return share > 0 ? share : std::min(share_of(call.caller), share_of(call.callee));
  };
  Table<FunctionId, double> heaviest(keep.size());
  for (const CallDiff& call : calls) {
    if (call.caller == call.callee) continue;
    heaviest[call.callee] = std::max(heaviest[call.callee], weight_of(call));
  }
  const auto is_heaviest = [&](const CallDiff& call) {
    return call.caller != call.callee && weight_of(call) == heaviest[call.callee];
  };
  std::erase_if(calls, [&](const CallDiff& call) {
    constexpr double kTellingBridge = 0.15;
    const bool is_dull = call.bridged && call.cost.verdict == Verdict::kSame &&
                         weight_of(call) < kTellingBridge * share_of(call.callee);
    return !is_heaviest(call) && (weight_of(call) < percent || is_dull);
  });
  if (most == 0 || calls.size() <= most) return calls;

  std::ranges::stable_sort(calls, std::greater(), [&](const CallDiff& call) {
    return std::tuple(is_heaviest(call), call.cost.verdict != Verdict::kSame, weight_of(call));
  });
  calls.resize(most);
  std::ranges::sort(calls, {}, [](const CallDiff& call) { return Ends(call.caller, call.callee); });
  return calls;
}

}  // namespace fg
