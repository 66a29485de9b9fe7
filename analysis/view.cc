#include "analysis/view.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "analysis/estimates/unfold.h"
#include "analysis/filters/owners.h"
#include "analysis/filters/stacks.h"
#include "analysis/heap_precision.h"
#include "analysis/prune/prune.h"
#include "model/metrics.h"
#include "model/units.h"

namespace fg {
namespace {

View WithProfile(View view, Profile profile) {
  view.profile = std::make_shared<const Profile>(std::move(profile));
  return view;
}

/// Prunes `profile`, which is the view's or is unfolded from it. What goes is judged by the view's
/// own graph, so that every output prunes the same functions.
void Prune(const View& view, const PruneLimits& limits, Profile& profile) {
  const CallGraph graph = WholeGraphOf(view, limits.edge > 0 ? 0 : limits.node);
  if (limits.edge > 0 && profile.has_stacks()) CutLightCalls(profile, graph, limits.edge);
  KeepFunctions(profile, ChooseFunctions(profile, graph, limits));
}

void AddPruning(const View& view, std::vector<std::string>& phrases) {
  const PruneLimits limits = LimitsOf(view);
  if (limits.node > 0) {
    phrases.push_back(fmt::format("functions under {:g}% pruned", view.thresholds.node));
  }
  if (limits.edge > 0) {
    phrases.push_back(fmt::format("calls under {:g}% pruned", view.thresholds.edge));
  }
  if (view.node_count.value_or(0) > 0) {
    phrases.push_back("at most " + Plural(static_cast<std::int64_t>(*view.node_count), "function"));
  }
}

}  // namespace

View WithMetric(const View& view, MetricId metric) {
  View other = view;
  other.metric = metric;
  const Table<MetricId, std::int64_t>& wholes = view.history->wholes;
  other.whole = wholes.has(metric) ? wholes[metric] : TotalOf(*view.profile, metric);
  return other;
}

View WithSomethingToDraw(const View& view) {
  if (view.whole != 0 || !HasOnlyCalls(*view.profile, view.metric)) return view;
  Profile profile = *view.profile;
  const MetricId calls = AddCallsMetric(profile);
  View::History history = *view.history;
  history.phrases.push_back(
      fmt::format("no cost was recorded, so sizes count {}", profile.metrics[calls].unit));

  View counted = WithMetric(WithProfile(view, std::move(profile)), calls);
  // A function that is called once matters no less than one that is called often.
  if (!history.node_threshold_given) counted.thresholds.node = 0;
  if (!history.edge_threshold_given) counted.thresholds.edge = 0;
  counted.history = std::make_shared<const View::History>(std::move(history));
  return counted;
}

View Pruned(const View& view) {
  const PruneLimits limits = LimitsOf(view);
  if (!limits.Prunes()) return view;
  Profile profile = *view.profile;
  Prune(view, limits, profile);
  return WithProfile(view, std::move(profile));
}

View StacksOf(const View& view) {
  if (view.profile->has_stacks()) return Pruned(view);
  const View drawn = WithSomethingToDraw(view);
  Profile profile = Unfold(*drawn.profile, drawn.metric);
  FoldRecursion(profile, view.history->recursion);
  if (const PruneLimits limits = LimitsOf(drawn); limits.Prunes()) Prune(drawn, limits, profile);
  return WithProfile(drawn, std::move(profile));
}

CallGraph WholeGraphOf(const View& view, double least_inclusive) {
  CallGraph graph = BuildCallGraphToPrune(*view.profile, view.metric, least_inclusive);
  if (view.history->recursion != RecursionFolding::kNone) {
    std::erase_if(graph.calls,
                  [](const CallGraph::Call& call) { return call.caller == call.callee; });
  }
  return graph;
}

CallGraph GraphOf(const View& view) {
  const PruneLimits limits = LimitsOf(view);
  CallGraph graph = WholeGraphOf(view, limits.node);
  if (!limits.Prunes()) return graph;
  const Table<FunctionId, bool> keep = ChooseFunctions(*view.profile, graph, limits);
  return PruneGraph(*view.profile, view.metric, graph, keep, limits).graph;
}

std::vector<std::string> Caption(const View& view) {
  const Profile& profile = *view.profile;
  const Metric& metric = profile.metrics[view.metric];
  const std::int64_t total = TotalOf(profile, view.metric);
  std::vector<std::string> phrases = {
      fmt::format("{}: {}", metric.name, FormatValueWithUnit(total, metric))};
  if (const auto precision = DescribePrecision(profile, view.metric)) phrases.push_back(*precision);
  if (metric.kind == MetricKind::kWall || metric.kind == MetricKind::kWait) {
    const std::size_t threads = CountThreads(profile, view.metric);
    if (threads > 1) phrases.push_back("summed over " + Plural(threads, "thread"));
  }
  if (profile.info.inputs > 1)
    phrases.push_back("sum of " + Plural(profile.info.inputs, "profile"));
  if (total != view.whole) {
    phrases.push_back(fmt::format("{} of the whole profile", FormatPercent(total, view.whole)));
  }
  phrases.insert(phrases.end(), view.history->phrases.begin(), view.history->phrases.end());
  AddPruning(view, phrases);
  if (const std::int64_t cut = CutCostOf(profile, view.metric); cut != 0) {
    phrases.push_back(fmt::format("{} in cut stacks", FormatPercent(cut, total)));
  }
  if (profile.info.lost_samples != 0) {
    phrases.push_back(Plural(profile.info.lost_samples, "lost sample"));
  }
  std::ranges::move(DescribeLosses(profile.diagnostics), std::back_inserter(phrases));
  if (profile.info.estimated) {
    phrases.emplace_back(profile.has_stacks() ? "stacks estimated from a call graph"
                                              : "costs of shared functions estimated");
  }
  if (!profile.info.finding.empty()) phrases.push_back(profile.info.finding);
  return phrases;
}

const std::string& RootName(const View& view, const std::string& thread_name) {
  const auto pool = view.history->pools.find(thread_name);
  return pool == view.history->pools.end() ? thread_name : pool->second;
}

std::vector<Diagnostic> DiagnosticsOf(const View& view) {
  std::vector<Diagnostic> all = DiagnosticsOf(*view.profile);
  std::ranges::copy(view.history->advice, std::back_inserter(all));
  return all;
}

}  // namespace fg
