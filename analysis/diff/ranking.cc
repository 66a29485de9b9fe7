#include "analysis/diff/ranking.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace fg {
namespace {

/// Whether it changed, its tier, and two sizes. Larger for a higher rank.
using Importance = std::tuple<bool, int, double, double>;

Importance ImportanceOf(const FunctionDiff& function, Ranking order) {
  const double self = std::abs(function.self.delta());
  const double inclusive = std::abs(function.inclusive.delta());
  const bool changed = function.verdict != Verdict::kSame;
  if (order == Ranking::kInclusive) return {changed, 0, inclusive, self};
  const bool came_or_went = function.verdict == Verdict::kNew || function.verdict == Verdict::kGone;
  const bool is_cause = !changed || function.self.verdict != Verdict::kSame;
  double arose = came_or_went ? inclusive : is_cause && !function.inlined ? self : 0;
  if (order == Ranking::kSelf || !changed) return {changed, 0, arose, inclusive};

  // One call into a library brings a dozen wrappers, which only pass its cost on.
  constexpr double kWrapperPart = 0.1;
  if (!function.is_own && came_or_went && self < kWrapperPart * inclusive) arose = 0;

  // Less than this part of a change may be mere noise in the libraries that a caller also uses.
  constexpr double kTellingPart = 0.25;
  const double libraries = std::abs(function.libraries_delta);
  if (function.is_own && !came_or_went && libraries > 0 && libraries >= kTellingPart * inclusive) {
    arose = std::max(arose, std::abs(function.self.delta() + function.libraries_delta));
  }
  return {changed, (arose > 0 ? 2 : 0) + (function.is_own ? 1 : 0), arose, inclusive};
}

}  // namespace

std::vector<const FunctionDiff*> RankChanges(const Comparison& comparison, Ranking order,
                                             const Table<FunctionId, bool>& keep) {
  struct Entry {
    Importance importance;
    std::string_view name;
    const FunctionDiff* function;
  };
  std::vector<Entry> entries;
  for (const FunctionDiff& function : comparison.functions) {
    if (!keep[function.function]) continue;
    entries.push_back(
        {ImportanceOf(function, order), comparison.NameOf(function.function), &function});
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
