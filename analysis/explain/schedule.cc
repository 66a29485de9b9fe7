#include "analysis/explain/schedule.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "model/units.h"

namespace fg::explain {
namespace {

bool IsBusy(ThreadState state) {
  using enum ThreadState;
  return state == kRunning || state == kRunnable || state == kLock || state == kGil;
}

/// Zero if the metric is not of time.
double NanosecondsPerValue(const Metric& metric) {
  return InUnits(1, metric) * NanosecondsPer(metric.unit).value_or(0);
}

/// Keeps sums and differences of times from overflowing.
std::int64_t Bounded(double nanoseconds) {
  constexpr double kMost = 2e18;
  return static_cast<std::int64_t>(std::clamp(nanoseconds, 0.0, kMost));
}
bool IsSane(std::int64_t time, std::int64_t duration) {
  constexpr std::int64_t kMost = 4'000'000'000'000'000'000;
  return time >= 0 && time < kMost && duration >= 0 && duration < kMost;
}

}  // namespace

Schedule::Schedule(const Profile& profile, MetricId metric)
    : profile_(profile),
      doings_(DoingsOf(profile, metric)),
      knows_states_(!profile.activity.states.empty()) {
  const std::vector<Moment>& timeline = profile.stacks().timeline;
  if (timeline.empty()) return;
  const auto [first, last] = std::ranges::minmax(timeline, {}, &Moment::time);
  if (first.time == last.time || !IsSane(first.time, last.time)) return;
  origin_ = first.time;
  // Samples alone do not tell a thread that waits for a core from one that has nothing to do.
  constexpr std::int64_t kLongestWaitForCore = 50'000'000;
  CountBusyThreads(FindBusyIntervals(metric), knows_states_ ? 0 : kLongestWaitForCore);
  FindWaits(metric);
}

Schedule::Intervals Schedule::FindBusyIntervals(MetricId metric) const {
  Intervals intervals;
  const auto add = [&](ThreadId row, std::int64_t time, std::int64_t duration) {
    if (IsSane(time, duration))
      intervals[{ProcessOf(row), ThreadOf(row)}].push_back({time, time + duration});
  };
  for (const StateSpan& span : profile_.activity.states) {
    if (IsBusy(span.state)) add(span.thread, span.time, span.duration);
  }
  if (knows_states_) return intervals;
  for (const Moment& moment : profile_.stacks().timeline) {
    const Doing& doing = doings_[moment.sample.thread];
    if (moment.sample.metric == metric && doing.state && IsBusy(*doing.state))
      add(moment.sample.thread, moment.time, std::max<std::int64_t>(moment.duration, 1));
  }
  return intervals;
}

void Schedule::CountBusyThreads(Intervals intervals, std::int64_t longest_gap) {
  std::map<std::int64_t, std::map<std::int64_t, int>> changes;
  for (auto& [thread, list] : intervals) {
    std::ranges::sort(list, {}, &Interval::start);
    std::map<std::int64_t, int>& of_process = changes[thread.first];
    for (std::size_t i = 0; i < list.size();) {
      Interval joined = list[i];
      for (++i; i < list.size() && list[i].start - joined.end <= longest_gap; ++i)
        joined.end = std::max(joined.end, list[i].end);
      ++of_process[joined.start];
      --of_process[joined.end];
    }
  }
  for (const auto& [process, of_process] : changes) {
    int busy = 0;
    for (const auto& [time, change] : of_process) steps_[process].push_back({time, busy += change});
  }
}

void Schedule::FindWaits(MetricId metric) {
  const double nanoseconds = NanosecondsPerValue(profile_.metrics[metric]);
  if (nanoseconds == 0) return;
  std::map<std::int64_t, std::vector<const Moment*>> by_thread;
  for (const Moment& moment : profile_.stacks().timeline) {
    const Sample& sample = moment.sample;
    const Doing& doing = doings_[sample.thread];
    if (sample.metric != metric || doing.idle || (doing.state && !doing.waits())) continue;
    if (knows_states_) {
      by_thread[ThreadOf(sample.thread)].push_back(&moment);
    } else if (doing.state) {
      waits_.push_back({sample, moment.time, Bounded(nanoseconds * sample.value)});
    }
  }
  for (auto& [thread, moments] : by_thread) std::ranges::stable_sort(moments, {}, &Moment::time);
  for (const StateSpan& span : profile_.activity.states) {
    if (span.idle || span.state <= ThreadState::kRunnable || !IsSane(span.time, span.duration))
      continue;
    const std::vector<const Moment*>& moments = by_thread[ThreadOf(span.thread)];
    Bundle stacks;
    Wait wait{.time = span.time, .duration = span.duration};
    for (auto moment = std::ranges::lower_bound(moments, span.time, {}, &Moment::time);
         moment != moments.end() && (*moment)->time < span.time + span.duration; ++moment) {
      wait.sample = (*moment)->sample;
      stacks.Add(wait.sample.stack, wait.sample.stack, static_cast<double>(wait.sample.value));
    }
    if (stacks.parts.empty()) continue;
    wait.sample.stack = stacks.Heaviest().first;
    wait.sample.value = Bounded(std::min(stacks.cost, span.duration / nanoseconds));
    waits_.push_back(wait);
  }
}

int Schedule::BusyAt(ThreadId row, std::int64_t time) const {
  const auto process = steps_.find(ProcessOf(row));
  if (process == steps_.end()) return 0;
  const auto next = std::ranges::upper_bound(process->second, time, {}, &Step::time);
  return next == process->second.begin() ? 0 : std::prev(next)->busy;
}

double Schedule::OverlapOf(const Wait& wait) const {
  const auto process = steps_.find(ProcessOf(wait.sample.thread));
  if (process == steps_.end() || wait.duration == 0) return 0;
  const std::vector<Step>& steps = process->second;
  const Doing& doing = doings_[wait.sample.thread];
  const int itself = doing.state && IsBusy(*doing.state) ? 1 : 0;
  const std::int64_t end = wait.time + wait.duration;
  auto step = std::ranges::upper_bound(steps, wait.time, {}, &Step::time);
  if (step != steps.begin()) --step;
  double overlap = 0;
  for (; step + 1 < steps.end() && step->time < end; ++step) {
    if (step->busy > itself)
      overlap += std::min(end, (step + 1)->time) - std::max(wait.time, step->time);
  }
  return overlap / static_cast<double>(wait.duration);
}

}  // namespace fg::explain
