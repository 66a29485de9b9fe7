#include "analysis/diff/selection.h"

#include <algorithm>
#include <cmath>

#include "model/units.h"

namespace fg {
namespace {

/// Where a change arose comes first, then where it was passed on or the cost lies. A caller that
/// nearly everything runs under tells nothing, however much it passes on.
double Interest(const FunctionDiff& function, const Comparison& comparison) {
  if (function.inlined) return 0;
  const auto real = [](const Change& change) {
    return change.verdict == Verdict::kSame ? 0 : std::abs(change.delta());
  };
  const bool came_or_went = function.verdict == Verdict::kNew || function.verdict == Verdict::kGone;
  const double arose = real(came_or_went ? function.inclusive : function.self);
  const double passed_on =
      real(function.inclusive) + std::max(function.inclusive.before, function.inclusive.after) / 16;
  const double beside_it = std::max(1 - LargerShare(function.inclusive, comparison) / 100, 0.01);
  return 16 * arose + std::max(function.self.before, function.self.after) + passed_on * beside_it;
}

}  // namespace

double LargerShare(const Change& cost, const Comparison& comparison) {
  const Sides<double>& wholes = comparison.calibration.wholes;
  return std::max(std::abs(Percent(cost.before, wholes.before)),
                  std::abs(Percent(cost.after, wholes.after)));
}

Table<FunctionId, bool> ChooseFunctions(const Comparison& comparison, double percent,
                                        std::size_t most) {
  std::vector<const FunctionDiff*> chosen;
  for (const FunctionDiff& function : comparison.functions) {
    if (comparison.catalog.entries[function.function].is_command) continue;
    if (LargerShare(function.inclusive, comparison) >= percent) chosen.push_back(&function);
  }
  if (most != 0 && chosen.size() > most) {
    std::ranges::stable_sort(chosen, std::greater(), [&](const FunctionDiff* function) {
      return Interest(*function, comparison);
    });
    chosen.resize(most);
  }
  Table<FunctionId, bool> keep(comparison.functions.size());
  for (const FunctionDiff* function : chosen) keep[function->function] = true;
  return keep;
}

}  // namespace fg
