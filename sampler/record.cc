#include "sampler/record.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <functional>
#include <future>
#include <memory>
#include <thread>
#include <utility>

#include "sampler/attachment.h"
#include "sampler/clock.h"
#include "sampler/cpu_limits.h"
#include "sampler/departures.h"
#include "sampler/ending.h"
#include "sampler/heap/heap_recording.h"
#include "sampler/late_names.h"
#include "sampler/periods.h"
#include "sampler/priority.h"
#include "sampler/region_listener.h"
#include "sampler/summary.h"
#include "sampler/waits/watch/wait_backend.h"

namespace fg {
namespace {

using std::chrono::nanoseconds;

/// A process that is not our child takes its account of CPU time with it when it ends.
constexpr std::chrono::milliseconds kCpuTimeInterval{500};

nanoseconds CalendarNow() { return std::chrono::system_clock::now().time_since_epoch(); }

Environment Merged(Environment first, Environment second) {
  first.merge(second);
  return first;
}

/// The recorder's main loop: it keeps a back end going, and acts on signals, regions and time.
class Session {
 public:
  Session(const BackendContext& context, HeapRecording& heap, ScriptFrames& scripts,
          SignalQueue& signals, const NoteHandler& note, Environment environment)
      : options_(context.options),
        heap_(heap),
        scripts_(scripts),
        processes_(context.processes),
        queue_(context.queue),
        signals_(signals),
        note_(note),
        attachment_(WithWaits(
            AttachBest(context, signals,
                       heap.AddTo(Merged(std::move(environment), regions_.environment()))),
            context, note)),
        backend_(*attachment_.backend),
        target_(*attachment_.target),
        result_{.backend = attachment_.kind,
                .events = backend_.events(),
                .sees_system_time = backend_.sees_system_time()} {}

  /// Sets the moment from which time is counted.
  RecordingStart Begin();
  RecordResult Run();
  /// After Run: that of the target, if it has ended.
  const std::optional<ThreadEnd>& last_end() const { return last_end_; }

 private:
  /// Whether there is anything to serve from the regions' sockets.
  bool Wait(nanoseconds timeout);
  void WakeAtEachSample(bool on);
  void HandleSignal(const SignalQueue::Signal& signal);
  void HandleRegion(bool any_open);
  void TakeSnapshot(std::shared_ptr<const void> waiter = {});
  void HandleTime();
  void EndPeriod();
  /// Drops what this thread keeps of the processes that have ended, and of their code.
  void ForgetEnded();
  void SetSampling(bool on);
  /// Adds the time since the last call to the result, if it was recorded.
  void Account();

  const RecordOptions& options_;
  HeapRecording& heap_;
  ScriptFrames& scripts_;
  ProcessTable& processes_;
  UnwindQueue& queue_;
  SignalQueue& signals_;
  const NoteHandler& note_;
  RegionListener regions_;
  Attachment attachment_;
  Backend& backend_;
  Target& target_;
  RecordResult result_;

