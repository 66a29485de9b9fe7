#include "sampler/ending.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstring>

namespace fg {
namespace {

bool IsFault(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGILL ||
         signal == SIGFPE;
}

bool IsRequestToStop(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGPIPE;
}

}  // namespace

void JudgeEnding(const Ending& ending, RecordingEnd& end) {
  constexpr int kShellsSignalBase = 128;
  const bool killed = WIFSIGNALED(ending.wait_status);
  const int code = WEXITSTATUS(ending.wait_status);
  const int signal = killed ? WTERMSIG(ending.wait_status) : code - kShellsSignalBase;
  const bool asked_for = signal > 0 && signal < NSIG && ending.signals_passed[signal];
  if (ending.out_of_time || asked_for) return;

  if (killed) {
    end.exit_signal = signal;
  } else {
    end.exit_code = code;
    if (!IsFault(signal)) return;
  }
  const std::string how = fmt::format("signal {} ({})", signal, strsignal(signal));
  const bool crashed = !IsRequestToStop(signal);
  end.shortcomings.push_back(
      {crashed ? DiagnosticCode::kCrashed : DiagnosticCode::kNote,
       fmt::format("{}, so the profile holds only the work before that",
                   !killed   ? fmt::format("the command exited with {}, as a shell does when a "
                                             "program has crashed with {}",
                                           code, how)
                   : crashed ? "the command crashed with " + how
                             : "the command was ended by " + how)});
}

}  // namespace fg
