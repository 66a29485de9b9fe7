#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/object_file.h"

namespace fg {

enum class BackendKind : std::uint8_t { kPerf, kTimer, kPtrace };

/// In the order in which they are tried.
inline constexpr std::array kBackends{BackendKind::kPerf, BackendKind::kTimer,
                                      BackendKind::kPtrace};

constexpr std::string_view BackendName(BackendKind kind) {
  constexpr std::array<std::string_view, 3> kNames{"perf", "timer", "ptrace"};
  return kNames.at(static_cast<std::size_t>(kind));
}

/// What to record, and how.
struct RecordOptions {
  static constexpr int kMaxFrequency = 50'000;

  std::vector<std::string> command;
  int pid = 0;  ///< A running process, instead of a command.

  std::optional<BackendKind> backend;  ///< Unset: the first that works.
  int frequency = 499;                 ///< Prime, so as not to keep step with the program's timers.
  bool fixed_frequency = false;        ///< Otherwise perf raises it while threads are short-lived.
  std::vector<std::string> events;     ///< As perf names them. None: CPU time.
  bool wall = false;                   ///< Elapsed time, of running and blocked threads alike.
  std::size_t stack_bytes = 0;         ///< How much of each stack to copy. Zero: automatic.

  bool heap = false;
  std::int64_t heap_interval = 0;  ///< Mean bytes between two samples of the heap. Zero: automatic.
  int snapshot_signal = 0;         ///< Asks the recorder for a snapshot of the heap. Zero: none.

  bool waits = false;

  bool interpreter_frames = false;  ///< Keep an interpreter's own frames among its script's.
  bool runtime_options = true;      ///< Ask a command's JIT runtimes for names and frames.

  std::optional<std::chrono::nanoseconds> duration;
  /// The sink gets a whole recording for each period of this length. Not with `heap`.
  std::optional<std::chrono::nanoseconds> every;
  bool paused = false;
  int toggle_signal = 0;  ///< Pauses and resumes when the recorder receives it. Zero: none.

  SymbolPaths symbol_paths;

  bool watches_waits() const { return waits || wall; }

  std::chrono::nanoseconds period() const {
    return std::chrono::nanoseconds(std::chrono::seconds(1)) / frequency;
  }
};

}  // namespace fg
