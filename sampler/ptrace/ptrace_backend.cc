#include "sampler/ptrace/ptrace_backend.h"

#include <fmt/format.h>
#include <sys/ptrace.h>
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
#include "sampler/thread_monitor.h"

namespace fg {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;
using std::chrono::nanoseconds;

constexpr std::size_t kDefaultStackBytes = std::size_t{256} << 10;
constexpr long kTraceOptions = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                               PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD;
constexpr int kCallStop = SIGTRAP | 0x80;

/// The rest of a call that one of our stops cut short, while the thread is made to do it.
struct Completion {
  StoppedThread stopped;  ///< As the first call left it.
  ShortCall rest;
  std::shared_ptr<const ThreadCapture> capture;
  bool is_in_call = false;
};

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
  nanoseconds quiet_since = MonotonicNow();
  nanoseconds next_visit{};
  std::optional<Completion> completion;
};

class PtraceBackend final : public Backend {
 public:
  explicit PtraceBackend(const BackendContext& context);

  void Attach(Target& target) override;
  std::vector<SampledEvent> events() const override {
    return {TimeEvent("cpu-clock", context_.options)};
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
  void HandleCallStop(Tracee& thread);
  void MendCall(Tracee& thread, StoppedThread& stopped, int signal);
  void HandleExec(int pid);
  void HandleExit(Tracee& thread);

  /// With no `state`, ends the thread's present one.
  void NoteState(Tracee& thread, std::optional<ThreadState> state);
  void Visit(Tracee& thread, nanoseconds now);
  nanoseconds TakeCpuTime(Tracee& thread);
  std::shared_ptr<const ThreadCapture> Capture(const Tracee& thread, const Registers& registers);
  void Emit(Tracee& thread, std::shared_ptr<const ThreadCapture> capture);

  BackendContext context_;
  nanoseconds period_;
  bool sampling_ = false;
  bool leaving_ = false;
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
      period_(context.options.period()),
      cautions_{
          "ptrace stops running threads for a moment at each sample: the program runs slower, and "
          "debuggers and set-user-ID programs will not work in it"},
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
  maps_.Relay(pid, ThreadStart{pid, tid, parent, MonotonicNow(), true});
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
  }
}

