// The library that the timer back end preloads. It gives each thread a timer on its own CPU clock,
// whose signal copies the thread's stack to the recorder. The handler never unwinds, allocates or
// locks, so it cannot deadlock with the code that it interrupts. No C++ runtime is used.

#include <pthread.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "sampler/agent/mailbox_writer.h"
#include "sampler/agent/next.h"
#include "sampler/agent/signal_stack.h"
#include "sampler/agent/system.h"

namespace fg::agent {
namespace {

/// Ignored by default, so one that is left pending across exec, or whose handler is removed behind
/// our back, is harmless. SIGPROF would be fatal, and belongs to gprof and other profilers.
constexpr int kSignal = SIGURG;

using MaskFunction = int(int, const sigset_t*, sigset_t*);
constinit Next<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)> next_pthread_create(
    "pthread_create");
constinit Next<int(thrd_t*, thrd_start_t, void*)> next_thrd_create("thrd_create");
constinit Next<int(int, const struct sigaction*, struct sigaction*)> next_sigaction("sigaction");
constinit Next<sighandler_t(int, sighandler_t)> next_signal("signal");
constinit Next<MaskFunction> next_sigprocmask("sigprocmask");
constinit Next<MaskFunction> next_pthread_sigmask("pthread_sigmask");
constinit Next<int(void*)> next_dlclose("dlclose");

struct ThreadState {
  StackBounds stack;
  timer_t timer{};
  bool has_timer = false;
  bool sampled = false;
  std::int64_t accounted_time = 0;
  std::int64_t start = 0;  ///< Zero once the recorder knows it.
  std::uint64_t random = 0;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadState this_thread;

std::atomic<bool> active{false};
std::atomic<std::int64_t> unclaimed_time{0};  ///< What ended threads used after their last sample.
pthread_key_t exit_hook;
std::int64_t tick = 0;             ///< The kernel looks at CPU timers this often.
struct sigaction programs_action;  ///< What the program believes that kSignal does.
/// By signal, whether we have added ours to the mask of the program's handler.
constinit std::array<std::atomic<bool>, NSIG> masks_ours{};

void PassToProgram(int signal, siginfo_t* info, void* context) {
  const struct sigaction& action = programs_action;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

/// A first sample also stands for threads, or processes, that were too short to get one.
std::int64_t WeighFirstSample(std::int64_t used) {
  constexpr std::int64_t kMostPeriodsClaimed = 16;
  const std::int64_t period = std::max(SamplingPeriod(), tick);
  if (syscall(SYS_gettid) == getpid()) return std::max(used, period);
  const std::int64_t unclaimed = unclaimed_time.exchange(0);
  const std::int64_t claimed = std::min(unclaimed, kMostPeriodsClaimed * period);
  unclaimed_time += unclaimed - claimed;
  return used + claimed;
}

timespec ToTimespec(std::int64_t nanoseconds) {
  return {.tv_sec = nanoseconds / 1'000'000'000, .tv_nsec = nanoseconds % 1'000'000'000};
}

/// Sets the next sample to a random point from `earliest` on and within `spread` of that.
void Schedule(std::int64_t earliest, std::int64_t spread) {
  constexpr std::int64_t kSoonest = 20'000;
  ThreadState& thread = this_thread;
  thread.random = thread.random * 6364136223846793005U + 1442695040888963407U;
  const auto draw = static_cast<std::int64_t>(thread.random >> 16U);
  const itimerspec schedule{.it_interval = ToTimespec(SamplingPeriod()),
                            .it_value = ToTimespec(std::max(earliest, kSoonest) +
                                                   draw % std::max<std::int64_t>(spread, 1))};
  timer_settime(thread.timer, 0, &schedule, nullptr);
}

void TakeSample(const ucontext_t& context) {
  // A signal that was held back says nothing of where the time went meanwhile.
  constexpr std::int64_t kMostPeriodsInSample = 16;
  ThreadState& thread = this_thread;
  const std::int64_t period = SamplingPeriod();
  const std::int64_t now = ReadClock(CLOCK_THREAD_CPUTIME_ID);
  const std::int64_t used =
      std::min(now - thread.accounted_time, kMostPeriodsInSample * std::max(period, tick));
  if (IsSampling()) {
    const std::int64_t weight = thread.sampled ? used : WeighFirstSample(used);
    if (!PostSample(context, thread.stack, weight, thread.start)) return;
    thread.start = 0;
  }
  thread.accounted_time = now;
  thread.sampled = true;
  // Uneven steps keep the samples from locking on to a beat. The next tick adds half of itself.
  if (period > tick && thread.has_timer) Schedule((period - tick) / 2, period);
}

void HandleSignal(int signal, siginfo_t* info, void* context) {
  if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &active) {
    PassToProgram(signal, info, context);
    return;
  }
  const int saved_errno = errno;
  TakeSample(*static_cast<const ucontext_t*>(context));
  errno = saved_errno;
}

void StartTimer() {
  ThreadState& thread = this_thread;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kSignal;
  event.sigev_value.sival_ptr = &active;
  event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
  thread.has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &thread.timer) == 0;
  if (!thread.has_timer) return;
  thread.sampled = false;
  thread.accounted_time = ReadClock(CLOCK_THREAD_CPUTIME_ID);
  thread.start = ReadClock(CLOCK_MONOTONIC);
  thread.random = static_cast<std::uint64_t>(thread.start);

