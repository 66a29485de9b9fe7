#include "analysis/filters/idle.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/filters/stacks.h"
#include "model/metrics.h"
#include "model/units.h"

namespace fg {

void LeaveOutIdleTime(Profile& profile, MetricId metric, const Transforms& transforms,
                      View::History& history) {
  const auto is_idle = [](const Thread& thread) {
    return std::ranges::any_of(thread.labels, [](const auto& label) {
      return label.first == kIdleLabel && label.second == "yes";
    });
  };
  const auto names_label = [](const std::string& filter) { return filter.starts_with(kIdleLabel); };
  if (transforms.idle || std::ranges::any_of(transforms.tag_focus, names_label) ||
      !profile.has_stacks() || std::ranges::none_of(profile.threads, is_idle)) {
    return;
  }
  Table<ThreadId, char> idle_rows;
  for (const Thread& thread : profile.threads) idle_rows.Add(is_idle(thread) ? 1 : 0);
  std::int64_t idle = 0;
  std::set<std::optional<std::int64_t>> tids;
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric != metric || idle_rows[sample.thread] == 0) continue;
    idle += sample.value;
    tids.insert(profile.threads[sample.thread].tid);
  }
  if (idle != 0 && idle == TotalOf(profile, metric)) {
    history.phrases.emplace_back("all of it idle");
    return;
  }
  KeepSamples(profile.stacks(),
              [&](const Sample& sample) { return idle_rows[sample.thread] == 0; });
  if (idle == 0) return;
  const std::string time = FormatValue(static_cast<double>(idle), profile.metrics[metric]);
  history.phrases.push_back(time + " idle left out");
  history.advice.push_back(
      {DiagnosticCode::kIdleLeftOut,
       fmt::format("left out {} that {} spent idle, parked until there was work; --idle shows it",
                   time, Plural(std::ssize(tids), "thread")),
       std::ssize(tids)});
}

}  // namespace fg
