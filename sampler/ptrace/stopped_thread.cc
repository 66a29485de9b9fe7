#include "sampler/ptrace/stopped_thread.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <tuple>

namespace fg {

std::optional<StoppedThread> StoppedThread::Read(int tid) {
  StoppedThread thread(tid);
  iovec buffer{&thread.words_, sizeof thread.words_};
  if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &buffer) != 0) return std::nullopt;
  if (buffer.iov_len != sizeof thread.words_) return std::nullopt;
  return thread;
}

Registers StoppedThread::registers() const {
  using Words = std::array<std::uint64_t, sizeof words_ / sizeof(std::uint64_t)>;
  return RegistersFromPtrace(kHostArch, std::bit_cast<Words>(words_));
}

#if defined(__x86_64__)

namespace {

/// Calls that return EINTR after a stop (see signal(7)), and that can safely be made again.
bool FailsWhenStopped(long number) {
  constexpr long kIoUringEnter = 426, kEpollPwait2 = 441;  // Newer than some kernel headers.
  constexpr auto kCalls = std::to_array<long>(
      {SYS_epoll_wait, SYS_epoll_pwait, kEpollPwait2, kIoUringEnter, SYS_rt_sigtimedwait, SYS_semop,
       SYS_semtimedop, SYS_io_getevents,
       // These only on sockets with a time-out.
       SYS_accept, SYS_accept4, SYS_read, SYS_readv, SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg,
       SYS_write, SYS_writev, SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_sendfile, SYS_connect});
  return std::find(kCalls.begin(), kCalls.end(), number) != kCalls.end();
}

void WriteRegisters(int tid, user_regs_struct words) {
  iovec buffer{&words, sizeof words};
  ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &buffer);
}

}  // namespace

// The kernel's own results for "interrupted; to be restarted", which no header exports.
constexpr long kRestartSys = 512;
constexpr long kRestartUnlessHandled = 514;
constexpr long kRestartBlock = 516;

bool StoppedThread::WasWaiting() const {
  const long error = -static_cast<long>(words_.rax);
  return static_cast<long>(words_.orig_rax) >= 0 &&
         (error == EINTR || (error >= kRestartSys && error <= kRestartBlock));
}

void StoppedThread::HideInterruption() {
  if (static_cast<long>(words_.rax) != -EINTR) return;
  if (!FailsWhenStopped(static_cast<long>(words_.orig_rax))) return;
  words_.rax = -kRestartUnlessHandled;
  WriteRegisters(tid_, words_);
}

std::optional<SystemCall> StoppedThread::FinishedCall() const {
  const auto number = static_cast<long>(words_.orig_rax);
  if (number < 0) return std::nullopt;
  return SystemCall{number, {words_.rdi, words_.rsi, words_.rdx, words_.r10, words_.r8, words_.r9}};
}

std::int64_t StoppedThread::result() const { return static_cast<std::int64_t>(words_.rax); }

void StoppedThread::Redo(const SystemCall& call) const {
  constexpr int kInstructionSize = 2;
  user_regs_struct words = words_;
  words.rip -= kInstructionSize;
  words.orig_rax = UINT64_MAX;  // Else the kernel would take the number for a result.
  words.rax = call.number;
  std::tie(words.rdi, words.rsi, words.rdx, words.r10, words.r8, words.r9) =
      std::tuple_cat(call.arguments);
  WriteRegisters(tid_, words);
}

void StoppedThread::Restore(std::int64_t result) const {
  user_regs_struct words = words_;
  words.rax = result;
  WriteRegisters(tid_, words);
}

#elif defined(__aarch64__)

bool StoppedThread::WasWaiting() const {
  // Before the stop, the kernel moves pc back to a call that it will restart.
  constexpr std::uint32_t kSvc = 0xd4000001;
  const auto instruction_at = [this](std::uint64_t address) {
    return static_cast<std::uint32_t>(ptrace(PTRACE_PEEKTEXT, tid_, address, nullptr));
  };
  return instruction_at(words_.pc) == kSvc ||
         (static_cast<long>(words_.regs[0]) == -EINTR && instruction_at(words_.pc - 4) == kSvc);
}

// The result has overwritten the call's first argument, so the call cannot be made again.
void StoppedThread::HideInterruption() {}

std::optional<SystemCall> StoppedThread::FinishedCall() const { return std::nullopt; }
std::int64_t StoppedThread::result() const { return static_cast<std::int64_t>(words_.regs[0]); }
void StoppedThread::Redo(const SystemCall& /*call*/) const {}
void StoppedThread::Restore(std::int64_t /*result*/) const {}

#else
#error "The ptrace back end supports x86-64 and aarch64."
#endif

}  // namespace fg
