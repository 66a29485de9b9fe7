#include "analysis/diff/endings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstring>

#include "base/errors.h"

namespace fg {
namespace {

enum class Ending : std::uint8_t { kUnknown, kSuccess, kFailure, kCrash };

/// The signal that ended the command, or zero. A shell reports its child's as 128 and the number.
int FatalSignalOf(const ProfileInfo& info) {
  const std::int64_t signal = info.exit_signal != 0
                                  ? info.exit_signal
                                  : std::max<std::int64_t>(info.exit_code.value_or(0), 128) - 128;
  return signal > 0 && signal < NSIG ? static_cast<int>(signal) : 0;
}

Ending EndingOf(const Profile& profile) {
  constexpr std::array kFaults{SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE, SIGSYS, SIGTRAP};
  const ProfileInfo& info = profile.info;
  if (std::ranges::count(kFaults, FatalSignalOf(info)) > 0 ||
      std::ranges::count(profile.diagnostics, DiagnosticCode::kCrashed, &Diagnostic::code) > 0) {
    return Ending::kCrash;
  }
  if (info.exit_signal != 0 || info.exit_code.value_or(0) != 0) return Ending::kFailure;
  return info.exit_code ? Ending::kSuccess : Ending::kUnknown;
}

/// As a recording of fixed length ends its server.
bool WasAskedToStop(const Profile& profile) {
  const int signal = FatalSignalOf(profile.info);
  return signal == SIGTERM || signal == SIGINT;
}

bool EndedWorse(const Run& run, const Run& other) {
  const Ending others = EndingOf(other.profile());
  if (EndingOf(run.profile()) == Ending::kCrash) return others != Ending::kCrash;
  if (DescribeFailure(run.profile()).empty() && !WasAskedToStop(run.profile())) return false;
  return others == Ending::kSuccess ||
         (WasAskedToStop(other.profile()) && !WasAskedToStop(run.profile()));
}

}  // namespace

std::string DescribeFailure(const Profile& profile) {
  const ProfileInfo& info = profile.info;
  const int signal = FatalSignalOf(info);
  const std::string cause = signal != 0 ? fmt::format(" ({})", strsignal(signal)) : "";
  switch (EndingOf(profile)) {
    case Ending::kCrash:
      return "crashed" + cause;
    case Ending::kFailure:
      if (WasAskedToStop(profile)) return {};
      if (info.exit_signal != 0) return "was killed" + cause;
      return fmt::format("exited with status {}", info.exit_code.value_or(0));
    default:
      return {};
  }
}

std::vector<Diagnostic> CheckEndings(std::span<const Run> runs, bool ignore_failure) {
  // One run stands for all that ended its way.
  std::vector<const Run*> kinds;
  for (const Run& run : runs) {
    const auto is_alike = [&](const Run* other) {
      return !EndedWorse(run, *other) && !EndedWorse(*other, run) &&
             EndingOf(run.profile()) == EndingOf(other->profile());
    };
    if (std::ranges::none_of(kinds, is_alike)) kinds.push_back(&run);
  }
  for (const Run* run : kinds) {
    for (const Run* other : kinds) {
      if (ignore_failure || !EndedWorse(*run, *other)) continue;
      const std::string failure = DescribeFailure(run->profile());
      throw Error(fmt::format(
          "{}: the command {}, unlike that of {}, so it may have done only part of the work. "
          "Record it again, or compare all the same with --ignore-failure",
          run->name, failure.empty() ? "was interrupted" : failure, other->name));
    }
  }

  std::vector<Diagnostic> warnings;
  Sides<bool> is_told;
  for (const Run& run : runs) {
    const std::string failure = DescribeFailure(run.profile());
    const bool has_own_note = std::ranges::count(run.profile().diagnostics,
                                                 DiagnosticCode::kCrashed, &Diagnostic::code) > 0;
    if (failure.empty() || has_own_note || is_told[run.side]) continue;
    is_told[run.side] = true;
    warnings.push_back({EndingOf(run.profile()) == Ending::kCrash ? DiagnosticCode::kCrashed
                                                                  : DiagnosticCode::kNote,
                        fmt::format("{}: the command {}, so it may have done only part of the work",
                                    run.name, failure)});
  }
  return warnings;
}

}  // namespace fg
