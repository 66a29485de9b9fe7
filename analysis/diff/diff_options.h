#pragma once

#include "analysis/diff/noise.h"

namespace fg {

/// How two sets of profiles are compared.
struct DiffOptions {
  bool normalize = false;    ///< Compare shares of each run's whole.
  bool exact = false;        ///< The costs hold no sampling error, whatever the format suggests.
  bool exact_names = false;  ///< Pair only functions of the very same name, and line nothing up.
  bool strip_hex = false;    ///< Mask addresses in names.
  bool stacks = true;        ///< DiffStacks will be called, so runs without stacks are unfolded.
  LeastEffect least = {.of_itself = 0.01, .of_total = 0.0001};
  int jobs = 0;  ///< Zero for all cores.
};

/// The chance that noise alone gives any verdict in a comparison is 5%, in these parts.
inline constexpr double kTotalRisk = 0.005;
inline constexpr double kSelfRisk = 0.0175;
inline constexpr double kInclusiveRisk = 0.015;
inline constexpr double kFrameRisk = 0.01;
inline constexpr double kCallRisk = 0.0025;

}  // namespace fg
