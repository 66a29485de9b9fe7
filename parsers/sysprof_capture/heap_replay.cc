#include "parsers/sysprof_capture/heap_replay.h"

#include <algorithm>

#include "base/checked.h"

namespace fg::syscap {

void HeapReplay::Add(const Event& event) {
  constexpr std::size_t kMostWaiting = std::size_t{1} << 19;
  waiting_.push_back(event);
  if (waiting_.size() == kMostWaiting) ReplayOldest(kMostWaiting / 2);
}

std::vector<HeapUse> HeapReplay::Finish() && {
  ReplayOldest(waiting_.size());
  for (std::size_t trace = 0; trace < uses_.size(); ++trace) Settled(trace);
  return std::move(uses_);
}

void HeapReplay::ReplayOldest(std::size_t count) {
  std::ranges::stable_sort(waiting_, {}, &Event::time);
  for (std::size_t i = 0; i < count; ++i) Replay(waiting_[i]);
  waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(count));
}

void HeapReplay::Replay(const Event& event) {
  // A block that is allocated again was freed, even if that went unseen.
  if (const auto old = live_.find({event.pid, event.block}); old != live_.end()) {
    const Event& block = old->second;
    HeapUse& use = Settled(block.trace);
    use.unfreed -= block.size;
    size_ -= block.size;
    if (event.size <= 0 && newest_blocks_[block.tid] == block.block) ++use.temporary;
    live_.erase(old);
  }
  if (event.size <= 0) return;
  HeapUse& use = Settled(event.trace);
  Accumulate(use.allocated, event.size);
  Accumulate(size_, event.size);
  use.unfreed += event.size;
  ++use.allocations;
  peak_ = std::max(peak_, size_);
  live_[{event.pid, event.block}] = event;
  newest_blocks_[event.tid] = event.block;
}

HeapUse& HeapReplay::Settled(std::size_t trace) {
  if (trace >= uses_.size()) {
    uses_.resize(trace + 1);
    settled_at_.resize(trace + 1);
  }
  if (std::exchange(settled_at_[trace], peak_) != peak_) uses_[trace].peak = uses_[trace].unfreed;
  return uses_[trace];
}

}  // namespace fg::syscap
