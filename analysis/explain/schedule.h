// When each thread of a profile worked, and when it waited.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "analysis/explain/costs.h"

namespace fg::explain {

/// One unbroken stretch off the CPU. Times are nanoseconds, as in Moment.
struct Wait {
  Sample sample;  ///< Its value is the whole wait's, in the metric.
  std::int64_t time = 0;
  std::int64_t duration = 0;
};

class Schedule {
 public:
  /// From this time to the next step's, `busy` threads of a process work, or would with a free core
  /// or lock.
  struct Step {
    std::int64_t time = 0;
    int busy = 0;
  };

  /// Empty unless the profile has a timeline with real times.
  Schedule(const Profile& profile, MetricId metric);

  bool empty() const { return steps_.empty(); }
  std::int64_t origin() const { return origin_; }  ///< What `--from 0` means.

  /// Those whose stack is known, in no order.
  const std::vector<Wait>& waits() const { return waits_; }

  /// By process id, which is zero where it is not recorded.
  const std::map<std::int64_t, std::vector<Step>>& steps() const { return steps_; }
  std::int64_t ProcessOf(ThreadId row) const { return profile_.threads[row].pid.value_or(0); }
  /// The same for all the rows of one thread.
  std::int64_t ThreadOf(ThreadId row) const {
    return profile_.threads[row].tid.value_or(ProcessOf(row));
  }

  /// The part of a stretch of a thread's time during which another thread of its process was busy,
  /// from 0 to 1.
  double CompanyOf(ThreadId row, std::int64_t time, std::int64_t duration) const;
  double CompanyOf(const Wait& wait) const {
    return CompanyOf(wait.sample.thread, wait.time, wait.duration);
  }

  /// The same for the threads of other processes; more than 1 where several were busy at once.
  double OutsideCompanyOf(const Wait& wait) const;

  /// A wait that is no longer than this may be the sum of many.
  std::int64_t blur() const { return blur_; }

 private:
  struct Interval {
    std::int64_t start = 0;
    std::int64_t end = 0;
  };
  using Intervals = std::map<std::pair<std::int64_t, std::int64_t>, std::vector<Interval>>;

  /// The part of a stretch of time during which more than `threads` were busy.
  static double BusierThan(int threads, const std::vector<Step>& steps, std::int64_t time,
                           std::int64_t duration);
  Intervals FindBusyIntervals(MetricId metric) const;
  void CountBusyThreads(Intervals&& intervals, std::int64_t longest_gap);
  void FindWaits(MetricId metric);
  void JoinWaits();

  const Profile& profile_;
  Table<ThreadId, Doing> doings_;
  bool knows_states_ = false;
  std::int64_t origin_ = 0;
  std::int64_t blur_ = 0;
  std::map<std::int64_t, std::vector<Step>> steps_;
  std::vector<Wait> waits_;
};

}  // namespace fg::explain
