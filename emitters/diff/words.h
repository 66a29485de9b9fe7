// How every output of a comparison puts it into words.
#pragma once

#include <string>
#include <vector>

#include "emitters/diff/diff_emitters.h"

namespace fg {

/// A compared value: "44.1 ms", or "7.5%" where shares are compared.
std::string FormatCompared(double value, const Comparison& comparison);

/// "120 ms → 74.0 ms"; empty if both are zero.
std::string FormatBeforeAfter(const Change& change, const Comparison& comparison);

/// The difference with its margin: "-46.0 ms ±13.1 ms", or "-7.2 ±2.1 pt" for shares.
std::string FormatDelta(const Change& change, const Comparison& comparison);

/// The difference as a part of the cost before: "-38.3%"; empty if that was zero.
std::string FormatRelative(const Change& change);

/// "1,000 → 2,000", or one number if they are equal; empty if calls were not counted.
/// A side that has only stacks, and so counts no calls, shows as "?".
std::string FormatCalls(const Sides<std::optional<double>>& calls, const Comparison& comparison);

/// The verdict's word, or "inlined".
std::string_view VerdictWord(const FunctionDiff& function, const Comparison& comparison);

/// What the margins allow for.
std::string DescribeNoise(const Comparison& comparison);

/// Whether there may be noise that the margins do not allow for.
bool MissesNoise(const Comparison& comparison);

/// Whether costs are for a unit of work, not for a run.
bool IsPerUnit(const Comparison& comparison);

/// The units of work in a mean run of the side.
double MeanWork(const Comparison& comparison, Side side);

/// Lines that say what was compared: the totals; the elapsed time, if it is known; and last the
/// runs, the basis, the noise, the matched share, and what was lost, filtered or pruned.
std::vector<std::string> DiffCaption(const DiffView& view);

/// A label for each of `functions`, no two alike. `longest` is in characters; zero for no limit.
std::vector<std::string> LabelsOf(const Comparison& comparison,
                                  std::span<const FunctionDiff* const> functions,
                                  std::size_t longest = 0);

}  // namespace fg
