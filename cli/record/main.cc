#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/escape.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/record/outputs.h"
#include "cli/record/period_files.h"
#include "cli/record/request.h"
#include "sampler/doctor.h"
#include "sampler/program.h"
#include "sampler/record.h"
#include "sampler/summary.h"

namespace fg {
namespace {

int RunDoctor(const RecordOptions& options) {
  constexpr std::array<std::string_view, 3> kVerdicts{"ok", "limited", "no"};
  const Diagnosis diagnosis = Diagnose(options);
  for (const Finding& finding : diagnosis.findings) {
    PrintText(fmt::format("{:<9}{:<17}{}\n",
                          kVerdicts.at(static_cast<std::size_t>(finding.verdict)), finding.topic,
                          Printable(finding.text)));
    if (!finding.cure.empty()) PrintText(fmt::format("{:<26}Cure: {}\n", "", finding.cure));
  }
  PrintText(diagnosis.choice ? fmt::format("\nfg-record will use the {} back end.\n",
                                           BackendName(*diagnosis.choice))
                             : "\nNo back end works here.\n");
  return diagnosis.choice ? 0 : 1;
}

/// Keeps `signal` from ending this process. Unlike ignoring it, the command does not inherit that.
void Survive(int signal, int flags = 0) {
  struct sigaction action {};
  if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = [](int) {};
  action.sa_flags = SA_RESTART | flags;
  sigaction(signal, &action, nullptr);
}

std::string DescribeTarget(const RecordOptions& options) {
  return options.pid == 0 ? Join(options.command, " ") : ReadCommandLine(options.pid);
}

int PassOnStatus(const RecordResult& result) {
  if (!WIFSIGNALED(result.wait_status)) return WEXITSTATUS(result.wait_status);
  const int signal = WTERMSIG(result.wait_status);
  if (signal == SIGINT && result.interrupted) {
    // A shell leaves its script at Ctrl-C only if the signal ends its child.
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
  }
  return 128 + signal;
}

int Conclude(const RecordResult& result, const RecordOptions& options, RecordOutputs& outputs) {
  const std::string summary = Summarize(result, options);
  if (!result.heap_summary.empty()) PrintNote(result.heap_summary);
  if (result.counts.samples + result.heap_samples == 0) {
    for (const Diagnostic& shortcoming : result.end.shortcomings) PrintNote(shortcoming.message);
    PrintNote(summary + "; the profile is empty, so nothing was written");
    return options.pid != 0 ? 1 : PassOnStatus(result);
  }
  try {
    outputs.Write();
  } catch (const Error&) {
    PrintNote(summary);
    throw;
  }
  PrintNote(outputs.files().empty() ? summary : summary + "; wrote " + Join(outputs.files(), ", "));
  for (const std::string& line : outputs.findings()) PrintNote(line);
  return PassOnStatus(result);
}

int RecordOnce(RecordRequest& request, const ProfileSettings& settings) {
  const RecordOptions& options = request.record;
  RecordOutputs outputs(std::move(request.write), settings,
                        options.pid == 0 ? FindProgram(options.command.front()) : "");
  NoteUnusedFlags(request, outputs.plan());
  const auto on_snapshot = [&](const auto& fill) { outputs.WriteSnapshot(fill); };
  return Conclude(Record(options, outputs, PrintNote, on_snapshot), options, outputs);
}

int RecordPeriods(const RecordRequest& request, const ProfileSettings& settings) {
  const RecordOptions& options = request.record;
  PeriodFiles files(request.write, settings, request.max_disk);
  NoteUnusedFlags(request, nullptr);
  const RecordResult result = Record(options, files, PrintNote);
  files.Tell(result.end.shortcomings);
  files.Conclude(Summarize(result, options));
  const int status = PassOnStatus(result);
  const bool failed = files.periods_lost() > 0 || (files.files_written() == 0 && options.pid != 0);
  return status == 0 && failed ? 1 : status;
}

int RunRecord(const Arguments& arguments) {
  std::optional<RecordRequest> request = ParseRecordRequest(arguments);
  if (!request) return 0;
  const RecordOptions& options = request->record;
  if (request->doctor) {
    NoteUnusedFlags(*request, nullptr);
    return RunDoctor(options);
  }

  Survive(SIGXFSZ);
  Survive(SIGPIPE);
  Survive(SIGINT,
          static_cast<int>(SA_RESETHAND));  // One Ctrl-C too many must not cost the profile.
  const ProfileSettings settings{
      .command = DescribeTarget(options), .inlines = request->inlines, .labels = request->labels};
  try {
    return options.every ? RecordPeriods(*request, settings) : RecordOnce(*request, settings);
  } catch (const LaunchError& error) {
    PrintNote(error.what());
    return error.exit_status();
  }
}

}  // namespace
}  // namespace fg

int main(int argc, char** argv) { return fg::RunCommand("fg-record", argc, argv, fg::RunRecord); }
