#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/calibration.h"
#include "analysis/diff/identity.h"
#include "analysis/diff/verdict_words.h"

namespace fg {

/// How one function changed.
struct FunctionDiff {
  /// Means per run, as recorded, in the side's metric.
  struct Recorded {
    double self = 0;
    double inclusive = 0;
    std::optional<double> calls;
  };

  FunctionId function{};  ///< In the catalog.
  Sides<Recorded> recorded;

  /// In compared values: scaled for shares, and with an inlined function's self cost moved to its
  /// caller.
  Change self;
  Change inclusive;

  /// A function of the user's: not a library's or the kernel's, nor a lambda on one side only.
  bool is_own = false;
  /// If it is, the change in the cost of the other code below it, down to the next that is.
  double libraries_delta = 0;

  /// That of the inclusive cost if that changed, else that of the self cost.
  Verdict verdict = Verdict::kSame;
  bool inlined = false;    ///< On the side that lacks it. Its callers answer for its cost.
  bool estimated = false;  ///< Of the inclusive cost, which then gives no verdict.

  [[nodiscard]] Sides<std::optional<double>> calls() const {
    return {recorded.before.calls, recorded.after.calls};
  }
};

/// A frame or call that carries all of a changed function's cost is that same change, and gets its
/// verdict, so that pictures agree with the table.
void ShareVerdict(const FunctionDiff& function, Change& part);

/// The real time that the runs took, in nanoseconds.
struct ElapsedTimes {
  Sides<Tally> tallies;
  NoiseTest noise;
  bool has_spread = false;

  /// Other work on the machine can stretch one run by any amount, so single runs get no verdict.
  [[nodiscard]] Change Judge(double risk = kTotalRisk) const {
    const Change change = noise.Judge(tallies, risk);
    return has_spread ? change : Change{change.before, change.after, std::abs(change.delta())};
  }
};

/// Two sets of runs, and what differs between them.
struct Comparison {
  DiffOptions options;
  std::vector<Run> runs;
  Calibration calibration;
  Catalog catalog;
  NoiseTest noise;
  VerdictWords words;
  std::vector<Diagnostic> diagnostics;

  Sides<double> totals;  ///< Means per run, as recorded.
  Sides<Tally> total_tallies;
  Change total;
  std::optional<ElapsedTimes> elapsed;  ///< If every run recorded it.
  double matched = 0;  ///< The share of all self cost that lies in functions on both sides.
  Table<FunctionId, FunctionDiff> functions;  ///< A row for each in the catalog.

  [[nodiscard]] const Metric& metric() const { return calibration.metrics.after; }
  /// A compared value in the metric's unit or, for shares, as a fraction of the whole.
  [[nodiscard]] double PlainValue(double compared) const;
  [[nodiscard]] const std::string& NameOf(FunctionId function) const {
    return catalog.tables().functions[function].name;
  }
};

/// Each side needs a run, and each run a survey. Throws Error if their metrics cannot be compared.
Comparison Compare(std::vector<Run> runs, const DiffOptions& options);

}  // namespace fg
