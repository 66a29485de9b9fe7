#pragma once

#include <cstdint>
#include <optional>

#include "analysis/diff/run.h"

namespace fg {

/// What one function costs in one run, in compared values.
struct RunCosts {
  Cost self;
  Cost aligned_self;  ///< With the self cost of the inlined functions that it calls.
  Cost inclusive;
  std::optional<std::int64_t> calls;
  bool estimated = false;  ///< Of `inclusive`.
};

struct RunMeasures {
  Cost total;
  Table<FunctionId, RunCosts> functions;  ///< By shared function.
};

/// `inlined` has a row for each shared function.
RunMeasures MeasureRun(const Run& run, const Table<FunctionId, bool>& inlined);

/// A copy of the run's profile that uses the `function_count` shared ids. Only its body and metrics
/// mean anything.
Profile WithSharedIds(const Run& run, std::size_t function_count);

}  // namespace fg
