// What the recording thread (watch/) tells the unwinding thread (account/) about waits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/activity.h"
#include "model/diagnostics.h"
#include "symbols/code_module.h"
#include "symbols/process/address_space.h"

namespace fg::waits {

/// Nanoseconds, or a time on CLOCK_MONOTONIC.
using Nanos = std::int64_t;
inline constexpr Nanos kMicrosecond = 1000;
inline constexpr Nanos kMillisecond = 1000 * kMicrosecond;
inline constexpr Nanos kSecond = 1000 * kMillisecond;

/// Even with a CPU free, a woken thread takes a while to run. Up to this, that is part of its wait.
inline constexpr Nanos kUsualWakeDelay = 80 * kMicrosecond;

/// The event of a RawSample that is the stack of a Glimpse with the same thread and time.
inline constexpr std::size_t kGlimpseEvent = SIZE_MAX;

enum class Phase : std::uint8_t {
  kRunning,
  kPreempted,  ///< Runnable, in the midst of its work.
  kWoken,      ///< Runnable, and still in the call in which it was blocked.
  kBlocked,
  kUnrecorded,  ///< Recording is paused.
  kEnded,
};

struct PhaseChange {
  Nanos time = 0;
  std::int32_t tid = 0;
  Phase phase{};
};

/// Introduces a thread, or renames it.
struct ThreadIntro {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::string name;     ///< Empty if it is not known yet.
  bool is_new = false;  ///< Its first PhaseChange is its birth.
  Nanos exec_time = 0;  ///< If the name is that of a new program; else it holds for the past too.
};

/// ThreadActivity::run_delay at some time.
struct DelayReading {
  Nanos time = 0;
  std::int32_t tid = 0;
  Nanos run_delay = 0;
};

/// What a blocked thread's system call says.
struct WaitReason {
  ThreadState state = ThreadState::kBlocked;
  std::string waited_for;
  std::uint64_t futex = 0;  ///< Its address, if it is a futex. The stack then knows `state` better.
};

/// One look at a blocked thread. It counts only if the thread was blocked all the while.
struct Glimpse {
  std::int32_t tid = 0;
  Nanos time = 0;
  Nanos until = 0;
  WaitReason reason;
};

/// Who held a lock at a random moment when others waited for it.
struct HolderSighting {
  Nanos time = 0;
  std::int32_t pid = 0;
  std::uint64_t futex = 0;
  std::int32_t holder = 0;
  std::int32_t one_waiter = 0;
  std::int32_t waiters = 0;
};

/// Each thread waits for the next, and the last for the first.
struct Deadlock {
  Nanos time = 0;
  std::vector<std::int32_t> tids;
};

/// The same for a whole recording.
struct Plan {
  std::size_t wall_event = 0;
  /// Absent for --wall alone, where wall-clock takes the place of CPU time. The next is lock-held.
  std::optional<std::size_t> wait_event;
  bool tells_idle = false;
  Nanos period = 0;
  Nanos round_gap = 0;  ///< The mean time between two rounds of glimpses. This alone changes.
  bool sees_system_time = true;
  /// Stand for the stacks of time in which no sample or glimpse fell.
  CodeLocation in_kernel;
  CodeLocation unseen;
};

/// Each list is in time order for each thread.
struct News {
  Plan plan;
  Nanos complete_until = 0;  ///< No earlier PhaseChange will follow.
  std::vector<ThreadIntro> threads;
  std::vector<PhaseChange> changes;
  std::vector<DelayReading> delays;
  std::vector<Glimpse> glimpses;
  std::vector<PhaseChange> found_woken;  ///< Runnable at that time, though not yet switched in.
  std::vector<HolderSighting> sightings;
  std::vector<Deadlock> deadlocks;
  /// The latest of each process that was glimpsed, to name its locks by.
  std::vector<std::pair<std::int32_t, std::shared_ptr<const AddressSpace>>> spaces;
  std::vector<Diagnostic> findings;
};

}  // namespace fg::waits
