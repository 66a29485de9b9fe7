#include "analysis/explain/costs.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/radix_sort.h"
#include "model/metrics.h"
#include "model/names/word_lists.h"

namespace fg::explain {
namespace {

/// Stable.
void SortBy(std::vector<Bundle::Part>& parts, StackId Bundle::Key::*stack) {
  const auto key_of = [stack](const Bundle::Part& part) { return Index(part.first.*stack); };
  if (std::ranges::is_sorted(parts, {}, key_of)) return;
  std::vector<std::uint64_t> rows(parts.size());
  for (std::uint32_t i = 0; i < rows.size(); ++i) rows[i] = Keyed(key_of(parts[i]), i);
  SortKeyed(rows, KeyOf(std::ranges::max(rows)));
  std::vector<Bundle::Part> sorted;
  sorted.reserve(parts.size());
  for (const std::uint64_t row : rows) sorted.push_back(parts[IndexOf(row)]);
  parts = std::move(sorted);
}

}  // namespace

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
  parts_.insert(parts_.end(), other.parts_.begin(), other.parts_.end());
}

const std::vector<Bundle::Part>& Bundle::parts() const {
  if (joined_ == parts_.size()) return parts_;
  SortBy(parts_, &Key::second);
  SortBy(parts_, &Key::first);
  auto kept = parts_.begin();
  for (const Part& part : std::span(parts_).subspan(1)) {
    if (part.first == kept->first) {
      kept->second += part.second;
    } else {
      *++kept = part;
    }
  }
  parts_.erase(kept + 1, parts_.end());
  joined_ = parts_.size();
  return parts_;
}

Bundle::Key Bundle::Heaviest() const {
  const auto most = std::ranges::max_element(parts(), {}, &Part::second);
  return most == parts_.end() ? Key(kRootStack, kRootStack) : most->first;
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
