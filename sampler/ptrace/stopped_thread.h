#pragma once

#include <sys/user.h>

#include <cstdint>
#include <optional>

#include "sampler/ptrace/short_call.h"
#include "symbols/unwind/registers.h"

namespace fg {

/// The registers of a thread in a ptrace stop, and what the stop did to its system call. This is
/// the part of tracing that depends on the processor.
class StoppedThread {
 public:
  /// Nothing if the thread was killed meanwhile, or is not a 64-bit one.
  static std::optional<StoppedThread> Read(int tid);

  Registers registers() const;

  /// Whether the stop woke the thread from a system call that was waiting.
  bool WasWaiting() const;

  /// The kernel restarts most calls that a stop interrupts, but fails a few, such as epoll_wait,
  /// with EINTR. This restarts those too, unless a signal handler runs first.
  void HideInterruption();

  /// The call that has just returned result(). Nothing on aarch64, where that overwrites an
  /// argument.
  std::optional<SystemCall> FinishedCall() const;
  std::int64_t result() const;
  /// Has the thread make `call` from the same instruction, when it goes on.
  void Redo(const SystemCall& call) const;
  /// Puts back the registers that were read, but for the call's result.
  void Restore(std::int64_t result) const;

 private:
  explicit StoppedThread(int tid) : tid_(tid) {}

  int tid_;
  user_regs_struct words_{};
};

}  // namespace fg
