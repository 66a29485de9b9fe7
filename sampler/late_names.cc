#include "sampler/late_names.h"

#include "base/text.h"

namespace fg {
namespace {

std::size_t BytesOf(const Look& look) {
  return sizeof look + look.stack.size() * sizeof(CodeLocation);
}

}  // namespace

void LateNames::AddActivity(const ActivityRow& row) {
  const auto* process = std::get_if<Process>(&row);
  if (process != nullptr && Contains(process->command, "-XX:+DumpPerfMapAtExit")) {
    late_pids_.insert(process->pid);
  }
  next_.AddActivity(row);
}

void LateNames::Add(const UnwoundSample& sample) {
  constexpr std::size_t kMostBytes = std::size_t{128} << 20;
  if (!late_pids_.contains(sample.pid)) {
    next_.Add(sample);
    return;
  }
  kept_bytes_ += BytesOf(kept_.emplace_back(Look::At(sample)));
  while (kept_bytes_ > kMostBytes) PassOldest();
}

void LateNames::PassOldest() {
  next_.Add(kept_.front().View());
  kept_bytes_ -= BytesOf(kept_.front());
  kept_.pop_front();
}

void LateNames::Finish(const RecordingEnd& end) {
  constexpr std::size_t kSamplesBetweenCheckpoints = 4096;
  for (std::size_t passed = 0; !kept_.empty(); ++passed) {
    if (passed % kSamplesBetweenCheckpoints == 0) next_.Checkpoint();  // Has the names read again.
    PassOldest();
  }
  next_.Finish(end);
}

}  // namespace fg
