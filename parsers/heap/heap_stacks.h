#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "model/builder.h"
#include "model/heap_metrics.h"

namespace fg {

/// Adds another tool's heap profile under the metrics that fg-record --heap has.
class HeapStacks {
 public:
  /// The first of `metrics` is the default.
  HeapStacks(ProfileBuilder& out, std::span<const HeapMetric> metrics);

  /// `frames` run from the root to the leaf. The allocator's own are left out.
  StackId AddStack(std::span<const FrameId> frames);

  /// Does nothing for a zero. `samples` is zero for an exact value; see model/heap_metrics.h.
  void Add(StackId stack, HeapMetric metric, std::int64_t value, std::int64_t samples = 0);

 private:
  bool IsAllocator(FrameId frame);

  ProfileBuilder& out_;
  std::array<MetricId, kHeapMetricNames.size()> ids_{};
  Table<FunctionId, std::uint8_t> is_allocator_;
};

}  // namespace fg
