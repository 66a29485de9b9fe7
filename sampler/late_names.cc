#include "sampler/late_names.h"

#include <algorithm>
#include <cstring>

#include "symbols/runtimes/jit_dump.h"

namespace fg {

bool LateNames::StackOrder::operator()(const Stack& a, const Stack& b) const {
  if (a.size() != b.size() || a.empty()) return a.size() < b.size();
  return std::memcmp(a.data(), b.data(), a.size() * sizeof(CodeLocation)) < 0;
}

void LateNames::AddActivity(const ActivityRow& row) {
  if (const auto* process = std::get_if<Process>(&row)) runtimes_.Observe(*process);
  next_.AddActivity(row);
}

void LateNames::Add(const UnwoundSample& sample) {
  constexpr std::size_t kMostBytes = std::size_t{256} << 20;
  runtimes_.Observe(sample);
  if (std::ranges::any_of(sample.stack, IsInJitDump)) dumping_pids_.insert(sample.pid);
  if (!runtimes_.NamesAtExit(sample.pid) && !dumping_pids_.contains(sample.pid)) {
    next_.Add(sample);
    return;
  }
  const auto [stack, added] = stacks_.emplace(sample.stack.begin(), sample.stack.end());
  kept_bytes_ += sizeof sample + (added ? sample.stack.size_bytes() : 0);
  kept_.push_back(sample);
  kept_.back().stack = *stack;
  kept_.back().thread_name = *names_.emplace(sample.thread_name).first;
  if (kept_bytes_ > kMostBytes) PassKept();
}

void LateNames::PassKept() {
  constexpr std::size_t kSamplesBetweenCheckpoints = 4096;
  std::set<const CodeModule*> refreshed;
  Stack pinned;
  for (std::size_t passed = 0; !kept_.empty(); ++passed, kept_.pop_front()) {
    if (passed % kSamplesBetweenCheckpoints == 0) next_.Checkpoint();  // Has the maps read again.
    UnwoundSample& sample = kept_.front();
    pinned.assign(sample.stack.begin(), sample.stack.end());
    for (CodeLocation& location : pinned) {
      if (!IsInJitDump(location)) continue;
      if (refreshed.insert(location.module).second) location.module->jit_dump()->ReadNewRecords();
      location.offset = location.module->jit_dump()->Pin(location.offset, sample.time);
    }
    sample.stack = pinned;
    next_.Add(sample);
  }
  stacks_.clear();
  names_.clear();
  kept_bytes_ = 0;
}

void LateNames::Finish(const RecordingEnd& end) {
  PassKept();
  dumping_pids_.clear();
  next_.Finish(end);
}

}  // namespace fg
