#include "model/waits/reasons.h"

#include <algorithm>
#include <string>

#include "model/names/word_lists.h"

namespace fg {
namespace {

/// Without the prefixes and suffixes of the kernel's entry points and of glibc's aliases.
std::string_view BareName(std::string_view name) {
  name = name.substr(0, name.find('@'));
  for (bool changed = true; changed;) {
    changed = false;
    for (const std::string_view prefix : {"_", "GI_", "libc_", "x64_", "arm64_", "ia32_", "se_",
                                          "do_", "sys_", "SyS_", "ksys_", "new_"}) {
      changed |= ConsumePrefix(name, prefix);
    }
  }
  ConsumeSuffix(name, "_nocancel");
  ConsumeSuffix(name, "64");
  return name;
}

bool IsFutexCall(std::string_view name) {
  return StartsWithAny(name, {"futex", "lll_", "pthread_", "sem_"});
}

bool IsPreemption(std::string_view name) {
  return StartsWithAny(
      name, {"preempt_schedule", "cond_resched", "sched_yield", "asm_sysvec_", "exit_to_user_mode",
             "exit_to_usermode", "irqentry_exit", "retint_", "notify_resume"});
}

std::optional<ThreadState> JudgeCall(std::string_view name) {
  using enum ThreadState;
  if (StartsWithAny(name, {"signal_stop", "get_signal", "ptrace_stop"})) return kBlocked;
  if (StartsWithAny(name, {"pipe_", "anon_pipe_", "fifo_open", "msgrcv", "mq_timed"})) return kPipe;
  if (StartsWithAny(name, {"tcp_", "udp_", "inet_", "inet6_", "unix_stream_", "unix_dgram_", "sk_",
                           "sock_", "skb_", "unix_accept"}) ||
      IsAny(name, {"recv", "recvfrom", "recvmsg", "recvmmsg", "send", "sendto", "sendmsg",
                   "sendmmsg", "accept", "accept4", "connect"})) {
    return kNetwork;
  }
  if (IsAny(name, {"ep_poll", "epoll_wait", "epoll_pwait", "epoll_pwait2", "poll", "ppoll",
                   "select", "pselect", "pselect6", "io_cqring_wait", "inotify_read"})) {
    return kPoll;
  }
  if (IsAny(name, {"nanosleep", "clock_nanosleep", "hrtimer_nanosleep", "usleep", "sleep", "pause",
                   "timerfd_read"})) {
    return kSleep;
  }
  if (IsAny(name, {"wait4", "kernel_wait4", "waitpid", "waitid", "vfork", "wait_for_vfork_done"})) {
    return kChild;
  }
  if (StartsWithAny(name, {"flock", "locks_lock_", "fcntl_setlk"})) return kLock;
  if (IsAny(name, {"eventfd_read", "semop", "semtimedop"})) return kCondition;
  if (StartsWithAny(name,
                    {"io_schedule", "vfs_", "ext4_", "xfs_", "btrfs_", "jbd2_", "nfs_", "fuse_",
                     "filemap_", "folio_wait_", "blkdev_", "n_tty_", "path_openat"}) ||
      IsAny(name, {"pread", "pwrite", "preadv", "pwritev", "fsync", "fdatasync", "sync", "msync",
                   "open", "openat", "fstatat", "statx", "unlink", "rename", "getdents"})) {
    return kFile;
  }
  return std::nullopt;
}

/// As in "wait (threading.py:320)".
bool IsPythonFrame(std::string_view name) {
  return name.ends_with(')') && ContainsAny(name, {".py:", ">:"});
}

/// The first name that is no part of the C library's wait, or of the interpreter's way to it.
std::string_view FindCaller(StackNames names) {
  const auto caller = std::ranges::find_if(names, [](std::string_view name) {
    if (IsPythonFrame(name) || name.starts_with("_PyEval_EvalFrame")) return true;
    return !name.empty() && !ContainsAny(name, {"futex", "sem_", "pthread_cond"}) &&
           !StartsWithAny(name,
                          {"Py", "_Py", "lock_", "rlock_", "acquire_", "method_", "cfunction_"});
  });
  return caller == names.end() ? std::string_view() : *caller;
}

/// Python's locks, conditions, queues and joins all wait in one C function.
ThreadState JudgePythonLock(std::string_view caller) {
  caller = caller.substr(0, caller.find(' '));
  caller = caller.substr(caller.rfind('.') + 1);
  if (IsAny(caller, {"_wait_for_tstate_lock", "join", "_shutdown"})) return ThreadState::kChild;
  return StartsWithAny(caller, {"wait", "_queue_SimpleQueue_get", "_worker"})
             ? ThreadState::kCondition
             : ThreadState::kLock;
}

}  // namespace

std::optional<ThreadState> JudgeFutexWait(StackNames names) {
  using enum ThreadState;
  // Further out, a name such as "lock" is that of a caller's whole job.
  constexpr std::size_t kNearFrames = 16;
  names = names.first(std::min(names.size(), kNearFrames));
  for (std::size_t i = 0; i < names.size(); ++i) {
    // GCC's copies of a function have a suffix, as in `take_gil.lto_priv.0`.
    if (IsAny(names[i].substr(0, names[i].find('.')),
              {"take_gil", "drop_gil", "PyEval_RestoreThread", "PyEval_AcquireThread",
               "eval_frame_handle_pending", "_Py_HandlePending"})) {
      return kGil;
    }
    if (names[i].starts_with("PyThread_acquire_lock"))
      return JudgePythonLock(FindCaller(names.subspan(i)));
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = ToLower(names[i]);
    if (ContainsAny(name, {"pthread_cond", "condition_variable", "condvar"})) {
      // The interpreter's functions may be hidden or stripped. It has one condition with a time
      // limit.
      const std::string_view caller = FindCaller(names.subspan(i));
      const bool is_gil =
          (IsPythonFrame(caller) || caller.starts_with("_PyEval_EvalFrame")) &&
          std::ranges::any_of(names, [](auto any) { return Contains(any, "cond_timedwait"); });
      return is_gil ? kGil : kCondition;
    }
    if (IsPythonFrame(names[i]))
      return i <= 2 ? std::optional(JudgePythonLock(names[i])) : std::nullopt;
    if (ContainsAny(name, {"sem_wait", "sem_timedwait", "sem_clockwait", "barrier"})) {
      const std::string_view caller = FindCaller(names.subspan(i));
      return IsPythonFrame(caller) ? JudgePythonLock(caller) : kCondition;
    }
    if (ContainsAny(name,
                    {"pthread_join", "pthread_clockjoin", "pthread_timedjoin", "thread::join"})) {
      return kChild;
    }
    if (ContainsAny(name, {"mutex", "rwlock", "lll_lock_wait", "spinlock", "pthread_once"})) {
      return kLock;
    }
  }
  return std::nullopt;
}

ThreadState JudgeWait(StackNames names) {
  const auto is_fault = [](std::string_view name) {
    return ContainsAny(name, {"handle_mm_fault", "do_user_addr_fault", "do_page_fault"});
  };
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string_view name = BareName(names[i]);
    if (IsPreemption(name)) return ThreadState::kRunnable;
    if (IsFutexCall(name)) {
      while (i + 1 < names.size() &&
             StartsWithAny(BareName(names[i]), {"futex", "syscall_", "entry_"}))
        ++i;
      return JudgeFutexWait(names.subspan(i)).value_or(ThreadState::kCondition);
    }
    // Whatever it waits for in a page fault, the fault is the reason.
    if (is_fault(names[i])) return ThreadState::kPageFault;
    if (const std::optional<ThreadState> state = JudgeCall(name)) {
      return std::ranges::any_of(names, is_fault) ? ThreadState::kPageFault : *state;
    }
    // These are waits, but on a descriptor of unknown kind.
    if (IsAny(name, {"read", "write", "readv", "writev"})) break;
  }
  return JudgeFutexWait(names.first(std::min<std::size_t>(names.size(), 3)))
      .value_or(ThreadState::kBlocked);
}

}  // namespace fg
