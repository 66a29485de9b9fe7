#pragma once

#include <sys/user.h>

#include <optional>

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

 private:
  explicit StoppedThread(int tid) : tid_(tid) {}

  int tid_;
  user_regs_struct words_{};
};

/// Whether stopping a thread that is asleep in system call `number` would change the result.
bool StopDisturbs(long number);

}  // namespace fg