  bool sampling_ = false;
  bool wakes_at_each_sample_ = false;
  Ending ending_;
  std::optional<ThreadEnd> last_end_;
  bool leaving_ = false;  ///< Without waiting for the target to end.
  bool told_of_regions_ = false;
  bool told_of_snapshots_ = false;
  nanoseconds deadline_ = nanoseconds::max();
  nanoseconds period_end_ = nanoseconds::max();
  nanoseconds calendar_offset_ = CalendarNow() - MonotonicNow();
  Departures departures_;
  nanoseconds next_forgetting_{};
  nanoseconds accounted_at_{};
  CpuTime accounted_cpu_time_;
};

RecordingStart Session::Begin() {
  Account();
  utsname system{};
  uname(&system);
  const auto wall = std::ranges::find(result_.events, MetricKind::kWall, &SampledEvent::kind);
  return {
      .events = result_.events,
      .host = system.nodename,
      .date = (accounted_at_ + calendar_offset_).count(),
      .default_event = options_.waits ? static_cast<std::size_t>(wall - result_.events.begin()) : 0,
      .cpus = CountUsableCpus(target_.pid())};
}

void Session::Account() {
  const nanoseconds now = MonotonicNow();
  const CpuTime used = target_.ReadCpuTime();
  if (sampling_) {
    result_.wall_time += now - accounted_at_;
    result_.cpu_time.total += used.total - accounted_cpu_time_.total;
    result_.cpu_time.system += used.system - accounted_cpu_time_.system;
    if (!options_.paused) result_.cpu_time.faults = used.faults;
  }
  accounted_at_ = now;
  accounted_cpu_time_ = used;
}

void Session::SetSampling(bool on) {
  if (on == sampling_ || (on && ending_.out_of_time)) return;
  Account();
  sampling_ = on;
  backend_.SetSampling(on);
  heap_.SetSampling(on);
}

void Session::HandleSignal(const SignalQueue::Signal& signal) {
  if (signal.number == SIGCHLD) return;
  if (signal.number == options_.snapshot_signal) return TakeSnapshot();
  if (signal.number == options_.toggle_signal) {
    SetSampling(!sampling_);
    note_(sampling_ ? "recording" : "paused");
    return;
  }
  ending_.signals_passed.set(static_cast<std::size_t>(signal.number));
  if (!target_.is_our_child()) {
    leaving_ = true;
  } else if (!signal.from_terminal && !target_.ended()) {
    kill(target_.pid(), signal.number);
  }
}

void Session::HandleRegion(bool any_open) {
  if (options_.paused) {
    SetSampling(any_open);
  } else if (!std::exchange(told_of_regions_, true)) {
    note_("the program marks regions, but all of it is recorded; --paused records only those");
  }
}

void Session::TakeSnapshot(std::shared_ptr<const void> waiter) {
  if (heap_.TakeSnapshot(std::move(waiter)) || std::exchange(told_of_snapshots_, true)) return;
  note_("no snapshot is written: that needs --heap, and a command whose malloc can be replaced");
}

void Session::ForgetEnded() {
  constexpr std::chrono::seconds kLatestRecord{1};
  const nanoseconds now = MonotonicNow();
  if (now < next_forgetting_) return;
  next_forgetting_ = now + kForgettingInterval;
  departures_.Begin(now, now - kLatestRecord);
  backend_.Forget(departures_);
  scripts_.ForgetProcesses(departures_);
  processes_.Forget([this](std::int32_t id) { return departures_.HasLeft(id); });
  ModulesInUse mapped = processes_.MappedModules();
  scripts_.ListInterpreters(mapped);
  processes_.RetireModules(mapped);
}

void Session::EndPeriod() {
  // Looking for a beat takes many milliseconds.
  constexpr std::chrono::seconds kShortestWithBeat{10};
  const nanoseconds length = *options_.every;
  Account();
  // The periods' dates fit together exactly, unless the clock was set or the machine slept.
  const nanoseconds offset = CalendarNow() - MonotonicNow();
  if (std::chrono::abs(offset - calendar_offset_) > std::chrono::seconds(1)) {
    calendar_offset_ = offset;
  }
  PeriodEnd end{
      .time = accounted_at_, .date = (accounted_at_ + calendar_offset_).count(), .so_far = result_};
  end.so_far.counts.lost = queue_.lost();
  end.so_far.found_beat = length >= kShortestWithBeat && backend_.FoundBeat();
  end.so_far.borrowed_percent = backend_.BorrowedPercent();
  queue_.Push(std::make_shared<const PeriodEnd>(std::move(end)));
  period_end_ += (accounted_at_ - period_end_) / length * length + length;
  ForgetEnded();
}

void Session::HandleTime() {
  const nanoseconds now = MonotonicNow();
  if (now >= period_end_ && now < deadline_) EndPeriod();
  if (!target_.is_our_child() && now - accounted_at_ >= kCpuTimeInterval) Account();
  if (now < deadline_) return;
  deadline_ = period_end_ = nanoseconds::max();
  ending_.out_of_time = true;
  SetSampling(false);
  if (target_.is_our_child()) {
    kill(target_.pid(), SIGTERM);
  } else {
    leaving_ = true;
  }
}

// It costs the target an interrupt for each sample, so only an interpreter's frames are worth it.
// SIGCHLD already means no more than "look again".
void Session::WakeAtEachSample(bool on) {
  if (std::exchange(wakes_at_each_sample_, on) == on) return;
  const f_owner_ex this_thread{.type = F_OWNER_TID, .pid = gettid()};
  for (const int samples : backend_.descriptors()) {
    if (fcntl(samples, F_SETSIG, SIGCHLD) == 0 && fcntl(samples, F_SETOWN_EX, &this_thread) == 0) {
      fcntl(samples, F_SETFL, on ? O_ASYNC : 0);
    }
  }
}

bool Session::Wait(nanoseconds timeout) {
  WakeAtEachSample(queue_.is_in_a_hurry());
  const auto [start, stop, snapshot] = regions_.descriptors();
  std::vector<pollfd> watched{
      {signals_.descriptor(), POLLIN}, {start, POLLIN}, {stop, POLLIN}, {snapshot, POLLIN}};
  timeout = std::max(std::min(timeout, std::min(deadline_, period_end_) - MonotonicNow()),
                     nanoseconds(0));
  const auto whole = std::chrono::duration_cast<std::chrono::seconds>(timeout);
  const timespec limit{.tv_sec = whole.count(), .tv_nsec = (timeout - whole).count()};
  ppoll(watched.data(), watched.size(), &limit, nullptr);
  return watched[1].revents != 0 || watched[2].revents != 0 || watched[3].revents != 0;
}

RecordResult Session::Run() {
  for (const std::string& caution : backend_.cautions()) note_(caution);
  if (options_.paused && options_.toggle_signal != 0) {
    note_(fmt::format("paused; `kill -{} {}` starts and stops recording", options_.toggle_signal,
                      getpid()));
  }
  sampling_ = !options_.paused;
  if (options_.duration) deadline_ = accounted_at_ + *options_.duration;
  if (options_.every) period_end_ = accounted_at_ + *options_.every;
  GetAheadOfTarget();
  target_.Release();

  for (nanoseconds pause{}; !target_.ended() && !leaving_; pause = backend_.Collect(target_)) {
    if (Wait(std::min(pause, heap_.Collect(target_)))) {
      regions_.Serve(target_.pid(), [this](bool open) { HandleRegion(open); });
      if (auto caller = regions_.TakeSnapshotCall(target_.pid())) TakeSnapshot(std::move(caller));
    }
    while (const std::optional<SignalQueue::Signal> signal = signals_.Take()) HandleSignal(*signal);
    HandleTime();
  }
  // Ctrl-C may have ended the command before we heard of it.
  while (const std::optional<SignalQueue::Signal> signal = signals_.Take()) HandleSignal(*signal);
  Account();
  if (target_.ended()) last_end_ = {.thread = {.pid = target_.pid()}, .time = accounted_at_};
  backend_.Finish(target_);
  heap_.Finish();

  if (const int error = target_.LaunchError()) throw LaunchError(options_.command.front(), error);
  const int status = target_.wait_status();
  const bool we_ended_it =
      ending_.out_of_time && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM;
  result_.wait_status = we_ended_it ? 0 : status;
  result_.interrupted = ending_.signals_passed[SIGINT];
  result_.found_beat = backend_.FoundBeat();
  result_.borrowed_percent = backend_.BorrowedPercent();
  result_.end.elapsed = result_.wall_time.count();
  ending_.wait_status = status;
  if (target_.is_our_child()) JudgeEnding(ending_, result_.end);
  return result_;
}

}  // namespace

LaunchError::LaunchError(const std::string& command, int error)
    : Error(fmt::format("cannot run {}: {}", command, std::strerror(error))),
      exit_status_(error == ENOENT ? 127 : 126) {}

RecordResult Record(const RecordOptions& asked, SampleSink& sink, const NoteHandler& note,
                    const SnapshotHandler& on_snapshot) {
  SignalQueue signals({asked.toggle_signal, asked.snapshot_signal});
  const Restrictions restrictions = ReadRestrictions();
  ModuleSet modules(asked.symbol_paths, {.live = true});
  ProcessTable processes(modules);
  if (asked.every) processes.TrackSnapshots();
  RuntimeOptions runtimes(asked);
  LateNames named(sink, runtimes);
  ScriptFrames scripts(modules, processes, asked.interpreter_frames);
  const auto periods =
      asked.every ? std::make_unique<Periods>(named, modules, scripts, runtimes) : nullptr;
  UnwindQueue queue(&scripts, periods.get());
  HeapRecording heap(runtimes.options(), restrictions, modules, queue);
  const RecordOptions& options = heap.options();
  std::optional<ThreadEnd> last_end;

  std::packaged_task<RecordResult()> run([&] {
    Session session({options, restrictions, processes, queue}, heap, scripts, signals, note,
                    runtimes.environment());
    queue.Start(periods ? periods->sink() : named, heap.Start(session.Begin(), named, on_snapshot));
    RecordResult result = session.Run();
    last_end = session.last_end();
    return result;
  });
  // On a thread of its own, whose end releases every traced thread without stopping it. This one
  // does nothing meanwhile: what it had open at the fork would reach the command, and under UBSan
  // even a method call opens a pipe.
  std::thread(std::ref(run)).join();
  RecordResult result = run.get_future().get();
  result.counts = queue.Finish(last_end);
  result.end.lost_samples = result.counts.lost;
  if (last_end) runtimes.ObserveCommand(last_end->thread.pid);
  if (periods) periods->Finish(result);
  std::ranges::move(FindShortcomings(result, options), std::back_inserter(result.end.shortcomings));
  heap.Conclude(result);
  std::ranges::move(scripts.TakeShortcomings(), std::back_inserter(result.end.shortcomings));
  std::ranges::move(runtimes.Notes(), std::back_inserter(result.end.shortcomings));
  if (!periods) named.Finish(result.end);
  runtimes.RemoveMaps();
  return result;
}

}  // namespace fg
