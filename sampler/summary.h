#pragma once

#include <string>
#include <vector>

#include "sampler/record.h"

namespace fg {

/// One line: the back end, the samples, the rate reached and the share of CPU time sampled.
std::string Summarize(const RecordResult& result, const RecordOptions& options);

/// Reasons not to trust the recording, each with what to try: it is too short, it misses much of
/// the CPU time, its samples fall unevenly, or its stacks are cut.
std::vector<Diagnostic> FindShortcomings(const RecordResult& result, const RecordOptions& options);

}  // namespace fg
