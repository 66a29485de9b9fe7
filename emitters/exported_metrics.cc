#include "emitters/exported_metrics.h"

#include <fmt/format.h>

#include "analysis/estimates/unfold.h"

namespace fg {

std::vector<MetricId> ExportedMetrics(const View& view, const EmitOptions& options) {
  constexpr std::size_t kMostColumns = 64;
  const Profile& profile = *view.profile;
  Table<MetricId, bool> used(profile.metrics.size());
  if (profile.has_stacks()) {
    for (const Sample& sample : profile.stacks().samples) used[sample.metric] = true;
  } else {
    for (const MetricId metric : used.ids()) used[metric] = !HasOnlyCalls(profile, metric);
  }
  std::vector<MetricId> metrics;
  for (const MetricId metric : used.ids()) {
    if (used[metric] || metric == view.metric) metrics.push_back(metric);
  }
  if (metrics.size() <= kMostColumns) return metrics;
  options.note(fmt::format("the profile has more than {} events, so only the chosen one is written",
                           kMostColumns));
  return {view.metric};
}

}  // namespace fg
