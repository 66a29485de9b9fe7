#include "analysis/diff/regression.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/labels.h"
#include "model/units.h"

namespace fg {
namespace {

/// Harm is a rise in cost, or a fall in a metric of which more is better.
class RegressionFinder {
 public:
  explicit RegressionFinder(const Comparison& comparison)
      : comparison_(comparison), sign_(comparison.metric().more_is_worse ? 1 : -1) {}

  std::optional<Regression> Find() const {
    Regression worst;
    double largest = RealHarm(comparison_.total);
    const double one_sided = OneSidedHarm();
    const auto consider = [&](const FunctionDiff& function, double harm) {
      const Verdict verdict = function.inclusive.verdict;
      if (verdict == Verdict::kNew || verdict == Verdict::kGone) harm = std::min(harm, one_sided);
      if (harm <= largest) return;
      largest = harm;
      worst.function = comparison_.NameOf(function.function);
    };
    for (const FunctionDiff& row : comparison_.functions) consider(row, OwnHarm(row));
    // Of callers that pass on the very same harm, one of the user's is named.
    for (const bool own : {true, false}) {
      for (const FunctionDiff& row : comparison_.functions) {
        if (row.is_own == own) consider(row, RealHarm(row.inclusive));
      }
    }

    const double whole = std::abs(comparison_.calibration.wholes.before);
    worst.percent = whole > 0 ? Percent(largest, whole) : HUGE_VAL;
    if (largest <= 0 || worst.percent <= comparison_.options.fail_over.value_or(0)) return {};
    worst.origin = Origin();
    worst.message = Describe(worst);
    return worst;
  }

 private:
  double Harm(const Change& change) const { return sign_ * change.delta(); }

  double RealHarm(const Change& change) const {
    return change.verdict == Verdict::kSame ? 0 : std::max(Harm(change), 0.0);
  }

  /// Self cost that only moved in from a callee is no regression, so it counts no further than the
  /// inclusive cost can have worsened.
  double OwnHarm(const FunctionDiff& function) const {
    const double harm = RealHarm(function.self);
    if (harm == 0 || function.estimated) return harm;
    return std::min(harm, Harm(function.inclusive) + function.inclusive.margin);
  }

  /// A new function may be old code that was renamed, extracted or unwound further, so its cost is
  /// new only as far as the total rose. Shares have a fixed total: there it is as far as the
  /// functions that came outweigh those that went.
  double OneSidedHarm() const {
    if (!comparison_.options.normalize) return Harm(comparison_.total);
    double balance = 0;
    for (const FunctionDiff& function : comparison_.functions) {
      const Sides<bool> is_on = comparison_.catalog.entries[function.function].is_on;
      if (is_on.before != is_on.after) balance += Harm(function.self);
    }
    return std::max(balance, Harm(comparison_.total));
  }

  std::string Origin() const {
    const auto most = std::ranges::max_element(
        comparison_.functions, {}, [&](const FunctionDiff& function) { return OwnHarm(function); });
    if (most == comparison_.functions.end() || OwnHarm(*most) <= 0) return {};
    return comparison_.NameOf(most->function);
  }

  /// The user's function that worsened most, with the libraries that it calls.
  const FunctionDiff* OwnOrigin() const {
    const FunctionDiff* origin = nullptr;
    double most = 0;
    for (const FunctionDiff& row : comparison_.functions) {
      if (!row.is_own || RealHarm(row.inclusive) == 0) continue;
      const double harm = Harm(row.self) + sign_ * row.libraries_delta;
      if (harm <= most) continue;
      most = harm;
      origin = &row;
    }
    return origin;
  }

  std::string Describe(const Regression& worst) const {
    const std::string_view moved = sign_ > 0 ? "rose" : "fell";
    const std::string size =
        std::isinf(worst.percent)
            ? "from zero"
            : fmt::format("by {:.{}g}% of the total{}", worst.percent, worst.percent < 999 ? 3 : 6,
                          comparison_.options.normalize ? "" : " before");
    std::string text = fmt::format(
        "regression: {} {} {}", worst.function.empty() ? "the total" : worst.function, moved, size);
    if (const auto limit = comparison_.options.fail_over) {
      text += fmt::format(", which is over {}%", *limit);
    }
    if (!worst.origin.empty() && worst.origin != worst.function) {
      text += fmt::format("; self cost {} most in {}", moved, worst.origin);
    }
    const FunctionDiff* own = OwnOrigin();
    if (own == nullptr) return text;
    const std::string& name = comparison_.NameOf(own->function);
    if (name != worst.origin && name != worst.function) {
      text += fmt::format("; of your own functions, {} {} most",
                          FunctionLabel(comparison_.catalog.view, own->function), moved);
    }
    return text;
  }

  const Comparison& comparison_;
  const double sign_;
};

}  // namespace

std::optional<Regression> FindRegression(const Comparison& comparison) {
  return RegressionFinder(comparison).Find();
}

}  // namespace fg
