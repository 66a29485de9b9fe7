#include "analysis/explain/explain.h"

#include <algorithm>
#include <functional>

#include "analysis/explain/finders.h"

namespace fg::explain {

View WholeStacksOf(View view) {
  view.thresholds = {};
  view.node_count.reset();
  return StacksOf(view);
}

Explanation Explain(const View& view, const Options& options) {
  const View stacks = WholeStacksOf(view);
  const Profile& profile = *stacks.profile;
  const Claims claims(profile, AllRules(options.rules));
  const Narrator narrator(stacks, claims, options);

  // A metric that the user has picked is explained alone. The default stands for the recording.
  std::optional<MetricId> time;
  std::vector<MetricId> memory;
  if (IsOfMemory(profile.metrics[stacks.metric])) {
    memory.push_back(stacks.metric);
  } else {
    time = stacks.metric;
  }
  if (view.profile->has_stacks() && stacks.metric == profile.info.default_metric) {
    for (const MetricId id : profile.metrics.ids()) {
      const Metric& metric = profile.metrics[id];
      if (id == stacks.metric) continue;
      if (IsOfMemory(metric)) memory.push_back(id);
      if (!time && (metric.kind == MetricKind::kCpu || metric.kind == MetricKind::kWall)) time = id;
    }
  }

  Explanation explanation;
  if (time) ExplainTime(narrator, *time, explanation);
  ExplainMemory(narrator, memory, explanation.findings);
  JudgeProfile(narrator, explanation.findings);
  for (const std::string_view name : RulesTurnedOff(options.rules))
    std::erase_if(explanation.findings, [&](const Finding& row) { return row.rule == name; });
  std::ranges::stable_sort(explanation.findings, std::greater<>(), &Finding::saving);
  return explanation;
}

}  // namespace fg::explain
