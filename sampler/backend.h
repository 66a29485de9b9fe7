#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sampler/departures.h"
#include "sampler/obstacles.h"
#include "sampler/record_options.h"
#include "sampler/sample.h"
#include "sampler/target.h"
#include "sampler/thread_switch.h"
#include "sampler/unwind_queue.h"
#include "symbols/process/process_table.h"

namespace fg {

/// What a back end works with. All of it outlives the back end.
struct BackendContext {
  const RecordOptions& options;
  const Restrictions& restrictions;
  ProcessTable& processes;
  UnwindQueue& queue;
};

/// The event of a back end that samples CPU time.
inline SampledEvent TimeEvent(std::string name, const RecordOptions& options) {
  return {.name = std::move(name),
          .is_time = true,
          .kind = MetricKind::kCpu,
          .period = options.period().count()};
}

/// One way of capturing threads. The constructor and Attach throw Unavailable. All calls come
/// from one thread, which ends with the recording.
class Backend {
 public:
  virtual ~Backend() = default;

  /// What a command needs in its environment.
  virtual Environment environment() const { return {}; }

  /// Follows `target`, its threads and its descendants from now on, or from the exec of a command
  /// that is still held. Sampling is on unless the options say paused.
  virtual void Attach(Target& target) = 0;

  virtual std::vector<SampledEvent> events() const = 0;

  /// Has Collect append every switch of a thread to `log` from now on, if it knows of them.
  virtual bool LogSwitches(std::vector<ThreadSwitch>& /*log*/) { return false; }

  /// Whether time in system calls is sampled.
  virtual bool sees_system_time() const { return true; }

  /// For a back end whose samples are evenly spaced; see BeatCheck.
  virtual bool FoundBeat() const { return false; }
  /// The share of the time, in percent, that is in samples which stand for other threads too.
  virtual double BorrowedPercent() const { return 0; }

  /// What the user should know before the recording starts.
  virtual std::vector<std::string> cautions() const { return {}; }

  /// Those that, with O_ASYNC, send a signal as soon as there is a sample to collect.
  virtual std::vector<int> descriptors() const { return {}; }

  virtual void SetSampling(bool on) = 0;

  /// Moves new samples to the queue, and keeps `target.ended()` up to date. Never waits. Returns
  /// how soon to call it again; SIGCHLD is also a reason to.
  virtual std::chrono::nanoseconds Collect(Target& target) = 0;

  /// Drops what it keeps of threads whose ends it did not hear of.
  virtual void Forget(Departures& /*departures*/) {}

  /// Stops sampling for good, and moves all that remains to the queue.
  virtual void Finish(Target& target) = 0;
};

}  // namespace fg
