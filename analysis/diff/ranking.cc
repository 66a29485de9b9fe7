#include "analysis/diff/ranking.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace fg {
namespace {

/// Larger for a higher rank.
auto Importance(const FunctionDiff& function, Ranking order) {
  const double self = std::abs(function.self.delta());
  const double inclusive = std::abs(function.inclusive.delta());
  const bool changed = function.verdict != Verdict::kSame;
  if (order == Ranking::kInclusive) return std::tuple(changed, inclusive, self);
  const bool came_or_went = function.verdict == Verdict::kNew || function.verdict == Verdict::kGone;
  const bool is_cause = !changed || function.self.verdict != Verdict::kSame;
  const double own = came_or_went ? inclusive : is_cause && !function.inlined ? self : 0;
  return std::tuple(changed, own, inclusive);
}

}  // namespace

std::vector<const FunctionDiff*> RankChanges(const Comparison& comparison, Ranking order,
                                             const Table<FunctionId, bool>& keep) {
  struct Entry {
    std::tuple<bool, double, double> importance;
    std::string_view name;
    const FunctionDiff* function;
  };
  std::vector<Entry> entries;
  for (const FunctionDiff& function : comparison.functions) {
    if (!keep[function.function]) continue;
    entries.push_back(
        {Importance(function, order), comparison.NameOf(function.function), &function});
  }
  std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
    return std::tie(b.importance, a.name, a.function) < std::tie(a.importance, b.name, b.function);
  });
  std::vector<const FunctionDiff*> ranked;
  ranked.reserve(entries.size());
  for (const Entry& entry : entries) ranked.push_back(entry.function);
  return ranked;
}

}  // namespace fg
