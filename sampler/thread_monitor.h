#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/descriptor.h"

namespace fg {

/// The scheduler's account of a thread. It changes whenever the thread runs, but is exact only
/// while the thread is blocked.
struct ThreadActivity {
  std::chrono::nanoseconds cpu_time{};
  std::chrono::nanoseconds run_delay{};  ///< Time in which it wanted a CPU, and had none.
  std::int64_t times_run = 0;

  bool operator==(const ThreadActivity&) const = default;
};

/// The system call in which a thread is asleep.
struct BlockedCall {
  long number = -1;  ///< Negative outside any call, as in a page fault.
  std::array<std::uint64_t, 6> arguments{};
  std::uint64_t sp = 0;
  std::uint64_t pc = 0;

  bool operator==(const BlockedCall&) const = default;
};

/// Watches a thread through /proc, without stopping it. Each file is opened when first needed.
class ThreadMonitor {
 public:
  ThreadMonitor(int pid, int tid) : pid_(pid), tid_(tid) {}

  int pid() const { return pid_; }
  int tid() const { return tid_; }
  /// The path of one of the thread's files.
  std::string PathOf(std::string_view file) const;

  /// Nothing if the kernel keeps no such account.
  std::optional<ThreadActivity> ReadActivity();

  /// The letter that ps shows, or '?' if the thread is gone. Also brings name() up to date.
  char ReadState();
  const std::string& name() const { return name_; }

  /// Nothing if the thread is runnable or gone, or if we may not look.
  std::optional<BlockedCall> ReadBlockedCall();
  /// The errno of the last ReadBlockedCall, or zero.
  int call_error() const { return call_error_; }

  /// Copies as much as is mapped, and returns how much that was.
  std::size_t ReadMemory(std::uint64_t address, std::span<std::byte> out) const;

 private:
  using Buffer = std::array<char, 256>;
  std::string_view ReadStart(Descriptor& file, std::string_view name, Buffer& buffer) const;

  int pid_;
  int tid_;
  Descriptor schedstat_;
  Descriptor stat_;
  Descriptor syscall_;
  std::string name_;
  int call_error_ = 0;
};

}  // namespace fg
