#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "base/errors.h"
#include "sampler/procfs.h"
#include "sampler/record_options.h"
#include "sampler/sample.h"
#include "sampler/unwind_queue.h"

namespace fg {

struct RecordResult {
  BackendKind backend{};
  std::vector<SampledEvent> events;
  bool sees_system_time = true;
  SampleCounts counts;
  bool found_beat = false;      ///< See BeatCheck.
  double borrowed_percent = 0;  ///< See Backend.
  RecordingEnd end;             ///< As the sink got it, if there was one period.

  /// These two leave out pauses.
  CpuTime cpu_time;
  std::chrono::nanoseconds wall_time{};

  /// The command's, as wait gives it. Zero for a running process, and for a command that was ended
  /// because the duration was over.
  int wait_status = 0;
  bool interrupted = false;  ///< The recorder got SIGINT.

  std::int64_t heap_samples = 0;  ///< Beside those in `counts`.
  std::string heap_summary;       ///< One line; empty if malloc was not replaced.
};

/// The command could not be run.
class LaunchError : public Error {
 public:
  LaunchError(const std::string& command, int error);
  /// As a shell would give it: 127 if it was not found, else 126.
  int exit_status() const { return exit_status_; }

 private:
  int exit_status_;
};

using NoteHandler = std::function<void(const std::string&)>;
/// Stores a snapshot of the heap, which `fill` gives to a sink as a whole recording. It is called
/// on the thread that feeds the recording's own sink.
using SnapshotHandler = std::function<void(const std::function<void(SampleSink&)>& fill)>;

/// Records a command until it ends, or a running process until it ends, the duration is over or a
/// signal asks us to stop. A command that outlasts the duration is sent SIGTERM.
///
/// Meanwhile, signals to this process are passed on to the command, and this process's children
/// may be waited for: call it from a program's only thread. Throws Error if it cannot record.
RecordResult Record(const RecordOptions& asked, SampleSink& sink, const NoteHandler& note,
                    const SnapshotHandler& on_snapshot = {});

}  // namespace fg