  // The first sample comes at a random point in the period, so every moment has the same chance.
  // The wait for the next tick supplies part of that randomness.
  Schedule(0, SamplingPeriod() - tick);
}

void LeaveThisThread(void* /*unused*/) {
  ThreadState& thread = this_thread;
  if (std::exchange(thread.has_timer, false)) {
    timer_delete(thread.timer);
    if (IsSampling()) unclaimed_time += ReadClock(CLOCK_THREAD_CPUTIME_ID) - thread.accounted_time;
    if (thread.start == 0) PostThreadEnd();
  }
  ReleaseSignalStack();
}

StackBounds FindStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* start = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  const auto low = reinterpret_cast<std::uintptr_t>(start);
  return {.low = low, .high = low + size};
}

[[gnu::noinline]] void FollowThisThread() {
  if (this_thread.has_timer) return;
  this_thread.stack = FindStack();
  sigset_t ours;
  sigemptyset(&ours);
  sigaddset(&ours, kSignal);
  next_pthread_sigmask.get()(SIG_UNBLOCK, &ours, nullptr);
  pthread_setspecific(exit_hook, &this_thread);
  if (AcquireSignalStack()) StartTimer();
}

void FollowForkedChild() {
  NoteFork();
  unclaimed_time = 0;
  if (AcquireSignalStack()) StartTimer();  // Timers are not inherited.
}

/// The program's alternate stack may have room for its handler or for ours, but not for both. A
/// handler with SA_NODEFER may leave by longjmp, which would keep ours blocked for good.
int ChangeOtherAction(int number, const struct sigaction* action, struct sigaction* old_action) {
  const bool add_ours = action != nullptr &&
                        (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) == SA_ONSTACK &&
                        sigismember(&action->sa_mask, kSignal) == 0;
  struct sigaction changed {};
  if (add_ours) {
    changed = *action;
    sigaddset(&changed.sa_mask, kSignal);
  }
  const int result = next_sigaction.get()(number, add_ours ? &changed : action, old_action);
  if (result != 0) return result;
  std::atomic<bool>& masks = masks_ours[static_cast<std::size_t>(number)];
  if (old_action != nullptr && masks) sigdelset(&old_action->sa_mask, kSignal);
  if (action != nullptr) masks = add_ours;
  return 0;
}

void SetUp() {
  if (!OpenMailbox() || pthread_key_create(&exit_hook, LeaveThisThread) != 0) return;
  PostCommand();
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  tick = resolution.tv_nsec;

  if (next_sigaction.get()(kSignal, nullptr, &programs_action) != 0) return;
  if (!MeasureSignalFrame(kSignal)) return;
  struct sigaction action {};
  action.sa_sigaction = HandleSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  if (next_sigaction.get()(kSignal, &action, nullptr) != 0) return;
  pthread_atfork(nullptr, nullptr, FollowForkedChild);
  active = true;
}

