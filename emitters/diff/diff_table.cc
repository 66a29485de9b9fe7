#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <span>

#include "emitters/diff/diff_emitters.h"
#include "emitters/diff/numbers.h"
#include "emitters/diff/words.h"
#include "emitters/emit_options.h"
#include "emitters/explain/regression.h"
#include "emitters/text_table.h"
#include "model/units.h"

namespace fg {
namespace {

using Content = TextTable::Content;
using Functions = std::span<const FunctionDiff* const>;

TextTable ExactTable(const Comparison& comparison, Functions functions) {
  TextTable table{.columns = {{"function", Content::kCode},
                              {"module", Content::kWords},
                              {"file", Content::kWords},
                              {"verdict", Content::kWords}}};
  for (const std::string_view cost : {"self", "inclusive"}) {
    for (const std::string_view part : {"before", "after", "delta", "margin"}) {
      table.columns.push_back({fmt::format("{}_{}", cost, part)});
    }
  }
  table.columns.insert(
      table.columns.end(),
      {{"calls_before"}, {"calls_after"}, {"metric", Content::kWords}, {"unit", Content::kWords}});

  const Profile& tables = comparison.catalog.tables();
  for (const FunctionDiff* diff : functions) {
    const Function& function = tables.functions[diff->function];
    std::vector<std::string> cells = {function.name, tables.modules[function.module].path,
                                      tables.files[function.file],
                                      std::string(comparison.words.Key(diff->verdict))};
    for (const Change& change : {diff->self, diff->inclusive}) {
      for (const double value : {change.before, change.after, change.delta(), change.margin}) {
        cells.push_back(PlainCompared(value, comparison));
      }
    }
    for (const Side side : kSides) {
      const std::optional<double> calls = diff->recorded[side].calls;
      cells.push_back(calls ? PlainNumber(*calls) : "");
    }
    cells.push_back(comparison.metric().name);
    cells.push_back(comparison.options.normalize ? "share" : comparison.metric().unit);
    table.rows.push_back({std::move(cells)});
  }
  return table;
}

TextTable::Emphasis EmphasisOf(Verdict verdict, const VerdictWords& words) {
  if (verdict == Verdict::kSame) return TextTable::Emphasis::kNone;
  return words.IsWorse(verdict) ? TextTable::Emphasis::kWorse : TextTable::Emphasis::kBetter;
}

TextTable ReadableTable(const DiffView& view, Functions functions, const EmitOptions& options) {
  constexpr int kWideTerminal = 130;
  const bool is_narrow = options.terminal_width > 0 && options.terminal_width < kWideTerminal;
  const Comparison& comparison = view.diff.comparison();
  TextTable table{.columns = {{"Verdict", Content::kWords},
                              {"Self"},
                              {"Self change"},
                              {"Inclusive"},
                              {"Inclusive change"},
                              {"%"},
                              {"Calls"},
                              {"Function", Content::kCode}}};
  const std::vector<std::string> labels = LabelsOf(comparison, functions, LongestName(options));
  for (const FunctionDiff* function : functions) {
    const auto both = [&](const Change& change) {
      return is_narrow ? "" : FormatBeforeAfter(change, comparison);
    };
    table.rows.push_back(
        {.cells = {std::string(VerdictWord(*function, comparison)), both(function->self),
                   FormatDelta(function->self, comparison), both(function->inclusive),
                   (function->estimated ? "≈" : "") + FormatDelta(function->inclusive, comparison),
                   FormatRelative(function->inclusive), FormatCalls(function->calls(), comparison),
                   labels[table.rows.size()]},
         .emphasis = EmphasisOf(function->verdict, comparison.words)});
  }
  table.DropEmptyColumns();
  return table;
}

/// Every change, then the few largest differences that noise could explain: their margins tell how
/// small a change would have been seen.
std::size_t DefaultRows(Functions ranked, std::size_t changed, const EmitOptions& options) {
  constexpr std::size_t kUnchangedRows = 5;
  constexpr std::size_t kRowsInComment = 40;
  const auto differs = [](const FunctionDiff* function) { return function->self.delta() != 0; };
  const std::size_t unchanged = std::ranges::count_if(ranked.subspan(changed), differs);
  const std::size_t rows = RowsToShow(changed + std::min(unchanged, kUnchangedRows), options);
  return TableFormatFor(options) == TableFormat::kMarkdown ? std::min(rows, kRowsInComment) : rows;
}

std::string Summary(std::size_t functions, std::size_t changed, std::size_t shown) {
  if (changed == 0) return fmt::format("No change among {}.", Plural(functions, "function"));
  return fmt::format("{} of {} changed{}.", FormatCount(changed), Plural(functions, "function"),
                     shown < changed ? "; --rows 0 shows all" : "");
}

}  // namespace

void EmitDiffTable(const DiffView& view, const EmitOptions& options, Output& out) {
  const Comparison& comparison = view.diff.comparison();
  const bool is_csv = TableFormatFor(options) == TableFormat::kCsv;
  const std::vector<const FunctionDiff*> ranked =
      RankedFunctions(view, options.top, is_csv ? Audience::kPrograms : Audience::kPeople);
  std::size_t shown = RowsToShow(ranked.size(), options);
  if (is_csv) {
    if (MissesNoise(comparison)) options.note(DescribeNoise(comparison));
    WriteTable(ExactTable(comparison, std::span(ranked).first(shown)), options, out);
    return;
  }

  const std::size_t changed = std::ranges::count_if(
      ranked, [](const FunctionDiff* function) { return function->verdict != Verdict::kSame; });
  if (!options.top.rows) shown = DefaultRows(ranked, changed, options);
  const Functions rows = std::span(ranked).first(shown);
  TextTable table = ReadableTable(view, rows, options);
  table.caption = DiffCaption(view);
  table.footer = {Summary(ranked.size(), changed, shown)};
  if (MissesNoise(comparison)) {
    table.footer.back() += " One run a side proves little; compare several, or use --run.";
  } else if (std::ranges::any_of(rows, [](const auto* row) { return row->inclusive.margin > 0; })) {
    table.footer.back() += " The ± intervals hold all together with 95% confidence.";
  }
  if (std::ranges::any_of(rows, &FunctionDiff::estimated)) {
    table.footer.back() += " ≈ marks an estimate.";
  }
  std::ranges::move(DescribeIngredients(view.diff, options), std::back_inserter(table.footer));
  WriteTable(table, options, out);
}

}  // namespace fg
