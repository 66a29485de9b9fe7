#include "parsers/sysprof_capture/heap_replay.h"

#include <algorithm>

namespace fg::syscap {

void HeapReplay::Add(const Event& event) {
  constexpr std::size_t kMostWaiting = std::size_t{1} << 19;
  waiting_.push_back(event);
  if (waiting_.size() == kMostWaiting) ReplayOldest(kMostWaiting / 2);
}

std::vector<HeapUse> HeapReplay::Finish() && {
  ReplayOldest(waiting_.size());
  return std::move(tally_).Finish();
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
    tally_.Free(block.trace, block.size,
                event.size <= 0 && newest_blocks_[block.tid] == block.block);
    live_.erase(old);
  }
  if (event.size <= 0) return;
  tally_.Allocate(event.trace, event.size);
  live_[{event.pid, event.block}] = event;
  newest_blocks_[event.tid] = event.block;
}

}  // namespace fg::syscap
