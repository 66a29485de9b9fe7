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
  if (!knows_states_) return;
  JoinWaits();
  // fg-record keeps 4,000 changes of state a second. Past that, it sums each thread's in slices.
  constexpr std::int64_t kCrowded = 2'000'000;
  constexpr std::int64_t kSlicePerThread = 3'000'000;
  if (std::ssize(profile.activity.states) > (last.time - first.time) / kCrowded) {
    const std::int64_t middle = first.time + (last.time - first.time) / 2;
    const auto threads = std::ranges::count_if(profile.activity.lives, [&](const ThreadLife& life) {
      return life.start.value_or(0) <= middle && middle <= life.end.value_or(middle);
    });
    blur_ = kSlicePerThread * threads;
  }
}

Schedule::Intervals Schedule::FindBusyIntervals(MetricId metric) const {
  Intervals intervals;
  Table<ThreadId, std::vector<Interval>*> of_rows(profile_.threads.size());
  const auto add = [&](ThreadId row, std::int64_t time, std::int64_t duration) {
    if (!IsSane(time, duration)) return;
    if (of_rows[row] == nullptr) of_rows[row] = &intervals[{ProcessOf(row), ThreadOf(row)}];
    of_rows[row]->push_back({time, time + duration});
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

void Schedule::CountBusyThreads(Intervals&& intervals, std::int64_t longest_gap) {
  std::map<std::int64_t, std::map<std::int64_t, int>> changes;
  for (auto& [thread, list] : intervals) {
    if (!std::ranges::is_sorted(list, {}, &Interval::start))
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
    if (stacks.parts().empty()) continue;
    wait.sample.stack = stacks.Heaviest().first;
    wait.sample.value = Bounded(std::min(stacks.cost, span.duration / nanoseconds));
    waits_.push_back(wait);
  }
}

// A recorder writes a long wait in pieces.
void Schedule::JoinWaits() {
  std::ranges::stable_sort(waits_, {}, [this](const Wait& wait) {
    return std::pair(ThreadOf(wait.sample.thread), wait.time);
  });
  std::vector<Wait> joined;
  for (const Wait& wait : waits_) {
    Wait* const last = joined.empty() ? nullptr : &joined.back();
    if (last != nullptr && last->sample.thread == wait.sample.thread &&
        last->sample.stack == wait.sample.stack && last->time + last->duration == wait.time) {
      last->duration += wait.duration;
      last->sample.value = Bounded(static_cast<double>(last->sample.value) + wait.sample.value);
    } else {
      joined.push_back(wait);
    }
  }
  waits_ = std::move(joined);
}

double Schedule::CompanyOf(ThreadId row, std::int64_t time, std::int64_t duration) const {
  const auto process = steps_.find(ProcessOf(row));
  const int itself = doings_[row].state && IsBusy(*doings_[row].state) ? 1 : 0;
  return process == steps_.end() ? 0 : BusierThan(itself, process->second, time, duration);
}

double Schedule::OutsideCompanyOf(const Wait& wait) const {
  double company = 0;
  for (const auto& [process, steps] : steps_) {
    if (process != ProcessOf(wait.sample.thread))
      company += BusierThan(0, steps, wait.time, wait.duration);
  }
  return company;
}

double Schedule::BusierThan(int threads, const std::vector<Step>& steps, std::int64_t time,
                            std::int64_t duration) {
  if (!IsSane(time, duration)) return 0;
  const std::int64_t end = time + std::max<std::int64_t>(duration, 1);
  auto step = std::ranges::upper_bound(steps, time, {}, &Step::time);
  if (step != steps.begin()) --step;
  std::int64_t overlap = 0;
  for (; step + 1 < steps.end() && step->time < end; ++step) {
    if (step->busy > threads)
      overlap += std::min(end, (step + 1)->time) - std::max(time, step->time);
  }
  return static_cast<double>(overlap) / static_cast<double>(end - time);
}

}  // namespace fg::explain
