#pragma once

#include <chrono>
#include <cstdint>
#include <deque>

#include "sampler/departures.h"
#include "sampler/period_cutter.h"
#include "sampler/record.h"
#include "sampler/runtimes/runtime_options.h"
#include "sampler/runtimes/script_frames.h"
#include "sampler/thread_ledger.h"

namespace fg {

/// What the recording thread knows as a period ends.
struct PeriodEnd {
  std::chrono::nanoseconds time{};
  std::int64_t date = 0;  ///< As in RecordingStart.
  RecordResult so_far;    ///< Of its counts, only the lost samples are known.
};

/// How often, at most, a recording with periods looks for what it can forget.
inline constexpr std::chrono::seconds kForgettingInterval{1};

/// The unwinding thread's part in RecordOptions::every. It ends each period once its samples are
/// all there, judges it, and then frees what no later period needs.
class Periods {
 public:
  /// All of these must outlive it.
  Periods(SampleSink& next, ModuleSet& modules, ScriptFrames& scripts, RuntimeOptions& runtimes)
      : cutter_(next), modules_(modules), scripts_(scripts), runtimes_(runtimes) {}

  /// Where the whole recording is to go.
  SampleSink& sink() { return cutter_; }

  void Add(const PeriodEnd& end);

  /// Ends the periods of which `ledger` has passed on everything by `now`. Returns whether modules
  /// may have been freed, so that no cache may keep pointers to them.
  bool EndComplete(ThreadLedger& ledger, std::chrono::nanoseconds now);

  /// Ends the rest, once the ledger has finished. `whole.end` tells only how the target ended.
  void Finish(const RecordResult& whole);

 private:
  /// `so_far` runs from the start of the recording to the end of the present period.
  RecordingEnd Judge(const RecordResult& so_far);
  void EndPresent(SampleCounts counts);
  void Forget(ThreadLedger& ledger, std::chrono::nanoseconds done_until);

  PeriodCutter cutter_;
  ModuleSet& modules_;
  ScriptFrames& scripts_;
  RuntimeOptions& runtimes_;
  std::deque<PeriodEnd> ends_;
  RecordResult before_;  ///< Up to the present period.
  Departures departures_;
  std::chrono::nanoseconds next_forgetting_{};
};

}  // namespace fg
