#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "sampler/backend.h"
#include "sampler/beat_check.h"
#include "sampler/perf/cadence.h"
#include "sampler/perf/churn_detector.h"
#include "sampler/perf/event_set.h"
#include "sampler/perf/ring.h"
#include "sampler/perf/thread_times.h"

namespace fg {

/// Turns the kernel's records into observations, in time order across the CPUs.
class RecordReader {
 public:
  using Time = std::chrono::nanoseconds;

  struct Settings {
    bool is_timed = false;  ///< Weigh samples by their threads' CPU times.
    bool sees_kernel = false;
    BeatCheck* beat_check = nullptr;  ///< Hears of each sample, unless it is null.
  };
  /// All the references must outlive it.
  RecordReader(const BackendContext& context, std::vector<PerfRing>& rings, EventSet& events,
               Cadence& cadence, const Settings& settings);

  /// Empties the rings. A record is passed on by the next call, when none can be older.
  void Read();
  /// Drops the threads whose exits were lost.
  void Forget(Departures& departures);

  /// Whether threads owe samples for the time from now on.
  void SetCounting(bool on);
  void LogSwitches(std::vector<ThreadSwitch>& log) { switches_ = &log; }
  ThreadTimes& times() { return times_; }

  /// Tells of a process that was forked before the events were opened, and will call exec.
  void ExpectCommand(int pid);
  bool awaits_command() const { return awaits_command_; }

  /// See ChurnDetector.
  std::optional<Time> ShortLife(Time now) { return churn_.Judge(now); }
  /// Whether the target has lately done so.
  bool MakesThreads(Time now) const { return now < making_threads_until_; }
  bool StartsPrograms(Time now) const { return now < starting_programs_until_; }

 private:
  /// A record that waits for its turn among those of the other CPUs.
  struct Pending {
    std::uint64_t time = 0;
    std::vector<std::byte> side_record;  ///< Empty for a sample.
    std::string command;                 ///< Of an exec.
    RawSample sample;
    bool is_in_user_code = false;
    BlankPeriods blanks_before;
    std::optional<std::uint64_t> lone_address;  ///< Of a sample with no stack at all.
  };

  void Drain();
  void ReadRecord(std::size_t cpu, PerfRecord record);
  void LogSwitch(std::size_t cpu, PerfRecord record, std::uint64_t time);
  void ReadSample(std::size_t cpu, PerfRecord record);
  void DeliverSample(Pending& pending);
  void DeliverSideRecord(Pending& pending);
  void NoteFork(PerfRecord record, Time time);
  void NoteExit(PerfRecord record, Time time);
  void TellCommandsNowInPlace();
  void TellLateCommand(std::int32_t pid);

  BackendContext context_;
  std::vector<PerfRing>& rings_;
  EventSet& events_;
  Cadence& cadence_;
  bool is_timed_;
  BeatCheck* beat_check_;
  std::vector<ThreadSwitch>* switches_ = nullptr;
  PerfLayout layout_;
  ThreadTimes times_;
  ChurnDetector churn_;
  bool counting_ = false;
  bool awaits_command_ = false;
  /// The names of processes whose exec had not yet put the arguments in place.
  std::unordered_map<std::int32_t, std::string> late_commands_;
  std::unordered_map<std::int32_t, int> threads_made_;
  Time making_threads_until_{};
  Time starting_programs_until_{};

  std::vector<Pending> pending_;
  std::uint64_t latest_time_ = 0;
  Unwinder chain_reader_;
};

}  // namespace fg
