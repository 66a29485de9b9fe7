#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sampler/backend.h"
#include "sampler/thread_monitor.h"
#include "sampler/waits/news.h"
#include "sampler/waits/watch/call_reasons.h"
#include "sampler/waits/watch/lock_watch.h"

namespace fg::waits {

/// Finds out when each thread runs and is blocked, and glimpses blocked threads without stopping
/// them. All that it learns goes into `news`.
class Tracker {
 public:
  Tracker(const BackendContext& context, News& news);
  virtual ~Tracker() = default;

  /// Called once, before any round.
  virtual void Begin(const Target& target, bool recording) = 0;
  virtual void SetRecording(bool on) = 0;

  /// Looks at the threads. Rounds must come at random moments.
  virtual void Round(Nanos now) = 0;
  /// Brings the names in `news`, and its `complete_until`, up to date.
  virtual void Summarize(Nanos now) = 0;
  /// Ends the threads whose exits it did not hear of.
  virtual void Forget(Departures& /*departures*/) {}
  /// Completes `news` up to now.
  virtual void Finish() = 0;

  /// What the threads have done since this was last taken.
  struct Load {
    std::size_t threads = 0;
    Nanos cpu_time = 0;
    std::int64_t brief_waits = 0;  ///< Those so short that a round may miss them.
    bool has_lock_waiters = false;
  };
  Load TakeLoad();

  /// The errno with which a glimpse was refused, or zero.
  int refusal() const { return refusal_; }

 protected:
  static constexpr Nanos kBriefWait = 20 * kMillisecond;

  virtual ThreadMonitor* FindThread(std::int32_t tid) = 0;
  virtual std::size_t CountThreads() const = 0;

  struct Capture {
    BlockedCall call;
    RawSample sample;  ///< All but its address space.
    Nanos until = 0;
  };
  /// Nothing unless the thread is blocked.
  std::optional<Capture> CaptureBlocked(ThreadMonitor& thread);
  /// Finds out what the thread waits for, which may take longer than the wait lasts.
  void Report(ThreadMonitor& thread, const Capture& capture);

  BackendContext context_;
  News& news_;
  Load load_;
  LockWatch locks_;

 private:
  CallReasons reasons_;
  std::vector<std::byte> stack_buffer_;
  int refusal_ = 0;
};

}  // namespace fg::waits
