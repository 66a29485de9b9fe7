#include "analysis/explain/costs.h"

#include <algorithm>
#include <cmath>

#include "model/metrics.h"
#include "model/names/word_lists.h"

namespace fg::explain {

Scale::Scale(const View& view, MetricId metric)
    : metric_(metric),
      whole_(static_cast<double>(metric == view.metric ? view.whole
                                                       : WithMetric(view, metric).whole)) {
  const Metric& row = view.profile->metrics[metric];
  const auto total = static_cast<double>(TotalOf(*view.profile, metric));
  if (row.kind == MetricKind::kMemory || total <= 0) return;
  if (const auto count = SampleCountOf(*view.profile, metric); count.value_or(0) > 0) {
    samples_ = static_cast<double>(*count) * whole_ / total;
  } else if (row.period > 0) {
    samples_ = whole_ / static_cast<double>(row.period);
  } else if (row.decimals == 0 && IsAny(row.unit, {"samples", "count"})) {
    samples_ = whole_;
  }
}

bool Scale::SurelyReaches(double cost, double least) const {
  const double share = ShareOf(cost);
  if (share < least || !samples_) return share >= least;
  // A one-sided score test at 95%. With very few samples it would be too bold.
  constexpr double kDeviations = 1.645;
  constexpr double kFewestSamples = 8;
  return share * *samples_ >= kFewestSamples &&
         share - least >= kDeviations * std::sqrt(least * (1 - least) / *samples_);
}

void Bundle::Add(const Bundle& other) {
  cost += other.cost;
  for (const auto& [key, value] : other.parts) parts[key] += value;
}

std::pair<StackId, StackId> Bundle::Heaviest() const {
  const auto most =
      std::ranges::max_element(parts, {}, [](const auto& part) { return part.second; });
  return most == parts.end() ? std::pair(kRootStack, kRootStack) : most->first;
}

std::string_view LabelOf(const Thread& thread, std::string_view key) {
  for (const auto& [name, value] : thread.labels) {
    if (name == key) return value;
  }
  return {};
}

Table<ThreadId, Doing> DoingsOf(const Profile& profile, MetricId metric) {
  const MetricKind kind = profile.metrics[metric].kind;
  Table<ThreadId, Doing> doings;
  for (const Thread& thread : profile.threads) {
    Doing doing{.idle = !LabelOf(thread, kIdleLabel).empty()};
    const auto* const named = std::ranges::find(kStateNames, LabelOf(thread, kStateLabel));
    if (named != kStateNames.end()) {
      doing.state = static_cast<ThreadState>(named - kStateNames.begin());
    } else if (kind != MetricKind::kWall) {
      doing.state = kind == MetricKind::kWait ? ThreadState::kBlocked : ThreadState::kRunning;
    }
    doings.Add(doing);
  }
  return doings;
}

}  // namespace fg::explain
