#include "sampler/ptrace/ptrace_backend.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <random>
#include <thread>
#include <utility>

#include "sampler/clock.h"
#include "sampler/polled_maps.h"
#include "sampler/ptrace/stopped_thread.h"
#include "sampler/ptrace/thread_monitor.h"

namespace fg {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;
using std::chrono::nanoseconds;

constexpr std::size_t kDefaultStackBytes = std::size_t{256} << 10;
constexpr long kTraceOptions = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                               PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

struct Tracee {
  Tracee(int process, int thread) : pid(process), tid(thread), monitor(process, thread) {}

  int pid;
  int tid;
  ThreadMonitor monitor;
  bool watched = true;               ///< False before the command's exec, and when exiting.
  bool suspended = false;            ///< By job control.
  bool interrupted = false;          ///< We asked for a stop, which has not come yet.
  std::optional<TimeInState> state;  ///< Its duration is still open.

  std::optional<ThreadActivity> last_seen;
  nanoseconds accounted_cpu_time{};
  nanoseconds accounted_wall_time = MonotonicNow();

  /// For --wall: where the thread was last found, and whether we woke it from a wait to find out.
  std::shared_ptr<const ThreadCapture> capture;
  bool woken = false;
};

class PtraceBackend final : public Backend {
 public:
  explicit PtraceBackend(const BackendContext& context);

  void Attach(Target& target) override;
  std::vector<SampledEvent> events() const override {
    return {TimeEvent(wall_ ? "wall-clock" : "cpu-clock", context_.options)};
  }
  std::vector<std::string> cautions() const override { return cautions_; }
  void SetSampling(bool on) override;
  nanoseconds Collect(Target& target) override;
  void Finish(Target& target) override;

 private:
  /// Returns an errno, or zero.
  int SeizeProcess(int pid);
  Tracee& Find(int tid);
  void NoteStart(int pid, int tid);

  void HandleEvents(Target& target);
  void HandleStop(int tid, int status);
  void HandleExec(int pid);
  void HandleExit(Tracee& thread);

  /// With no `state`, ends the thread's present one.
  void NoteState(Tracee& thread, std::optional<ThreadState> state);
  void Visit(Tracee& thread);
  void VisitSleeper(Tracee& thread, const std::optional<ThreadActivity>& activity);
  void SampleStopped(Tracee& thread, const StoppedThread& stopped);
  nanoseconds TakeCpuTime(Tracee& thread);
  std::shared_ptr<const ThreadCapture> Capture(const Tracee& thread, const Registers& registers);
  void Emit(Tracee& thread, std::shared_ptr<const ThreadCapture> capture);