std::shared_ptr<const ThreadCapture> PtraceBackend::Capture(const Tracee& thread,
                                                            const Registers& registers) {
  const std::size_t size = thread.monitor.ReadMemory(registers.sp(), stack_buffer_);
  if (!maps_.Knows(thread.pid, registers.pc())) maps_.Refresh(thread.pid, thread.tid);
  return std::make_shared<ThreadCapture>(ThreadCapture{
      .registers = registers,
      .stack_address = registers.sp(),
      .stack = {stack_buffer_.data(), stack_buffer_.data() + size},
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
  const nanoseconds weight = TakeCpuTime(thread);
  if (weight <= nanoseconds(0)) return;
  maps_.Hold({.pid = thread.pid,
              .tid = thread.tid,
              .thread_name = thread.monitor.name(),
              .time = now,
              .weight = weight.count(),
              .capture = std::move(capture)});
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
  thread.monitor.ReadState();  // For its name.
  const bool owes_time = sampling_ && thread.last_seen;
  maps_.Relay(thread.pid, ThreadEnd{.thread = {thread.pid, thread.tid, thread.monitor.name()},
                                    .time = MonotonicNow(),
                                    .unsampled = owes_time ? thread.last_seen->cpu_time -
                                                                 thread.accounted_cpu_time
                                                           : nanoseconds()});
  if (thread.tid == thread.pid) maps_.Refresh(thread.pid, thread.tid);
  thread.watched = false;
}

void PtraceBackend::MendCall(Tracee& thread, StoppedThread& stopped, int signal) {
  stopped.HideInterruption();
  const std::optional<SystemCall> call = leaving_ ? std::nullopt : stopped.FinishedCall();
  std::optional<ShortCall> rest =
      call ? ShortCall::Find(thread.monitor, *call, stopped.result()) : std::nullopt;
  if (!rest || (signal != 0 && IsNoticed(thread.tid, signal))) return;
  stopped.Redo(rest->Next());
  thread.completion = {stopped, *std::move(rest), Capture(thread, stopped.registers())};
}

void PtraceBackend::HandleCallStop(Tracee& thread) {
  Completion& completion = *thread.completion;
  completion.is_in_call = !completion.is_in_call;
  if (completion.is_in_call) return;
  const std::optional<StoppedThread> returned = StoppedThread::Read(thread.tid);
  if (returned && completion.rest.Advance(returned->result()) && !leaving_) {
    return completion.stopped.Redo(completion.rest.Next());
  }
  // If a signal ended it, that stop comes next, and finds a short call again.
  completion.stopped.Restore(completion.rest.done());
  thread.completion.reset();
}

void PtraceBackend::HandleStop(int tid, int status) {
  const int event = status >> 16;
  const int signal = WSTOPSIG(status);
  if (event == PTRACE_EVENT_EXEC) HandleExec(tid);
  Tracee& thread = Find(tid);
  const bool requested = std::exchange(thread.interrupted, false);  // Any stop answers a request.
  const auto resume = [&thread](long with_signal) {
    ptrace(thread.completion ? PTRACE_SYSCALL : PTRACE_CONT, thread.tid, nullptr, with_signal);
  };
  if (signal == kCallStop) {
    if (thread.completion) HandleCallStop(thread);
    return resume(0);
  }
  // It was stopped on its way back into the call, and a signal's handler must not find it there.
  if (const std::optional<Completion> undone = std::exchange(thread.completion, std::nullopt)) {
    undone->stopped.Restore(undone->rest.done());
  }

  thread.suspended = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
  if (thread.suspended) {  // Job control: stay stopped.
    NoteState(thread, std::nullopt);
    ptrace(PTRACE_LISTEN, tid, nullptr, nullptr);
    return;
  }

  // Until the thread runs again, there is no point in another stop.
  thread.last_seen = thread.monitor.ReadActivity();
  const int delivered = event == 0 ? signal : 0;
  if (event == PTRACE_EVENT_EXIT) {
    HandleExit(thread);
  } else if (std::optional<StoppedThread> stopped = StoppedThread::Read(tid)) {
    // The CPU time of a thread that fell asleep just now was not spent in that wait.
    if (requested && sampling_ && !stopped->WasWaiting()) {
      Emit(thread, Capture(thread, stopped->registers()));
    }
    // A traced thread is also woken by signals that it ignores.
    if (event == 0 || event == PTRACE_EVENT_STOP) MendCall(thread, *stopped, delivered);
  }
  resume(delivered);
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

void Interrupt(Tracee& thread) {
  thread.interrupted = ptrace(PTRACE_INTERRUPT, thread.tid, nullptr, nullptr) == 0;
}

void PtraceBackend::Visit(Tracee& thread, nanoseconds now) {
  constexpr std::int64_t kFewThreads = 32;
  if (!thread.watched || thread.suspended || now < thread.next_visit) return;
  const auto activity = thread.interrupted ? std::nullopt : thread.monitor.ReadActivity();
  // If it has not answered our request or has not run at all, it is where it was.
  if (thread.interrupted || (activity && activity == thread.last_seen)) {
    if (thread.state && thread.state->state == ThreadState::kRunning) {
      NoteState(thread, ThreadState::kRunnable);
    }
  } else if (thread.monitor.ReadState() == 'R') {
    NoteState(thread, ThreadState::kRunning);
    thread.quiet_since = now;
    if (thread.completion) {
      thread.last_seen = activity;
      Emit(thread, thread.completion->capture);
    } else {
      Interrupt(thread);
    }
  } else {
    NoteState(thread, ThreadState::kBlocked);
    thread.last_seen = activity;
  }
  // In a crowd, those that have long been asleep are visited seldom.
  const std::int64_t crowd = std::ssize(threads_);
  if (crowd > kFewThreads && thread.state && thread.state->state == ThreadState::kBlocked) {
    thread.next_visit =
        now + std::min<nanoseconds>((now - thread.quiet_since) / 2, crowd * microseconds(500));
  }
}

nanoseconds PtraceBackend::Collect(Target& target) {
  HandleEvents(target);
  const nanoseconds start = MonotonicNow();
  if (start < next_round_) return next_round_ - start;

  maps_.RefreshDue();
  if (!sampling_) return milliseconds(100);
  for (auto& [tid, thread] : threads_) Visit(thread, start);

  // Uneven steps keep the rounds from locking on to a loop in the program. With very many threads
  // the rate drops, so that there is time left to let them go again.
  const nanoseconds step = period_ / 2 + period_ * (jitter_() % 1024) / 1024;
  const nanoseconds end = MonotonicNow();
  next_round_ = std::max(std::max(next_round_, start - period_) + step, end + (end - start));
  return next_round_ - end;
}

void PtraceBackend::Finish(Target& target) {
  const auto await = [&](auto is_pending) {
    const nanoseconds deadline = MonotonicNow() + milliseconds(200);
    const auto test = [&](const auto& entry) { return is_pending(entry.second); };
    while (std::ranges::any_of(threads_, test) && MonotonicNow() < deadline) {
      std::this_thread::sleep_for(microseconds(200));
      HandleEvents(target);
    }
  };
  // A request that outlived us would still wake its thread, with nobody to hide that.
  await([](const Tracee& thread) { return thread.interrupted || thread.completion; });
  // A call that is still not whole must at least return all that it has done.
  leaving_ = true;
  for (auto& [tid, thread] : threads_) {
    if (thread.completion) Interrupt(thread);
  }
  await([](const Tracee& thread) { return thread.completion.has_value(); });
  SetSampling(false);
  maps_.Finish();
}

}  // namespace

std::unique_ptr<Backend> MakePtraceBackend(const BackendContext& context) {
  return std::make_unique<PtraceBackend>(context);
}

}  // namespace fg
