#include "model/metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/errors.h"
#include "base/text.h"
#include "model/builder.h"
#include "model/merge.h"

namespace fg {
namespace {

/// The letters that perf-list(1) allows after an event's name.
bool IsModifiers(std::string_view text) {
  return text.find_first_not_of("ukhIGHpPSDWebRX") == std::string_view::npos;
}

/// Whether the event is counted by an Arm core, as in "armv8_cortex_a53/cycles/".
bool IsArmCoreEvent(std::string_view event) {
  const std::string_view unit = TakeUntil(event, '/');
  return !event.empty() &&
         (unit.starts_with("armv") || (unit.starts_with("apple_") && unit.ends_with("_pmu")));
}

/// "cpu_core/cycles/P" gives "cycles:P". Empty for an event of no hybrid CPU.
std::string HybridEvent(std::string_view event) {
  if (!event.starts_with("cpu_core/") && !event.starts_with("cpu_atom/") &&
      !event.starts_with("cpu_lowpower/") && !IsArmCoreEvent(event)) {
    return {};
  }
  TakeUntil(event, '/');
  const std::string_view name = TakeUntil(event, '/');
  ConsumePrefix(event, ":");
  return event.empty() ? std::string(name) : fmt::format("{}:{}", name, event);
}

template <typename Value>
std::int64_t SumSamples(const Profile& profile, MetricId metric, Value value) {
  std::int64_t sum = 0;
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric == metric) sum += value(sample);
  }
  return sum;
}

/// For each metric that is part of a hybrid event, the metric of the sum, which it adds.
Table<MetricId, std::optional<MetricId>> AddHybridSums(Table<MetricId, Metric>& metrics) {
  std::map<std::pair<std::string, std::string>, std::vector<MetricId>> groups;
  for (const MetricId id : metrics.ids()) {
    std::string event = HybridEvent(metrics[id].name);
    if (!event.empty()) groups[{std::move(event), metrics[id].unit}].push_back(id);
  }
  for (const Metric& metric : metrics) groups.erase({metric.name, metric.unit});
  Table<MetricId, std::optional<MetricId>> sums(metrics.size());
  for (const auto& [key, parts] : groups) {
    Metric sum = metrics[parts.front()];
    // An Arm processor whose cores are all alike has such names too.
    if (parts.size() == 1 && IsArmCoreEvent(sum.name)) continue;
    sum.name = key.first;
    for (const MetricId part : parts) {
      if (metrics[part].period != sum.period) sum.period = 0;
    }
    const MetricId id = metrics.Add(sum);
    for (const MetricId part : parts) sums[part] = id;
  }
  return sums;
}

}  // namespace

std::string_view WithoutModifiers(std::string_view event) {
  const std::size_t end = event.find_last_of(":/");
  if (end == std::string_view::npos || !IsModifiers(event.substr(end + 1))) return event;
  if (event[end] == ':') return event.substr(0, end);
  const std::size_t terms = event.find('/');
  const bool names_event = !event.starts_with("cpu/") && !event.starts_with("cpu_");
  const bool only_settings = Contains(event.substr(terms, event.find(',') - terms), "=");
  return event.substr(0, names_event && only_settings ? terms : end + 1);
}

Metric PerfEventMetric(std::string_view event, bool has_period) {
  const std::string_view plain = WithoutModifiers(event);
  const bool is_clock = plain == "cpu-clock" || plain == "task-clock" || plain == "offcpu-time";
  return {.name = std::string(event.empty() ? "samples" : event),
          .unit = !has_period ? "samples"
                  : is_clock  ? "nanoseconds"
                              : "events",
          .sampled = true};
}

void MergeHybridMetrics(Profile& profile) {
  if (!profile.has_stacks()) return;
  const auto sums = AddHybridSums(profile.metrics);
  if (sums.size() == profile.metrics.size()) return;
  MetricId& chosen = profile.info.default_metric;
  chosen = sums[chosen].value_or(chosen);

  Stacks& stacks = profile.stacks();
  for (std::size_t i = 0, size = stacks.samples.size(); i < size; ++i) {
    if (const auto sum = sums[stacks.samples[i].metric]) {
      stacks.samples.emplace_back(stacks.samples[i]).metric = *sum;
    }
  }
  for (std::size_t i = 0, size = stacks.timeline.size(); i < size; ++i) {
    if (const auto sum = sums[stacks.timeline[i].sample.metric]) {
      stacks.timeline.emplace_back(stacks.timeline[i]).sample.metric = *sum;
    }
  }
  Rebuild(profile);
}

MetricId FindMetric(const Profile& profile, std::string_view name) {
  if (name.empty()) return profile.info.default_metric;
  std::vector<MetricId> loose;
  std::vector<std::string> names;
  for (const MetricId id : profile.metrics.ids()) {
    const std::string& candidate = profile.metrics[id].name;
    if (candidate == name) return id;
    if (WithoutModifiers(candidate) == name) loose.push_back(id);
    names.push_back(candidate);
  }
  if (loose.size() == 1) return loose.front();
  if (const auto index = ParseInteger(name); index && *index >= 0 && *index < std::ssize(names)) {
    return MetricId{static_cast<std::uint32_t>(*index)};
  }
  throw Error(fmt::format("{} event is called {}; the profile has: {}",
                          loose.empty() ? "no" : "more than one", Excerpt(name),
                          Join(names, ", ")));
}

std::int64_t TotalOf(const Profile& profile, MetricId metric) {
  if (profile.has_stacks()) {
    return SumSamples(profile, metric, [](const Sample& sample) { return sample.value; });
  }
  std::int64_t total = 0;
  for (const std::int64_t self : profile.edges().costs[metric].self) total += self;
  return total;
}

std::optional<std::int64_t> SampleCountOf(const Profile& profile, MetricId metric) {
  if (!profile.has_stacks() || !profile.metrics[metric].sampled) return std::nullopt;
  return SumSamples(profile, metric, [](const Sample& sample) { return sample.count; });
}

std::int64_t CutCostOf(const Profile& profile, MetricId metric) {
  if (!profile.has_stacks()) return 0;
  return SumSamples(profile, metric,
                    [](const Sample& sample) { return sample.cut ? sample.value : 0; });
}

}  // namespace fg