  BackendContext context_;
  bool wall_;
  nanoseconds period_;
  bool sampling_ = false;
  std::vector<std::string> cautions_;
  std::map<int, Tracee> threads_;
  PolledMaps maps_;
  std::vector<std::byte> stack_buffer_;
  nanoseconds next_round_{};
  nanoseconds usual_weight_{};
  std::minstd_rand jitter_{std::random_device()()};
};

PtraceBackend::PtraceBackend(const BackendContext& context)
    : context_(context),
      wall_(context.options.wall),
      period_(context.options.period()),
      cautions_{
          "ptrace stops threads for a moment at each sample: the program runs slower, a "
          "blocking write may return short, time-outs may run long, and debuggers and "
          "set-user-ID programs will not work in it"},
      maps_(context.processes, context.queue),
      stack_buffer_(context.options.stack_bytes != 0 ? context.options.stack_bytes
                                                     : kDefaultStackBytes) {
  if (context.restrictions.seccomp_refuses_ptrace) {
    throw Unavailable(ExplainPtraceRefusal(EPERM, context.restrictions));
  }
}

int PtraceBackend::SeizeProcess(int pid) {
  int error = ESRCH;
  bool any = false;
  // Threads that are started meanwhile by one not yet seized show up in the next listing.
  for (bool progress = true; progress;) {
    progress = false;
    for (const int tid : ListThreads(pid)) {
      if (threads_.contains(tid)) continue;
      if (ptrace(PTRACE_SEIZE, tid, nullptr, kTraceOptions) == 0) {
        threads_.try_emplace(tid, pid, tid);
        any = progress = true;
      } else {
        error = errno;
      }
    }
  }
  return any ? 0 : error;
}

void PtraceBackend::Attach(Target& target) {
  RaiseDescriptorLimit();
  for (const int pid : ListProcessTree(target.pid())) {
    const int error = SeizeProcess(pid);
    if (error == 0) {
      if (!target.is_our_child()) maps_.Relay(pid, Process{pid, ReadCommandLine(pid)});
      continue;
    }
    const Obstacle obstacle =
        ExplainPtraceRefusal(error, context_.restrictions, BelongsToAnotherUser(pid));
    if (pid == target.pid()) throw Unavailable(obstacle);
    cautions_.push_back(fmt::format("child process {} is left out: {}", pid, obstacle.cause));
  }
  if (target.is_our_child()) {
    Find(target.pid()).watched = false;
    NoteStart(target.pid(), target.pid());
  }
  SetSampling(!context_.options.paused);
}

Tracee& PtraceBackend::Find(int tid) {
  if (const auto found = threads_.find(tid); found != threads_.end()) return found->second;
  const auto pid = static_cast<int>(ReadStatusField(tid, "Tgid").value_or(tid));
  NoteStart(pid, tid);
  return threads_.try_emplace(tid, pid, tid).first->second;
}

void PtraceBackend::NoteStart(int pid, int tid) {
  const auto parent = static_cast<int>(pid == tid ? ReadStatusField(pid, "PPid").value_or(0) : 0);
  maps_.Relay(pid, ThreadStart{pid, tid, parent, MonotonicNow(), !wall_});
}

void PtraceBackend::NoteState(Tracee& thread, std::optional<ThreadState> state) {
  if (thread.state && thread.state->state == state) return;
  const std::int64_t now = MonotonicNow().count();
  if (thread.state) {
    thread.state->duration = now - thread.state->time;
    maps_.Relay(thread.pid, *std::exchange(thread.state, std::nullopt));
  }
  if (state) thread.state = {{thread.pid, thread.tid, thread.monitor.name()}, *state, now};
}

void PtraceBackend::SetSampling(bool on) {
  sampling_ = on;
  for (auto& [tid, thread] : threads_) {
    NoteState(thread, std::nullopt);
    thread.accounted_cpu_time = thread.monitor.ReadActivity().value_or(ThreadActivity{}).cpu_time;
    thread.accounted_wall_time = MonotonicNow();
  }
}

std::shared_ptr<const ThreadCapture> PtraceBackend::Capture(const Tracee& thread,
                                                            const Registers& registers) {
  // Either way, the read ends where the stack's mapping does.
  const iovec local{stack_buffer_.data(), stack_buffer_.size()};
  const iovec remote{reinterpret_cast<void*>(registers.sp()), stack_buffer_.size()};
  ssize_t size = process_vm_readv(thread.tid, &local, 1, &remote, 1, 0);
  if (size < 0) {
    const Descriptor memory(
        open(fmt::format("/proc/{}/mem", thread.tid).c_str(), O_RDONLY | O_CLOEXEC));
    size = pread(memory.get(), local.iov_base, local.iov_len, static_cast<off_t>(registers.sp()));
  }
  if (!maps_.Knows(thread.pid, registers.pc())) maps_.Refresh(thread.pid, thread.tid);
  return std::make_shared<ThreadCapture>(ThreadCapture{
      .registers = registers,
      .stack_address = registers.sp(),
      .stack = {stack_buffer_.begin(), stack_buffer_.begin() + std::max<ssize_t>(size, 0)},
      .script = context_.queue.ReadScript(thread.pid, thread.tid, /*stands_still=*/true)});
}

nanoseconds PtraceBackend::TakeCpuTime(Tracee& thread) {
  if (!thread.last_seen) return period_;
  // On a busy machine our rounds come in bursts. What a thread used in a long gap is spread over
  // its next samples, or a few heavy ones would decide the profile.
  constexpr int kSamplesAveraged = 32;
  const nanoseconds owed = thread.last_seen->cpu_time - thread.accounted_cpu_time;
  nanoseconds used = std::min(owed, 2 * std::max(period_, usual_weight_));
  usual_weight_ += (used - usual_weight_) / kSamplesAveraged;
  thread.accounted_cpu_time += used;
  return used;
}

void PtraceBackend::Emit(Tracee& thread, std::shared_ptr<const ThreadCapture> capture) {
  const nanoseconds now = MonotonicNow();
  const nanoseconds weight =
      wall_ ? now - std::exchange(thread.accounted_wall_time, now) : TakeCpuTime(thread);
  if (wall_) thread.capture = capture;
  if (weight <= nanoseconds(0)) return;
  maps_.Hold({.pid = thread.pid,
              .tid = thread.tid,
              .thread_name = thread.monitor.name(),
              .time = now,
              .weight = weight.count(),
              .capture = std::move(capture)});
}

void PtraceBackend::SampleStopped(Tracee& thread, const StoppedThread& stopped) {
  thread.woken = stopped.WasWaiting();
  // The CPU time of a thread that fell asleep just now was not spent in that wait.
  if (wall_ || !thread.woken) Emit(thread, Capture(thread, stopped.registers()));
}

void PtraceBackend::HandleExec(int pid) {
  // The thread that called exec has taken over the process's id.
  unsigned long former_tid = 0;
  ptrace(PTRACE_GETEVENTMSG, pid, nullptr, &former_tid);
  for (const int tid : {static_cast<int>(former_tid), pid}) {
    if (auto former = threads_.extract(tid)) NoteState(former.mapped(), std::nullopt);
  }
  maps_.Forget(pid);
  maps_.Relay(pid, Process{pid, ReadCommandLine(pid)});
  Tracee& thread = threads_.try_emplace(pid, pid, pid).first->second;
  thread.accounted_cpu_time = thread.monitor.ReadActivity().value_or(ThreadActivity{}).cpu_time;
}

void PtraceBackend::HandleExit(Tracee& thread) {
  NoteState(thread, std::nullopt);
  thread.monitor.IsRunnable();  // For its name.
  const bool owes_time = sampling_ && thread.last_seen;
  maps_.Relay(thread.pid, ThreadEnd{.thread = {thread.pid, thread.tid, thread.monitor.name()},
                                    .time = MonotonicNow(),
                                    .unsampled = owes_time ? thread.last_seen->cpu_time -
                                                                 thread.accounted_cpu_time
                                                           : nanoseconds()});
  if (thread.tid == thread.pid) maps_.Refresh(thread.pid, thread.tid);
  thread.watched = false;
}

void PtraceBackend::HandleStop(int tid, int status) {
  const int event = status >> 16;
  const int signal = WSTOPSIG(status);
  if (event == PTRACE_EVENT_EXEC) HandleExec(tid);
  Tracee& thread = Find(tid);
  const bool requested = std::exchange(thread.interrupted, false);  // Any stop answers a request.

  if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {  // Job control: stay stopped.
    thread.suspended = true;
    NoteState(thread, std::nullopt);
    ptrace(PTRACE_LISTEN, tid, nullptr, nullptr);
    return;
  }
  if (std::exchange(thread.suspended, false)) thread.accounted_wall_time = MonotonicNow();

  // Until the thread runs again, there is no point in another stop.
  thread.last_seen = thread.monitor.ReadActivity();
  thread.capture.reset();
  if (event == PTRACE_EVENT_EXIT) {
    HandleExit(thread);
  } else if (std::optional<StoppedThread> stopped = StoppedThread::Read(tid)) {
    if (requested && sampling_) SampleStopped(thread, *stopped);
    // A traced thread is also woken by signals that it ignores.
    if (event == 0 || event == PTRACE_EVENT_STOP) stopped->HideInterruption();
  }
  ptrace(PTRACE_CONT, tid, nullptr, static_cast<long>(event == 0 ? signal : 0));
}

void PtraceBackend::HandleEvents(Target& target) {
  int status = 0;
  rusage usage{};
  // Bounded, so that a target that never stops making threads cannot keep us from sampling it.
  for (std::size_t left = threads_.size() + 16; left > 0; --left) {
    const int tid = wait4(-1, &status, __WALL | WNOHANG, &usage);
    if (tid <= 0) return;
    if (WIFSTOPPED(status)) {
      HandleStop(tid, status);
      continue;
    }
    threads_.erase(tid);
    maps_.Forget(tid);  // The first thread is reported last.
    if (tid == target.pid()) target.NoteExit(status, usage);
  }
  kill(getpid(), SIGCHLD);  // There may be more.
}

/// Whether a thread that we woke has done nothing since but go back to the same wait.
bool IsBackAsleep(const Tracee& thread, const std::optional<ThreadActivity>& activity,
                  const std::optional<BlockedCall>& call) {
  constexpr microseconds kCostOfRestart{300};
  if (!thread.woken || !thread.capture) return false;
  if (call && call->sp != thread.capture->registers.sp()) return false;
  if (!activity || !thread.last_seen) return call.has_value();
  return activity->times_run <= thread.last_seen->times_run + 1 &&
         activity->cpu_time - thread.last_seen->cpu_time < kCostOfRestart;
}

void Interrupt(Tracee& thread) {
  thread.interrupted = ptrace(PTRACE_INTERRUPT, thread.tid, nullptr, nullptr) == 0;
}

/// A wait is interrupted once at most, since a restarted time-out may begin again from zero.
void PtraceBackend::VisitSleeper(Tracee& thread, const std::optional<ThreadActivity>& activity) {
  const std::optional<BlockedCall> call = thread.monitor.ReadBlockedCall();
  if (IsBackAsleep(thread, activity, call)) {
    Emit(thread, thread.capture);
  } else if (call && StopDisturbs(call->number)) {
    // These two registers are enough, unless a caller keeps a frame pointer.
    Registers registers(kHostArch, call->pc);
    registers.Set(registers.sp_number(), call->sp);
    Emit(thread, Capture(thread, registers));
  } else {
    Interrupt(thread);
    return;
  }
  thread.last_seen = activity;
  if (activity) thread.woken = false;
}

void PtraceBackend::Visit(Tracee& thread) {
  if (!thread.watched || thread.suspended) return;
  const auto activity = thread.interrupted ? std::nullopt : thread.monitor.ReadActivity();
  // If it has not answered our request or has not run at all, it is where it was.
  if (thread.interrupted || (activity && activity == thread.last_seen)) {
    if (thread.state && thread.state->state == ThreadState::kRunning) {
      NoteState(thread, ThreadState::kRunnable);
    }
    if (thread.capture && !thread.interrupted) Emit(thread, thread.capture);
  } else if (thread.monitor.IsRunnable()) {
    NoteState(thread, ThreadState::kRunning);
    Interrupt(thread);
  } else {
    NoteState(thread, ThreadState::kBlocked);
    if (wall_) {
      VisitSleeper(thread, activity);
    } else {
      thread.last_seen = activity;
    }
  }
}

nanoseconds PtraceBackend::Collect(Target& target) {
  HandleEvents(target);
  const nanoseconds start = MonotonicNow();
  if (start < next_round_) return next_round_ - start;

  maps_.RefreshDue();
  if (!sampling_) return milliseconds(100);
  for (auto& [tid, thread] : threads_) Visit(thread);

  // Uneven steps keep the rounds from locking on to a loop in the program. With very many threads
  // the rate drops, so that there is time left to let them go again.
  const nanoseconds step = period_ / 2 + period_ * (jitter_() % 1024) / 1024;
  const nanoseconds end = MonotonicNow();
  next_round_ = std::max(std::max(next_round_, start - period_) + step, end + (end - start));
  return next_round_ - end;
}

void PtraceBackend::Finish(Target& target) {
  // A request that outlived us would still wake its thread, with nobody to hide that.
  const auto unanswered = [](const auto& entry) { return entry.second.interrupted; };
  const nanoseconds deadline = MonotonicNow() + milliseconds(200);
  while (std::any_of(threads_.begin(), threads_.end(), unanswered) && MonotonicNow() < deadline) {
    std::this_thread::sleep_for(microseconds(200));
    HandleEvents(target);
  }
  SetSampling(false);
  maps_.Finish();
}

}  // namespace

std::unique_ptr<Backend> MakePtraceBackend(const BackendContext& context) {
  return std::make_unique<PtraceBackend>(context);
}

}  // namespace fg
