#include "emitters/diff/headline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/labels.h"
#include "emitters/diff/words.h"
#include "model/names.h"

namespace fg {
namespace {

/// A function that came or went takes its callees' costs with it. Where it is about as large as the
/// first change, it is most likely the cause of that.
const FunctionDiff& LeadingChange(const std::vector<const FunctionDiff*>& ranked) {
  constexpr double kExplainingPart = 0.6;
  const double first = ranked.front()->inclusive.delta();
  const auto cause = std::ranges::find_if(ranked, [&](const FunctionDiff* function) {
    const double delta = function->inclusive.delta();
    return function->verdict >= Verdict::kNew && (function->is_own || !ranked.front()->is_own) &&
           delta * first > 0 && std::abs(delta) >= kExplainingPart * std::abs(first);
  });
  return cause != ranked.end() ? **cause : *ranked.front();
}

}  // namespace

std::string DiffHeadline(const DiffView& view) {
  constexpr std::size_t kNameCharacters = 60;
  const Comparison& comparison = view.diff.comparison();
  const auto cost = [&](double value) { return FormatCompared(value, comparison); };
  const auto of = [&](double total) {
    return comparison.options.normalize ? " of the whole" : " of " + cost(total);
  };
  Table<FunctionId, bool> changed = KeptFunctions(view);
  for (const FunctionDiff& function : comparison.functions) {
    if (function.verdict == Verdict::kSame || function.inlined ||
        comparison.catalog.entries[function.function].is_command)
      changed[function.function] = false;
  }
  const std::vector<const FunctionDiff*> ranked =
      RankChanges(comparison, Ranking::kOwnFirst, changed);
  const Change& total = comparison.total;
  if (ranked.empty()) {
    if (total.verdict == Verdict::kSame) return "Nothing changed by more than noise";
    return fmt::format("The total went from {} to {}, but no one function stands out",
                       cost(total.before), cost(total.after));
  }

  const FunctionDiff& function = LeadingChange(ranked);
  const std::string name =
      FitLabel(FunctionLabel(comparison.catalog.view, function.function), kNameCharacters);
  const Change& change =
      function.inclusive.verdict != Verdict::kSame ? function.inclusive : function.self;
  if (function.verdict == Verdict::kGone)
    return fmt::format("{} is gone: {}{}", name, cost(change.before), of(total.before));
  if (function.verdict == Verdict::kNew)
    return fmt::format("{} is new: {}{}", name, cost(change.after), of(total.after));
  const std::string_view word = comparison.words.Word(function.verdict);
  return fmt::format("{} {} {}: {} → {}{}", name, word == "more" || word == "fewer" ? "has" : "is",
                     word, cost(change.before), cost(change.after), of(total.after));
}

}  // namespace fg
