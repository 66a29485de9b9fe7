// Comparing the results of benchmarks, as model/schemas/benchmarks.h has them. Unlike functions,
// tests each have their own number of runs, and are no parts of one whole.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "analysis/diff/comparison.h"

namespace fg {

/// Keeps one of the results that the filters leave: the first for kBefore, the last for kAfter.
/// Returns how many they leave.
std::size_t KeepOneResult(Profile& profile, const Transforms& transforms, Side which);

bool AreBenchmarks(std::span<const Run> runs);

/// Repeats each run as often as its most repeated test ran, so that outputs count the runs right.
void RepeatForEachRun(std::vector<Run>& runs);

/// Judges each test anew from its own runs, and tells of changes in the metrics that are not shown.
void JudgeBenchmarks(Comparison& comparison);

/// The test that worsened by the largest part of its own value, in any metric unless one was
/// chosen.
std::optional<Regression> FindBenchmarkRegression(const Comparison& comparison);

}  // namespace fg
