#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>

#include "base/descriptor.h"
#include "sampler/target.h"

namespace fg {

/// The recorder's end of include/fgkit/record.h: local sockets with no file, for the start of a
/// region, for its end, and for a snapshot of the heap.
class RegionListener {
 public:
  /// Where sockets are forbidden, it never hears of a region.
  RegionListener();

  Environment environment() const;

  /// Readable when there is something to serve.
  std::array<int, 3> descriptors() const { return {start_.get(), stop_.get(), snapshot_.get()}; }

  /// For each call that is waiting, says whether any region is open now, and then lets the caller
  /// go on. Calls by other users are ignored, unless they come from the tree of `target_pid`.
  void Serve(int target_pid, const std::function<void(bool any_open)>& on_change);

  /// A call that is waiting, or null. The caller goes on when the result is destroyed.
  std::shared_ptr<const void> TakeSnapshotCall(int target_pid);

 private:
  std::string name_;
  Descriptor start_;
  Descriptor stop_;
  Descriptor snapshot_;
  int open_regions_ = 0;
};

}  // namespace fg
