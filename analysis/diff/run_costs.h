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
  double libraries = 0;  ///< Under one of the user's functions, of others' code up to the next.
  std::optional<std::int64_t> calls;
  bool estimated = false;  ///< Of `inclusive`.
};

struct RunMeasures {
  Cost total;
  Table<FunctionId, RunCosts> functions;  ///< By shared function.
};

/// `inlined` and `own` have a row for each shared function.
RunMeasures MeasureRun(const Run& run, const Table<FunctionId, bool>& inlined,
                       const Table<FunctionId, bool>& own);

/// A copy of the run's profile that uses the `function_count` shared ids. Only its body and metrics
/// mean anything.
Profile WithSharedIds(const Run& run, std::size_t function_count);

}  // namespace fg
