#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <set>

#include "sampler/cohort.h"
#include "sampler/sample.h"

namespace fg {

/// Keeps back the samples of Java processes that name their compiled code only as they exit, and
/// passes all else on. Past a limit on memory, the oldest go on without those names.
class LateNames final : public SampleSink {
 public:
  explicit LateNames(SampleSink& next) : next_(next) {}

  void Start(const RecordingStart& start) override { next_.Start(start); }
  void Add(const UnwoundSample& sample) override;
  void AddActivity(const ActivityRow& row) override;
  void Checkpoint() override { next_.Checkpoint(); }
  void Finish(const RecordingEnd& end) override;

 private:
  void PassOldest();

  SampleSink& next_;
  std::set<std::int64_t> late_pids_;
  std::deque<Look> kept_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace fg
