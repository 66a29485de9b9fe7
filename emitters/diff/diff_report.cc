#include "emitters/html/diff_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "emitters/diff/diff_flame.h"
#include "emitters/diff/diff_graph.h"
#include "emitters/diff/words.h"
#include "emitters/dot/dot.h"
#include "emitters/emit_options.h"

namespace fg {
namespace {

/// A browser grows slow on longer tables, and the rest hold the least of the change.
constexpr std::size_t kMostRows = 3000;

ReportTable TableOf(const DiffView& view, const EmitOptions& options) {
  const Comparison& comparison = view.diff.comparison();
  std::vector<const FunctionDiff*> ranked = RankedFunctions(view, options.top, Audience::kPeople);
  if (const std::size_t most = options.top.rows.value_or(kMostRows);
      most != 0 && ranked.size() > most) {
    options.note(fmt::format("the report lists the first {} of {} functions; --rows 0 lists all",
                             most, ranked.size()));
    ranked.resize(most);
  }
  const bool has_calls = std::ranges::any_of(ranked, [](const FunctionDiff* function) {
    return function->recorded.before.calls || function->recorded.after.calls;
  });

  ReportTable table{.headings = {"Function", "Verdict", "Self before", "Self after", "Self change",
                                 "Total before", "Total after", "Total change"}};
  if (has_calls) table.headings.emplace_back("Calls");
  const std::vector<std::string> labels = LabelsOf(comparison, ranked);
  for (const FunctionDiff* function : ranked) {
    auto& cells = table.rows.emplace_back();
    cells.push_back({labels[table.functions.size()]});
    table.functions.push_back(Index(function->function));
    cells.push_back({std::string(VerdictWord(*function, comparison))});
    for (const Change& change : {function->self, function->inclusive}) {
      cells.push_back({FormatCompared(change.before, comparison), change.before});
      cells.push_back({FormatCompared(change.after, comparison), change.after});
      cells.push_back({FormatDelta(change, comparison), change.delta()});
    }
    const Sides<std::optional<double>> calls = function->calls();
    if (has_calls) cells.push_back({FormatCalls(calls, comparison), calls.after.value_or(0)});
  }
  return table;
}

}  // namespace

void EmitDiffReport(const DiffView& view, const EmitOptions& options, Output& out) {
  DiffView graph = view;
  if (graph.thresholds.node == 0) graph.thresholds.node = kGraphThresholds.node;
  if (graph.thresholds.edge == 0) graph.thresholds.edge = kGraphThresholds.edge;
  WriteDiffReport(MakeFlameDiff(view, options), TableOf(view, options),
                  DiffGraphSvg(graph, {.dot = {.theme = options.dot.theme}}), options, out);
}

}  // namespace fg
