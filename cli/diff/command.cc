#include "cli/diff/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>

#include "base/parallel.h"
#include "cli/console.h"
#include "cli/diff/request.h"
#include "cli/diff/run_commands.h"
#include "cli/diff/unused_flags.h"
#include "emitters/diff/headline.h"
#include "emitters/diff/words.h"
#include "emitters/explain/regression.h"
#include "fgkit/diff.h"
#include "model/units.h"

namespace fg {
namespace {

const Emitter& ChooseDiffEmitter(const WriteRequest& request, const Destination& destination) {
  if (!request.type.empty()) return FindDiffEmitter(request.type, request.emitters);
  return ChooseEmitter(request, destination,
                       DiffEmitterForFile(destination.type_hint, request.emitters));
}

/// Freeing a large comparison name by name would add a twentieth to the command's time.
const Diff& KeepUntilExit(Diff diff) {
  static auto* const kept = new std::deque<Diff>;
  return kept->emplace_back(std::move(diff));
}

Diff CompareAsRequested(const DiffRequest& request, const DiffOptions& options) {
  if (!request.commands.before.empty()) return RecordAndCompare(request, options);
  Sides<std::vector<RunSource>> runs;
  for (const Side side : kSides) {
    ReadOptions read = request.read;
    if (!request.binaries[side].empty()) read.parse.binary = request.binaries[side];
    runs[side] = RunsInFiles(request.runs[side], read, options);
  }
  if (runs.before.empty()) return CompareColumns(runs.after.front().read(options.jobs), options);
  return CompareSources(std::move(runs.before), std::move(runs.after), options);
}

/// Whoever has waited for the runs should hear how they ended, even if all outputs are files.
void PrintVerdict(const Diff& diff) {
  const DiffView view{.diff = diff};
  std::vector<std::string> lines = DiffCaption(view);
  lines.back() = DiffHeadline(view);
  for (const std::string& line : lines) PrintNote(line);
}

int CheckGate(const Diff& diff, double limit, const EmitOptions& options) {
  if (const std::optional<Regression> worst = diff.WorstRegression()) {
    PrintNote(worst->message);
    for (const std::string& sentence : DescribeIngredients(diff, options)) PrintNote(sentence);
    return kRegressionStatus;
  }
  const Change elapsed = diff.elapsed().value_or(Change{});
  const double rise = Percent(elapsed.delta(), elapsed.before);
  if (elapsed.verdict == Verdict::kMore && rise > limit) {
    PrintNote(
        fmt::format("the elapsed time rose by {:.0f}%, but --fail-over is about {}; record "
                    "with --waits to judge waiting too",
                    rise, diff.metric().name));
  }
  return 0;
}

/// Checks the outputs before `compare` is called, so that a slip shows before a long read.
int Execute(const DiffRequest& request, const std::function<Diff(const DiffOptions&)>& compare) {
  const UsualJobs jobs(request.diff.jobs);
  const std::vector<Destination> destinations =
      FindDestinations(request.write.outputs, request.files_read);
  DiffOptions options = request.diff;
  std::vector<const Emitter*> emitters;
  for (const Destination& destination : destinations) {
    emitters.push_back(&ChooseDiffEmitter(request.write, destination));
    options.prepare_stacks |= emitters.back()->diff.draws_stacks;
  }
  NoteUnusedDiffFlags(request, emitters);

  ShowProgress("reading and comparing");
  const Diff& diff = KeepUntilExit(compare(options));
  for (const Diagnostic& diagnostic : diff.diagnostics()) PrintNote(diagnostic.message);
  WriteDestinations(destinations, [&](std::size_t index, Output& out) {
    Render(diff, *emitters[index], {.emit = OptionsFor(destinations[index], request.write.emit)},
           out);
  });
  if (!request.commands.before.empty() &&
      std::ranges::count(destinations, "-", &Destination::path) == 0) {
    PrintVerdict(diff);
  }
  return options.fail_over ? CheckGate(diff, *options.fail_over, request.write.emit) : 0;
}

}  // namespace

int RunDiff(const Arguments& arguments, ReadOptions read, WriteRequest write) {
  DiffRequest request{.read = std::move(read), .write = std::move(write)};
  if (!ParseDiffRequest(arguments, request)) return 0;
  return Execute(request,
                 [&](const DiffOptions& options) { return CompareAsRequested(request, options); });
}

int RunDiffOfColumns(const Arguments& flags, const Profile& two_columns) {
  Arguments arguments = flags;
  arguments.insert(arguments.begin(), "-");
  DiffRequest request;
  if (!ParseDiffRequest(arguments, request)) return 0;
  request.given.clear();  // They are the drop-in's, not the user's.
  return Execute(request,
                 [&](const DiffOptions& options) { return CompareColumns(two_columns, options); });
}

}  // namespace fg
