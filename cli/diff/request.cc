#include "cli/diff/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <iterator>

#include "base/errors.h"
#include "base/text.h"
#include "cli/reading.h"
#include "cli/top_flags.h"
#include "cli/write_flags.h"

namespace fg {
namespace {

CommandInfo DescribeDiff(EmitterTable emitters) {
  std::string types = "Output types (-t), and the extensions that choose them:\n";
  for (const Emitter& emitter : emitters) {
    if (emitter.diff.emit == nullptr) continue;
    const std::string extensions =
        fmt::format("{} {}", emitter.extensions, emitter.diff.extensions);
    types += fmt::format("  {:<8}{:<22}{}\n", emitter.name, Trim(extensions), emitter.diff.summary);
  }
  return {
      .name = "fg-diff",
      .summary = "compare profiles, and tell real changes from noise",
      .usage =
          "BEFORE AFTER | --before FILE... --after FILE... | --run 'OLD' 'NEW'"
          " [-t TYPE] [-o FILE]... [options]",
      .examples = {{"fg-diff old.perf new.perf -o diff.svg", "Draw a differential flame graph."},
                   {"fg-diff --before old/*.fgs --after new/*.fgs",
                    "Rank the changes, judging noise from several runs a side."},
                   {"fg-diff --run 'old/app input' 'new/app input'",
                    "Record two commands in turn, until it is clear whether they differ."},
                   {"fg-diff old/ new/ --fail-over 5 -o comment.md",
                    "Write a table for a pull request, and fail on a regression of 5%."}},
      .epilogue = types +
                  "\nEach file is one run, in any format that fg-convert reads; a folder or @FILE "
                  "stands for\nseveral. Exit status: 0 done, 1 bad input or failure, 2 wrong "
                  "usage, 3 a regression."};
}

std::vector<double> ParseWork(const std::string& list) {
  std::vector<double> amounts;
  for (const std::string_view part : Split(list, ',')) {
    const std::string_view digits = Trim(part);
    double& amount = amounts.emplace_back();
    const auto [end, fault] = std::from_chars(digits.data(), digits.data() + digits.size(), amount);
    if (fault == std::errc() && end == digits.data() + digits.size() && amount > 0) continue;
    amounts.clear();
    break;
  }
  if (amounts.size() >= 2) return amounts;
  throw UsageError(fmt::format(
      "--per takes the work done before and after, as in 5000,7200, not {}", Excerpt(list)));
}

void AddRunningFlags(Flags& flags, DiffRequest& request, bool& run) {
  constexpr int kMostRounds = 10'000;
  constexpr double kMostSeconds = 1e7;
  flags.Section("Running commands");
  flags.Switch("--run", "BEFORE and AFTER are shell commands: record both in turn", run);
  flags.Number("--budget", "SECONDS",
               "Start no round after this long, but for the first three (default 60)", 0,
               kMostSeconds, [&](double seconds) { request.budget.seconds = seconds; });
  flags.Integer("--max-runs", "N", "Run each command at most N times (default 30)", 1, kMostRounds,
                [&](int rounds) { request.budget.rounds = rounds; });
  flags.Value("--record", "FLAGS", "Flags for fg-record, as in --record='--wall -F 999'",
              request.record_flags);
}

void TakeCommands(const Arguments& operands, DiffRequest& request) {
  const auto is_blank = [](const std::string& command) { return Trim(command).empty(); };
  if (operands.size() != 2 || std::ranges::any_of(operands, is_blank) ||
      !request.runs.before.empty() || !request.runs.after.empty()) {
    throw UsageError("--run takes two commands, each in quotes: --run 'old/app x' 'new/app x'");
  }
  if (request.diff.per.size() > 2) throw UsageError("with --run, --per takes two numbers");
  request.commands = {operands.front(), operands.back()};
}

void AddComparingFlags(Flags& flags, DiffRequest& request) {
  constexpr double kMostPercent = 1e9;
  DiffOptions& diff = request.diff;
  flags.Section("Comparing");
  flags.Values("--before", "FILE", "The runs before the change", request.runs.before);
  flags.Values("--after", "FILE", "The runs after it", request.runs.after);
  flags.Value("--before-binary", "FILE", "As --binary, for the runs before",
              request.binaries.before);
  flags.Value("--after-binary", "FILE", "As --binary, for the runs after", request.binaries.after);
  flags.Switch("--normalize", "Compare shares of each run's total, not absolute costs",
               diff.normalize);
  flags.Value("--per", "N,M",
              "Compare the cost of a unit of work, of which N were done before and M after",
              [&](const std::string& list) { diff.per = ParseWork(list); });
  flags.Switch("--ignore-failure",
               "Compare even if some commands crashed or failed and others did not",
               diff.ignore_failure);
  flags.Number("--fail-over", "PERCENT",
               "Exit with 3 if a cost really rose by more than PERCENT of the total before", 0,
               kMostPercent, [&](double percent) { diff.fail_over = percent; });
  flags.Number("--min-change", "PERCENT",
               "Ignore changes under PERCENT of the function's own cost (default 1)", 0,
               kMostPercent, [&](double percent) { diff.least.of_itself = percent / 100; });
  flags.Number("--min-share", "PERCENT", "Ignore changes under PERCENT of the total (default 0.01)",
               0, kMostPercent, [&](double percent) { diff.least.of_total = percent / 100; });
  flags.Switch("--exact", "The costs are exact counts, with no noise", diff.exact);
  flags.Switch("--exact-names", "Pair only functions of the very same name", diff.exact_names);
  flags.Switch("--strip-hex", "Mask numbers such as 0x7f3a in names", diff.strip_hex);
}

void TakeOperands(const Arguments& operands, DiffRequest& request) {
  Sides<Arguments>& runs = request.runs;
  const bool by_flags = !runs.before.empty() || !runs.after.empty();
  if (!by_flags && operands.size() == 1) {
    runs.after = operands;
    request.files_read = OtherFilesRead(operands, request.read);
    request.files_read.push_back(operands.front());
    return;
  }
  if (!by_flags && operands.size() == 2) {
    runs = {{operands.front()}, {operands.back()}};
  } else if (!operands.empty() || runs.before.empty() || runs.after.empty()) {
    throw UsageError(
        "name two profiles, BEFORE and AFTER; or, for several runs a side, use both "
        "--before FILE... and --after FILE...");
  }
  for (const Side side : kSides) {
    const auto files_read = std::back_inserter(request.files_read);
    std::ranges::copy(OtherFilesRead(runs[side], request.read), files_read);
    runs[side] = ExpandInputs(runs[side]);
    std::ranges::copy(runs[side], files_read);
    request.files_read.push_back(request.binaries[side]);
  }
  if (std::ranges::count(runs.before, "-") + std::ranges::count(runs.after, "-") > 1) {
    throw UsageError("standard input can be read only once");
  }
}

}  // namespace

bool ParseDiffRequest(const Arguments& arguments, DiffRequest& request) {
  Arguments operands;
  Arguments types;
  for (const Emitter& emitter : request.write.emitters) {
    if (emitter.diff.emit != nullptr) types.emplace_back(emitter.name);
  }
  Flags flags(DescribeDiff(request.write.emitters));
  flags.Operands(operands);
  AddComparingFlags(flags, request);
  bool run = false;
  AddRunningFlags(flags, request, run);
  AddReadFlags(flags, request.read);
  AddOutputFlags(flags, request.write, types);
  AddTransformFlags(flags, request.write.transforms);
  flags.Switch("-w,--wrap", "Break long names in a call graph over lines",
               request.write.emit.dot.wrap);
  flags.Switch("--no-chains", "Give every function in a call graph a box of its own",
               [&] { request.write.emit.dot.join_chains = false; });
  AddFlameFlags(flags, request.write);
  AddTableFlags(flags, request.write);
  AddRuleFlags(flags, request.write);
  if (!flags.Parse(arguments)) return false;

  for (const FlagSpec* flag : flags.given()) {
    request.given.push_back({.names = flag->names, .section = flag->section});
  }
  run ? TakeCommands(operands, request) : TakeOperands(operands, request);
  const bool has_several_runs =
      run || request.runs.before.size() > 1 || request.runs.after.size() > 1;
  if (has_several_runs && request.write.transforms.split >= ThreadSplit::kProcess) {
    throw UsageError(
        "process and thread ids differ from run to run; with several runs a side, use --split "
        "name");
  }
  request.read.parse.detail.lines = run || request.write.type.starts_with("explain");
  request.diff.jobs = request.read.parse.jobs;
  request.diff.transforms = request.write.transforms;
  return true;
}

}  // namespace fg
