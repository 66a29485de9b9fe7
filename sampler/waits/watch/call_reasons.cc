#include "sampler/waits/watch/call_reasons.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <initializer_list>
#include <span>

#include "base/text.h"

namespace fg::waits {
namespace {

enum class CallKind : std::uint8_t {
  kOther,
  kDescriptor,  ///< The first argument is one.
  kPathFirst,
  kPathSecond,
  kFileLock,
  kFile,
  kFutex,
  kCondition,
  kPoll,
  kSelect,
  kEventLoop,
  kMessageQueue,
  kSleep,
  kChild,
  kSignal,
};

CallKind KindOfCall(long number) {
  // These are newer than some kernel headers, and have one number on every processor.
  constexpr long kIoUringEnter = 426, kClone3 = 435, kOpenat2 = 437, kEpollPwait2 = 441,
                 kFutexWaitv = 449, kFutexWait = 455;
  const auto is = [number](std::initializer_list<long> calls) {
    return std::ranges::find(calls, number) != calls.end();
  };
  using enum CallKind;
  if (is({SYS_futex})) return kFutex;
  if (is({SYS_nanosleep, SYS_clock_nanosleep})) return kSleep;
  if (is({SYS_epoll_pwait, kEpollPwait2, kIoUringEnter})) return kEventLoop;
  if (is({SYS_ppoll})) return kPoll;
  if (is({SYS_pselect6})) return kSelect;
  if (is({SYS_read,           SYS_write,     SYS_readv,
          SYS_writev,         SYS_pread64,   SYS_pwrite64,
          SYS_preadv,         SYS_pwritev,   SYS_preadv2,
          SYS_pwritev2,       SYS_recvfrom,  SYS_recvmsg,
          SYS_recvmmsg,       SYS_sendto,    SYS_sendmsg,
          SYS_sendmmsg,       SYS_accept,    SYS_accept4,
          SYS_connect,        SYS_sendfile,  SYS_splice,
          SYS_vmsplice,       SYS_tee,       SYS_ioctl,
          SYS_fsync,          SYS_fstat,     SYS_fdatasync,
          SYS_ftruncate,      SYS_fallocate, SYS_getdents64,
          SYS_syncfs,         SYS_readahead, SYS_sync_file_range,
          SYS_copy_file_range})) {
    return kDescriptor;
  }
  if (is({SYS_openat, kOpenat2, SYS_newfstatat, SYS_statx, SYS_unlinkat, SYS_renameat,
          SYS_renameat2, SYS_mkdirat, SYS_faccessat, SYS_readlinkat, SYS_linkat})) {
    return kPathSecond;
  }
  if (is({SYS_truncate, SYS_statfs, SYS_chdir})) return kPathFirst;
  if (is({SYS_flock, SYS_fcntl})) return kFileLock;
  if (is({SYS_sync, SYS_msync, SYS_close, SYS_execve, SYS_io_getevents, SYS_io_submit}))
    return kFile;
  if (is({SYS_wait4, SYS_waitid, SYS_clone, kClone3})) return kChild;
  if (is({SYS_semop, SYS_semtimedop, kFutexWaitv, kFutexWait})) return kCondition;
  if (is({SYS_msgrcv, SYS_msgsnd, SYS_mq_timedreceive, SYS_mq_timedsend})) return kMessageQueue;
  if (is({SYS_rt_sigsuspend, SYS_rt_sigtimedwait})) return kSignal;
#ifdef SYS_epoll_wait  // The older calls, which aarch64 lacks.
  if (is({SYS_epoll_wait})) return kEventLoop;
  if (is({SYS_poll})) return kPoll;
  if (is({SYS_select})) return kSelect;
  if (is({SYS_pause})) return kSleep;
  if (is({SYS_vfork})) return kChild;
  if (is({SYS_open, SYS_creat, SYS_stat, SYS_lstat, SYS_access, SYS_unlink, SYS_rename, SYS_mkdir,
          SYS_rmdir, SYS_readlink})) {
    return kPathFirst;
  }
#endif
  return kOther;
}

std::string ReadPath(const ThreadMonitor& thread, std::uint64_t address) {
  std::array<char, 513> path{};
  thread.ReadMemory(address, std::as_writable_bytes(std::span(path).first(path.size() - 1)));
  return path.data();
}

/// A pipe's own number differs from run to run.
std::string NameOfPipe(int descriptor) {
  constexpr std::array<std::string_view, 3> kStandard{"stdin", "stdout", "stderr"};
  return descriptor < std::ssize(kStandard) ? std::string(kStandard.at(descriptor))
                                            : fmt::format("fd {}", descriptor);
}

}  // namespace

WaitReason CallReasons::OfDescriptor(const ThreadMonitor& thread, std::uint64_t descriptor) {
  using enum ThreadState;
  const std::string link = thread.PathOf(fmt::format("fd/{}", static_cast<int>(descriptor)));
  std::array<char, PATH_MAX> buffer;
  const ssize_t size = readlink(link.c_str(), buffer.data(), buffer.size());
  if (size <= 0) return {};
  std::string_view target(buffer.data(), static_cast<std::size_t>(size));

  if (target.starts_with("pipe:")) return {kPipe, NameOfPipe(static_cast<int>(descriptor))};
  if (ConsumePrefix(target, "socket:[") && ConsumeSuffix(target, "]")) {
    return {kNetwork, sockets_.Find(thread, link, ParseInteger(target).value_or(0))};
  }
  if (ConsumePrefix(target, "anon_inode:")) {
    if (ConsumePrefix(target, "[")) ConsumeSuffix(target, "]");
    return {target == "eventfd"   ? kCondition
            : target == "timerfd" ? kSleep
                                  : kPoll,
            std::string(target)};
  }
  ConsumeSuffix(target, " (deleted)");
  // The type is known without asking the file's server, which may be what the thread waits for.
  struct statx status {};
  statx(AT_FDCWD, link.c_str(), AT_STATX_DONT_SYNC, STATX_TYPE, &status);
  return {S_ISFIFO(status.stx_mode) ? kPipe : kFile, std::string(target)};
}

WaitReason CallReasons::OfPoll(const ThreadMonitor& thread, const BlockedCall& call) {
  const auto count = static_cast<std::uint32_t>(call.arguments[1]);
  if (count == 0) return {ThreadState::kSleep};
  pollfd only{.fd = -1};
  if (count == 1) thread.ReadMemory(call.arguments[0], std::as_writable_bytes(std::span(&only, 1)));
  return {ThreadState::kPoll, only.fd < 0 ? "" : OfDescriptor(thread, only.fd).waited_for};
}

WaitReason CallReasons::Of(ThreadMonitor& thread, const BlockedCall& call) {
  using enum ThreadState;
  const auto [first, second] = std::pair(call.arguments[0], call.arguments[1]);
  if (call.number < 0) {
    const char state = thread.ReadState();
    return state == 'T' || state == 't' ? WaitReason{kBlocked, "stopped"} : WaitReason{kPageFault};
  }
  switch (KindOfCall(call.number)) {
    case CallKind::kDescriptor:
      return OfDescriptor(thread, first);
    case CallKind::kPathFirst:
      return {kFile, ReadPath(thread, first)};
    case CallKind::kPathSecond:
      return {kFile, ReadPath(thread, second)};
    case CallKind::kFileLock:
      return {kLock, OfDescriptor(thread, first).waited_for};
    case CallKind::kFile:
      return {kFile};
    case CallKind::kFutex:
      return {.state = kCondition, .futex = first};
    case CallKind::kCondition:
      return {kCondition};
    case CallKind::kPoll:
      return OfPoll(thread, call);
    case CallKind::kSelect:
      return {static_cast<int>(first) == 0 ? kSleep : kPoll};
    case CallKind::kEventLoop:
      return {kPoll};
    case CallKind::kMessageQueue:
      return {kPipe, "message queue"};
    case CallKind::kSleep:
      return {kSleep};
    case CallKind::kChild:
      return {kChild};
    case CallKind::kSignal:
      return {kBlocked, "signal"};
    case CallKind::kOther:
      break;
  }
  return {};
}

}  // namespace fg::waits
