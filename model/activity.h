// What happened beside the costs. Times are nanoseconds on the clock of Moment::time.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"

namespace fg {

/// A program that a process ran. After an exec, the process has another row.
struct Process {
  std::int64_t pid = 0;
  std::string command;  ///< Its arguments, with spaces between them.
  bool operator==(const Process&) const = default;
};

struct ThreadLife {
  ThreadId thread = kNoThread;
  std::optional<std::int64_t> start;  ///< Absent if it was there before the recording.
  std::optional<std::int64_t> end;    ///< Absent if it outlived the recording.
  bool operator==(const ThreadLife&) const = default;
};

enum class ThreadState : std::uint8_t {
  kRunning,
  kRunnable,  ///< It wants a CPU, and has none.
  kBlocked,   ///< For a reason that is unknown, or none of those below.
  kLock,
  kCondition,
  kFile,
  kNetwork,
  kPipe,
  kPoll,
  kSleep,
  kChild,
  kPageFault,
  kGil,
};

/// The values of the label kStateLabel, in the order of the states.
inline constexpr std::array<std::string_view, 13> kStateNames{
    "running", "runnable", "other", "lock",  "condition",  "file", "network",
    "pipe",    "poll",     "sleep", "child", "page-fault", "gil"};

constexpr std::string_view StateName(ThreadState state) {
  return kStateNames.at(static_cast<std::size_t>(state));
}

// Keys in Thread::labels of samples that tell of waiting.
inline constexpr std::string_view kStateLabel = "state";
/// The lock, file or peer that was waited for. For the holder of a lock, that lock.
inline constexpr std::string_view kWaitedForLabel = "waited-for";
/// "yes" on the samples of a thread that was parked until there is work.
inline constexpr std::string_view kIdleLabel = "idle";

/// A stretch of time that a thread spent in one state.
struct StateSpan {
  ThreadId thread = kNoThread;
  ThreadState state = ThreadState::kRunning;
  std::int64_t time = 0;
  std::int64_t duration = 0;
  bool idle = false;  ///< See kIdleLabel.
  bool operator==(const StateSpan&) const = default;
};

/// A named point in time.
struct Mark {
  ThreadId thread = kNoThread;
  std::string name;
  std::int64_t time = 0;
  bool operator==(const Mark&) const = default;
};

/// The value of a quantity, such as the size of the heap, from one time on.
struct CounterReading {
  ThreadId thread = kNoThread;  ///< One of the process that it belongs to.
  std::string counter;
  std::string unit;  ///< As in Metric.
  std::int64_t time = 0;
  std::int64_t value = 0;
  std::uint8_t decimals = 0;  ///< A value of 1 stands for 10^-decimals units.
  bool operator==(const CounterReading&) const = default;
};

struct Activity {
  std::vector<Process> processes;
  std::vector<ThreadLife> lives;
  // These three are kept only with Detail::timeline.
  std::vector<StateSpan> states;
  std::vector<Mark> marks;
  std::vector<CounterReading> counters;
  bool operator==(const Activity&) const = default;
};

}  // namespace fg
