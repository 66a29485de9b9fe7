#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sampler/cohort.h"
#include "sampler/departures.h"
#include "sampler/observation.h"
#include "sampler/sample.h"
#include "sampler/waits/account/wait_ledger.h"

namespace fg {

struct SampleCounts {
  std::int64_t samples = 0;
  std::int64_t lost = 0;
  /// Of the first event alone.
  std::int64_t first_event_samples = 0;
  std::int64_t first_event_weight = 0;
  /// The part of that weight in threads so short that their samples were pooled.
  std::int64_t pooled_weight = 0;
  /// Stacks that do not reach their thread's entry: deeper than the part that was copied, ending in
  /// a file's code that cannot be unwound, and lost in or beyond generated code.
  std::int64_t cut = 0;
  std::int64_t stuck = 0;
  std::int64_t astray = 0;
  WaitTotals waits;

  void Add(const UnwoundSample& sample);
};

/// Follows threads and processes from start to end, and passes their samples on to a sink.
///
/// Sampling misses the end of every thread, and short threads altogether. So a timed thread's
/// latest samples wait here until it ends, and are then weighed so as to add up to its true CPU
/// time. Those of short threads are weighed together, with others of their name and length.
class ThreadLedger {
 public:
  explicit ThreadLedger(SampleSink& sink) : sink_(sink) {}

  void Add(const UnwoundSample& sample);
  void Add(const ThreadStart& start);
  void Add(const ThreadEnd& end);
  void Add(const BlankPeriods& blanks);
  void Add(const Process& process);
  void Add(const TimeInState& span);
  /// From the first on, threads' states and lifetimes are a WaitLedger's to tell.
  void Add(const std::shared_ptr<const waits::News>& news);

  /// Passes on what has waited long enough.
  void Age(std::chrono::nanoseconds now);

  /// After Age: the time before which no sample is still to come, unless the recorder has stalled.
  std::chrono::nanoseconds PassedUntil(std::chrono::nanoseconds now) const;
  /// Each finding about waits is given only once.
  SampleCounts TakeCountsSoFar();
  /// Drops what only the past needed, and adds the modules that the rest refers to.
  void Forget(Departures& departures, ModulesInUse& modules);

  /// Passes on all the rest. `last_end` stands for the end of each thread of its process.
  SampleCounts Finish(const std::optional<ThreadEnd>& last_end);

 private:
  struct Account {
    Lifetime life;
    bool is_timed = false;
    bool is_shown = false;  ///< The sink knows of this thread.
    bool is_long = false;   ///< Some of its samples have been passed on.
    std::int64_t age = 0;
    std::vector<Look> held;
  };
  struct Program {
    std::string command;
    bool is_shown = false;
  };

  Account& Show(std::int32_t pid, std::int32_t tid, std::string_view name);
  void ShowProgram(std::int32_t pid);
  void Pass(const UnwoundSample& sample);
  void Release(std::vector<Look>& looks);
  void Hold(Account& account, Look look);
  void Settle(Account& account, const ThreadEnd& end);
  void ReleaseCohorts(std::int64_t ended_before);

  SampleSink& sink_;
  SampleCounts counts_;
  std::optional<waits::WaitLedger> waits_;
  std::unordered_map<std::int32_t, Account> threads_;
  std::unordered_map<std::int32_t, Program> programs_;
  /// By name, and by the order of magnitude of the threads' lengths.
  std::map<std::pair<std::string, int>, Cohort> cohorts_;
};

}  // namespace fg
