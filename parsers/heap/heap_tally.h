// The heap metrics of a record of every allocation and free.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/checked.h"

namespace fg {

/// The values of one trace for the metrics of model/heap_metrics.h.
struct HeapUse {
  std::int64_t peak = 0;
  std::int64_t unfreed = 0;
  std::int64_t allocated = 0;
  std::int64_t allocations = 0;
  std::int64_t temporary = 0;
};

/// Takes the events in their order, each in constant time.
class HeapTally {
 public:
  void Allocate(std::size_t trace, std::int64_t size) {
    HeapUse& use = Settled(trace);
    Accumulate(use.allocated, size);
    Accumulate(live_, size);
    use.unfreed += size;
    ++use.allocations;
    peak_ = std::max(peak_, live_);
  }

  /// Of a block that `trace` allocated.
  void Free(std::size_t trace, std::int64_t size, bool is_temporary) {
    HeapUse& use = Settled(trace);
    use.unfreed -= size;
    live_ -= size;
    if (is_temporary) ++use.temporary;
  }

  [[nodiscard]] std::int64_t live() const { return live_; }

  /// By trace, up to the last that allocated.
  std::vector<HeapUse> Finish() && {
    for (std::size_t trace = 0; trace < uses_.size(); ++trace) Settled(trace);
    return std::move(uses_);
  }

 private:
  /// The trace's values, with its share of the latest peak noted before they change.
  HeapUse& Settled(std::size_t trace) {
    if (trace >= uses_.size()) {
      uses_.resize(trace + 1);
      settled_at_.resize(trace + 1);
    }
    HeapUse& use = uses_[trace];
    if (std::exchange(settled_at_[trace], peak_) != peak_) use.peak = use.unfreed;
    return use;
  }

  std::vector<HeapUse> uses_;
  std::vector<std::int64_t> settled_at_;  ///< The `peak_` of which each trace knows its share.
  std::int64_t live_ = 0;
  std::int64_t peak_ = 0;
};

}  // namespace fg
