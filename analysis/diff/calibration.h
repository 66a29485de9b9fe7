#pragma once

#include <span>
#include <vector>

#include "analysis/diff/run.h"

namespace fg {

/// Makes one metric the default of all the profiles, if the default of one is in every other.
void AgreeOnDefaultMetric(std::span<Profile> profiles);

/// Notes the total and the sources of noise of a run that is not yet packed.
void Survey(Run& run);

/// How far two timings of one program may lie apart, where there are too few runs to measure it.
/// A JIT compiler's choices and a collector's threads add to what a busy machine does.
inline constexpr double kUsualDrift = 0.15;
inline constexpr double kJitDrift = 0.5;

/// The footing on which runs are compared.
struct Calibration {
  /// Of recorded values. They differ only where shares of unlike metrics are compared. Compared
  /// values are in the second.
  Sides<Metric> metrics;
  Sides<std::size_t> runs;
  Sides<double> wholes;                 ///< What 100% of a mean run is, as a compared value.
  Sampling sampling = Sampling::kNone;  ///< Of the run of which the least is known.
  double drift = 0;  ///< Assumed of costs; zero unless they are timings of one run a side.
  std::vector<Diagnostic> notes;
};

/// Brings the runs to one unit, or for shares to the mean whole of those after the change, which
/// must have been surveyed. Throws Error if their metrics cannot be compared.
Calibration Calibrate(std::span<Run> runs, const DiffOptions& options);

}  // namespace fg
