#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace fg {

/// The tightest quota of CPU time among a process's control groups.
struct CpuQuota {
  double cpus = 0;
  std::string folder;  ///< Of the group that sets it.

  static std::optional<CpuQuota> Of(int pid);

  struct Throttling {
    std::int64_t periods = 0;
    std::int64_t throttled_periods = 0;
  };
  /// Since the group was made.
  Throttling ReadThrottling() const;
};

/// How many CPUs a process can keep busy, by its affinity and its quota; zero if unknown.
std::int64_t CountUsableCpus(int pid);

}  // namespace fg
