#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "base/descriptor.h"
#include "sampler/obstacles.h"
#include "sampler/shared_mapping.h"
#include "symbols/process/perf_event.h"

namespace fg {

/// The buffer into which the kernel writes the records of one CPU. It belongs to an idle event of
/// the calling thread, so it outlasts any of the target's threads.
class PerfRing {
 public:
  /// One for each online CPU, as large as the limit on locked memory allows. Throws Unavailable.
  static std::vector<PerfRing> OpenAll(const Restrictions& restrictions);

  int cpu() const { return cpu_; }
  std::size_t size() const { return size_; }

  /// Sends the records of `event`, which must be on this CPU, here. False on failure.
  bool Receive(const Descriptor& event) const;

  /// Shows each new record to `visit`, then gives its room back to the kernel.
  void Drain(const std::function<void(PerfRecord)>& visit);

 private:
  PerfRing(int cpu, Descriptor owner) : cpu_(cpu), owner_(std::move(owner)) {}
  bool Map(std::size_t size);

  int cpu_;
  Descriptor owner_;
  SharedMapping mapping_;
  std::size_t size_ = 0;
  std::vector<std::byte> joined_;  ///< A record that wraps around the end.
};

/// Why the rings cannot be larger.
Obstacle LockedMemoryObstacle();

}  // namespace fg
