#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sampler/departures.h"

namespace fg {

/// Each thread's true CPU time, from the kernel's records of context switches, against the time
/// that its samples stand for. Give it the records of each CPU in their order.
class ThreadTimes {
 public:
  using Time = std::chrono::nanoseconds;

  /// Without `sees_kernel`, a period that ends in the kernel gives no sample: it is blank.
  ThreadTimes(std::size_t cpus, bool sees_kernel) : running_(cpus), sees_kernel_(sees_kernel) {}

  /// From `now` on, sampler number `turn` is on, and a new thread gets this period from it.
  void SetSampler(std::size_t turn, Time period, Time now);
  /// Forgets the time before `now`, which was a pause.
  void Restart(Time now);

  void SwitchIn(std::size_t cpu, std::int32_t tid, Time time) { running_[cpu] = {tid, time}; }
  void SwitchOut(std::size_t cpu, std::int32_t tid, Time time);
  /// The CPU's buffer was full.
  void NoteLoss(std::size_t cpu);

  struct Weight {
    Time weight{};  ///< The sample's period, and some of the time of the thread's lost samples.
    std::int64_t blanks_before = 0;  ///< Periods since the last sample that ended in the kernel.
  };
  Weight Weigh(std::size_t cpu, std::int32_t tid, Time time, Time period);

  /// Of those that have run, and not ended.
  std::size_t thread_count() const { return accounts_.size(); }

  struct Total {
    Time used{};
    Time unsampled{};
    std::int64_t last_blanks = 0;
    Time blank_period{};
  };
  /// Forgets a thread. The earlier records of all CPUs must have been given.
  Total End(std::int32_t tid);
  void Forget(Departures& departures) {
    std::erase_if(accounts_, [&](const auto& entry) { return departures.HasLeft(entry.first); });
  }

 private:
  struct Running {
    std::int32_t tid = 0;
    Time since{};
  };
  /// The kernel counts towards a thread's next sample apart for each CPU and sampler.
  struct Countdown {
    std::size_t cpu = 0;
    std::size_t turn = 0;
    Time period{};
    Time since_sample{};
    bool lost_some = false;
  };
  struct Account {
    Time used{};
    Time sampled{};  ///< With blank periods.
    Time lost{};
    std::vector<Countdown> countdowns;
  };

  Countdown& CountdownOf(Account& account, std::size_t cpu) const;
  /// Charges the thread that is running on `cpu`.
  void Advance(std::size_t cpu, Time time);

  std::vector<Running> running_;
  bool sees_kernel_;
  std::size_t turn_ = 0;
  Time period_{1};
  std::unordered_map<std::int32_t, Account> accounts_;
};

}  // namespace fg
