#include "analysis/explain/changes.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "analysis/explain/finders.h"

namespace fg::explain {
namespace {

/// Of the whole before the change.
constexpr double kLeastRegression = 0.01;

struct Measured {
  Ingredient ingredient;
  Cost cost;
};

std::vector<Measured> MeasureRun(const Run& packed, const Options& options) {
  const std::shared_ptr<const Run> run = Open(packed);
  const View view = WholeStacksOf(run->view);
  const Claims claims(*view.profile, AllRules(options.rules));
  const Narrator narrator(view, claims, options);
  const Scale scale(view, view.metric);
  const Patterns patterns(claims, scale, options.source);
  std::vector<Measured> measured;
  for (const Spot& spot : patterns.spots()) {
    const Rule& rule = claims.rules()[spot.rule];
    // All that a heap profile holds comes from the allocator.
    if (IsOfMemory(run->metric()) && rule.name == "allocation-churn") continue;
    Location at = narrator.Begin(rule.name, spot, scale).at;
    at.focus.reset();
    measured.push_back({{.rule = std::string(rule.name),
                         .at = std::move(at),
                         .what = std::string(rule.summary),
                         .advice = std::string(rule.advice)},
                        run->CostOf(std::llround(spot.cost))});
  }
  return measured;
}

}  // namespace

std::vector<Ingredient> FindIngredients(const Comparison& comparison, const Options& options) {
  const double least = kLeastRegression * std::abs(comparison.calibration.wholes.before);
  const auto has_risen = [&](const Change& change) {
    return (change.verdict == Verdict::kMore || change.verdict == Verdict::kNew) &&
           change.delta() >= least;
  };
  if (!comparison.metric().more_is_worse ||
      std::ranges::none_of(comparison.functions, has_risen, &FunctionDiff::inclusive)) {
    return {};
  }

  using Key = std::pair<std::string, std::string>;  // A rule, and a function or none for all.
  std::map<Key, std::pair<Ingredient, Sides<Tally>>> sums;
  const auto measure = [&](std::size_t run) { return MeasureRun(comparison.runs[run], options); };
  const auto add = [&](std::size_t run, const std::vector<Measured>& measured) {
    const Side side = comparison.runs[run].side;
    std::map<Key, Cost> costs;
    for (const auto& [ingredient, cost] : measured) {
      const Key key(ingredient.rule, "in " + ingredient.at.function);
      costs[key] += cost;
      costs[{ingredient.rule, ""}] += cost;
      if (side == Side::kAfter && sums[key].first.rule.empty()) sums[key].first = ingredient;
    }
    for (const auto& [key, cost] : costs) sums[key].second[side].AddRun(cost);
  };
  MeasureInTurn(comparison.runs, comparison.options.jobs, measure, add);

  std::vector<Sides<Tally>> tallies;
  tallies.reserve(sums.size());
  for (const auto& [key, sum] : sums) tallies.push_back(sum.second);
  const std::vector<Change> changes = comparison.noise.JudgeAll(tallies, kInclusiveRisk);
  std::vector<Ingredient> ingredients;
  Change of_rule;
  auto change = changes.begin();
  for (auto& [key, sum] : sums) {
    sum.first.change = *change++;
    if (key.second.empty()) {
      of_rule = sum.first.change;
    } else if (has_risen(of_rule) && has_risen(sum.first.change)) {
      ingredients.push_back(std::move(sum.first));
    }
  }
  std::ranges::stable_sort(ingredients, std::greater<>(),
                           [](const Ingredient& row) { return row.change.delta(); });
  return ingredients;
}

}  // namespace fg::explain
