#include "emitters/explain/regression.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "analysis/explain/changes.h"
#include "analysis/explain/narrator.h"
#include "emitters/diff/numbers.h"
#include "emitters/diff/words.h"
#include "emitters/emit_options.h"
#include "emitters/explain/evidence.h"
#include "emitters/explain/prose.h"
#include "emitters/json_writer.h"
#include "model/units.h"

namespace fg {
namespace {

using explain::Ingredient;

std::vector<Ingredient> IngredientsOf(const Diff& diff, const EmitOptions& options) {
  return explain::FindIngredients(diff.comparison(), ExplainOptionsFor(options));
}

/// Of the rise in the total; absent if that did not rise, or rose far less.
std::optional<double> PartOfRise(const Ingredient& ingredient, const Comparison& comparison) {
  const Change& total = comparison.total;
  if (total.verdict != Verdict::kMore || ingredient.change.delta() > total.delta() + total.margin)
    return std::nullopt;
  return std::min(1.0, ingredient.change.delta() / total.delta());
}

std::string SentenceOn(const Ingredient& ingredient, const Comparison& comparison) {
  const std::optional<double> part = PartOfRise(ingredient, comparison);
  return fmt::format("{}{} comes from {}{}.", FormatDelta(ingredient.change, comparison),
                     part ? fmt::format(" ({:.0f}% of the rise)", 100 * *part) : "",
                     ingredient.what, In(ingredient.at));
}

}  // namespace

std::vector<std::string> DescribeIngredients(const Diff& diff, const EmitOptions& options) {
  constexpr std::size_t kMost = 3;
  std::vector<std::string> sentences;
  for (const Ingredient& ingredient : IngredientsOf(diff, options)) {
    if (sentences.size() < kMost) sentences.push_back(SentenceOn(ingredient, diff.comparison()));
  }
  return sentences;
}

void WriteIngredients(const Diff& diff, const EmitOptions& options, JsonWriter& json) {
  const Comparison& comparison = diff.comparison();
  json.Member("findings").StartArray();
  for (const Ingredient& ingredient : IngredientsOf(diff, options)) {
    const explain::Location& at = ingredient.at;
    const Change& change = ingredient.change;
    json.StartObject();
    json.Member("rule").Text(ingredient.rule);
    json.Member("metric").Text(comparison.metric().name);
    json.Member("function").TextOrNull(at.function);
    json.Member("file").TextOrNull(at.file);
    at.line != 0 ? json.Member("line").Uint(at.line) : json.Member("line").Null();
    json.Member("before").Number(PlainCompared(change.before, comparison));
    json.Member("after").Number(PlainCompared(change.after, comparison));
    json.Member("delta").Number(PlainCompared(change.delta(), comparison));
    json.Member("margin").Number(PlainCompared(change.margin, comparison));
    const double whole = comparison.calibration.wholes.after;
    json.Member("share").Number(PlainNumber(Percent(change.after, whole) / 100));
    json.Member("saving").Number(PlainNumber(Percent(change.delta(), whole) / 100));
    json.Member("summary").Text(SentenceOn(ingredient, comparison));
    json.Member("advice").Text(ingredient.advice);
    json.EndObject();
  }
  json.EndArray();
}

void EmitDiffExplain(const DiffView& view, const EmitOptions& options, Output& out) {
  Prose prose(options, out);
  for (const std::string& line : DiffCaption(view)) prose.Paragraph(line);
  std::size_t rank = 0;
  for (const Ingredient& ingredient : IngredientsOf(view.diff, options)) {
    prose.Heading(fmt::format("{}. {}: {}", ++rank, ingredient.rule,
                              FormatBeforeAfter(ingredient.change, view.diff.comparison())));
    prose.Lead(SentenceOn(ingredient, view.diff.comparison()));
    prose.Item("Try:", ingredient.advice);
  }
  if (rank == 0) prose.Paragraph("There is no known pattern that costs more than it did.");
  if (const std::optional<Regression> worst = view.diff.WorstRegression())
    prose.Paragraph("The largest " + worst->message + ".");
}

void EmitDiffExplainJson(const DiffView& view, const EmitOptions& options, Output& out) {
  JsonWriter json(out);
  json.StartObject();
  WriteIngredients(view.diff, options, json);
  json.Member("metric").MetricObject(view.diff.metric());
  json.Member("diagnostics").Diagnostics(view.diff.diagnostics());
  json.EndObject();
  out.Put('\n');
}

}  // namespace fg
