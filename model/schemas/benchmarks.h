// A profile may hold the results of benchmarks. Each test is then a function with no callers, and
// each unit a metric. A sample is the mean of a test's runs, and its thread's labels say the rest.
#pragma once

#include <algorithm>
#include <string_view>

#include "model/profile.h"

namespace fg {

/// What was tested, such as a machine or a build. Threads are in the order of their results.
inline constexpr std::string_view kResultLabel = "result";
/// The value of each run, in the metric's unit, with colons between them.
inline constexpr std::string_view kRunValuesLabel = "run-values";

/// Empty if the thread has no such label.
inline std::string_view BenchmarkLabel(const Thread& thread, std::string_view key) {
  for (const auto& [name, value] : thread.labels) {
    if (name == key) return value;
  }
  return {};
}

inline bool HoldsBenchmarks(const Profile& profile) {
  return profile.has_stacks() &&
         std::any_of(profile.threads.begin(), profile.threads.end(), [](const Thread& thread) {
           return !BenchmarkLabel(thread, kRunValuesLabel).empty();
         });
}

}  // namespace fg