/// Another library's constructor may start a thread before ours has run.
bool EnsureSetUp() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, SetUp);
  return active;
}

[[gnu::constructor]] void OnLoad() {
  const int saved_errno = errno;
  // Programs call these in signal handlers, where dlsym is not safe.
  next_sigaction.get();
  next_signal.get();
  next_sigprocmask.get();
  next_pthread_sigmask.get();
  if (EnsureSetUp()) FollowThisThread();
  errno = saved_errno;
}

[[gnu::destructor]] void OnExit() {
  if (!active) return;
  PostMapsIfNeeded();
  if (this_thread.has_timer && this_thread.start == 0) PostThreadEnd();
}

template <typename Result>
struct ThreadStart {
  Result (*function)(void*);
  void* argument;
};

template <typename Result>
Result RunThread(void* allocation) {
  const ThreadStart<Result> start = *static_cast<ThreadStart<Result>*>(allocation);
  std::free(allocation);
  FollowThisThread();
  return start.function(start.argument);  // A tail call, so that no stack shows the agent.
}

/// Starts a thread through `create`, which returns zero on success.
template <typename Result, typename Create>
int StartThread(Result (*function)(void*), void* argument, Create create) {
  void* allocation = EnsureSetUp() ? std::malloc(sizeof(ThreadStart<Result>)) : nullptr;
  if (allocation == nullptr) return create(function, argument);
  *static_cast<ThreadStart<Result>*>(allocation) = {function, argument};
  const int error = create(RunThread<Result>, allocation);
  if (error != 0) std::free(allocation);
  return error;
}

int ChangeMask(MaskFunction* change, int how, const sigset_t* mask, sigset_t* old_mask) {
  if (!active || mask == nullptr || how == SIG_UNBLOCK) return change(how, mask, old_mask);
  sigset_t without_ours = *mask;
  sigdelset(&without_ours, kSignal);
  return change(how, &without_ours, old_mask);
}

}  // namespace
}  // namespace fg::agent

// The functions that the agent replaces: to meet new threads, to keep its signal working whatever
// the program does with its own, and to report a library before it is unloaded.
#pragma GCC visibility push(default)
extern "C" {

namespace agent = fg::agent;

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                   void* argument) noexcept {
  return agent::StartThread(function, argument, [=](void* (*start)(void*), void* data) {
    return agent::next_pthread_create.get()(thread, attributes, start, data);
  });
}

int thrd_create(thrd_t* thread, thrd_start_t function, void* argument) {
  return agent::StartThread(function, argument, [=](thrd_start_t start, void* data) {
    return agent::next_thrd_create.get()(thread, start, data);
  });
}

int sigaction(int number, const struct sigaction* action, struct sigaction* old_action) noexcept {
  if (number != agent::kSignal) return agent::ChangeOtherAction(number, action, old_action);
  if (!agent::active) return agent::next_sigaction.get()(number, action, old_action);
  const struct sigaction previous = agent::programs_action;
  if (action != nullptr) agent::programs_action = *action;
  if (old_action != nullptr) *old_action = previous;
  return 0;
}

sighandler_t signal(int number, sighandler_t handler) noexcept {
  if (number != agent::kSignal || !agent::active) return agent::next_signal.get()(number, handler);
  const sighandler_t previous = agent::programs_action.sa_handler;
  agent::programs_action = {};
  agent::programs_action.sa_handler = handler;
  return previous;
}

int sigaltstack(const stack_t* stack, stack_t* old_stack) noexcept {
  return agent::ChangeSignalStack(stack, old_stack, agent::kSignal);
}

int sigprocmask(int how, const sigset_t* mask, sigset_t* old_mask) noexcept {
  return agent::ChangeMask(agent::next_sigprocmask.get(), how, mask, old_mask);
}

int pthread_sigmask(int how, const sigset_t* mask, sigset_t* old_mask) noexcept {
  return agent::ChangeMask(agent::next_pthread_sigmask.get(), how, mask, old_mask);
}

int dlclose(void* library) noexcept {
  if (agent::active) agent::PostMapsIfNeeded();
  return agent::next_dlclose.get()(library);
}

}  // extern "C"
#pragma GCC visibility pop
