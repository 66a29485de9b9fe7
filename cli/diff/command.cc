#include "cli/diff/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/errors.h"
#include "cli/console.h"
#include "cli/diff/read_runs.h"
#include "cli/diff/request.h"
#include "emitters/diff/diff_emitters.h"

namespace fg {
namespace {

const DiffEmitter& ChooseEmitter(const WriteRequest& request, const Destination& destination) {
  if (!request.type.empty()) return FindDiffEmitter(request.type);
  if (const DiffEmitter* named = DiffEmitterForFile(destination.type_hint)) return *named;
  const bool wants_table = destination.is_terminal || request.emit.top.format;
  if (!wants_table && destination.path != "-") {
    PrintNote(
        fmt::format("{}: the name does not tell the type, so dot is written; -t chooses another",
                    destination.path));
  }
  return FindDiffEmitter(wants_table ? "top" : "dot");
}

int CheckForRegression(const Comparison& comparison, double limit) {
  const std::optional<Regression> worst = WorstRegression(comparison);
  if (!worst || worst->percent <= limit) return 0;
  const std::string rise =
      std::isinf(worst->percent)
          ? "from zero"
          : fmt::format("by {:.{}g}% of the total{}", worst->percent, worst->percent < 999 ? 3 : 6,
                        comparison.options.normalize ? "" : " before");
  std::string note =
      fmt::format("regression: {} rose {}, which is over {}%",
                  worst->function ? comparison.NameOf(*worst->function) : "the total", rise, limit);
  if (worst->origin && worst->origin != worst->function) {
    note += "; self cost rose most in " + comparison.NameOf(*worst->origin);
  }
  PrintNote(note);
  return kRegressionStatus;
}

/// Freeing a large comparison name by name would add a twentieth to the command's time.
const Comparison& KeepUntilExit(Comparison comparison) {
  static auto* const kept = new std::deque<Comparison>;
  return kept->emplace_back(std::move(comparison));
}

/// Checks the outputs before `get_runs` is called, so that a slip shows before a long read.
int Execute(const DiffRequest& request, const std::function<std::vector<Run>()>& get_runs) {
  const std::vector<Destination> destinations =
      FindDestinations(request.write.outputs, request.files_read);
  std::vector<const DiffEmitter*> emitters;
  emitters.reserve(destinations.size());
  for (const Destination& destination : destinations) {
    emitters.push_back(&ChooseEmitter(request.write, destination));
  }

  DiffOptions options = request.diff;
  options.stacks = std::ranges::any_of(emitters, &DiffEmitter::needs_stacks);
  const Comparison& comparison = KeepUntilExit(Compare(get_runs(), options));
  for (const std::string& note : comparison.calibration.notes) PrintNote(note);
  WriteDestinations(destinations, [&](std::size_t index, Output& out) {
    const Transforms& given = request.write.transforms;
    const Thresholds usual = emitters[index]->thresholds;
    const DiffView view{.comparison = comparison,
                        .thresholds = {.node = given.node_threshold.value_or(usual.node),
                                       .edge = given.edge_threshold.value_or(usual.edge)},
                        .node_count = given.node_count};
    emitters[index]->emit(view, OptionsFor(destinations[index], request.write.emit), out);
  });
  return request.fail_over ? CheckForRegression(comparison, *request.fail_over) : 0;
}

}  // namespace

int RunDiff(const Arguments& arguments, ReadOptions read, WriteRequest write) {
  DiffRequest request{.read = std::move(read), .write = std::move(write)};
  if (!ParseDiffRequest(arguments, request)) return 0;
  return Execute(request, [&] { return ReadRuns(request); });
}

int RunDiffOfColumns(const Arguments& flags, const Profile& two_columns) {
  Arguments arguments = flags;
  arguments.insert(arguments.begin(), "-");
  DiffRequest request;
  if (!ParseDiffRequest(arguments, request)) return 0;
  return Execute(request, [&] { return RunsOfColumns(two_columns, request); });
}

}  // namespace fg
