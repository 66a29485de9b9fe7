#pragma once

#include <span>
#include <string>

namespace fg::perf_data {

/// The end of perf's own command line that is the command it ran; empty if it ran none.
std::span<const std::string> WorkloadOf(std::span<const std::string> perf_arguments);

}  // namespace fg::perf_data
