#include "cli/diff/run_commands.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <memory>
#include <utility>

#include "base/errors.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "cli/console.h"
#include "model/heap_metrics.h"
#include "model/units.h"

namespace fg {
namespace {

/// The end of what a command and its recorder said, to follow a message.
std::string LastWords(std::string_view errors) {
  constexpr std::size_t kMostLines = 8;
  constexpr std::size_t kMostBytes = 2000;
  errors = Trim(errors.substr(errors.size() - std::min(errors.size(), kMostBytes)));
  if (errors.empty()) return {};
  const std::vector<std::string_view> lines = Split(errors, '\n');
  std::string text;
  for (std::size_t i = lines.size() - std::min(lines.size(), kMostLines); i < lines.size(); ++i) {
    text.append("\n").append(lines[i]);
  }
  return text;
}

/// bash becomes a simple command, where dash would wait for it, and so double its wall-clock time.
/// It also sees a crash within a pipeline. The outer shell only discards the output.
Arguments InShell(const std::string& command) {
  const std::string shell = access("/bin/bash", X_OK) == 0 ? "/bin/bash -o pipefail" : "/bin/sh";
  return {"/bin/sh", "-c", "exec " + shell + R"( -c "$0" >/dev/null)", command};
}

/// The recording comes through a pipe, so that no file is left behind whatever happens.
std::string RecordOnce(const DiffRequest& request, const std::string& command) {
  const std::filesystem::path recorder =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("fg-record");
  Arguments arguments = {recorder.string(), "-t", "native", "-o", "-"};
  for (const std::string_view flag : SplitWords(request.record_flags)) arguments.emplace_back(flag);
  if (IsHeapMetricName(request.diff.transforms.event)) arguments.emplace_back("--heap");
  arguments.emplace_back("--");
  std::ranges::move(InShell(command), std::back_inserter(arguments));
  std::optional<ProcessResult> result = RunProcess(arguments);
  if (!result) throw Error(fmt::format("--run needs {}, which is missing", recorder.string()));

  // --duration ends a command with SIGTERM.
  const bool failed = result->status != 0 && result->status != 128 + SIGTERM;
  if (result->out.empty()) {
    throw Error(fmt::format("{} gave no profile{}{}", Excerpt(command),
                            failed ? fmt::format(", and status {}", result->status) : "",
                            LastWords(result->err)));
  }
  if (failed && !request.diff.ignore_failure) {
    throw Error(fmt::format("{} {} with status {}; --ignore-failure compares all the same{}",
                            Excerpt(command), result->status > 128 ? "crashed" : "failed",
                            result->status, LastWords(result->err)));
  }
  return std::move(result->out);
}

}  // namespace

Diff RecordAndCompare(const DiffRequest& request, const DiffOptions& options) {
  ReadOptions read = request.read;
  read.parse.detail |= DetailFor(options.transforms);
  const auto record = [&](bool after, std::size_t round) {
    const Side side = after ? Side::kAfter : Side::kBefore;
    if (round == 1 && !after) {
      PrintNote(fmt::format("recording both in turn, up to {} each or for about {:g} s",
                            Plural(request.budget.rounds, "time"), request.budget.seconds));
    }
    ShowProgress(fmt::format("recording run {} {}", round, after ? "after" : "before"));
    const auto bytes = std::make_shared<std::string>(RecordOnce(request, request.commands[side]));
    const std::string name = fmt::format("run {} of {}", round, Excerpt(request.commands[side]));
    return RunSource{name, [bytes, name, read](int jobs) mutable {
                       read.parse.jobs = jobs;
                       Input input = Input::FromBytes(*bytes, name);
                       return ReadProfile(input, read);
                     }};
  };
  Rounds rounds = CompareInRounds(record, request.budget, options);
  PrintNote(fmt::format(
      fmt::runtime(rounds.is_clear ? "the answer is clear after {} of each"
                                   : "the budget is spent after {} of each; a larger --budget or "
                                     "--max-runs would show smaller changes"),
      Plural(rounds.count, "run")));
  return std::move(rounds.diff);
}

}  // namespace fg
