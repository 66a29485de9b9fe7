#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <vector>

#include "sampler/runtimes/runtime_options.h"
#include "sampler/sample.h"

namespace fg {

/// Keeps back the samples of processes whose code is named late, and passes all else on. A JVM
/// writes its map as it exits, and a jitdump file may lag by megabytes. Past a limit on memory, the
/// samples go on with the names that there are.
class LateNames final : public SampleSink {
 public:
  LateNames(SampleSink& next, RuntimeOptions& runtimes) : next_(next), runtimes_(runtimes) {}

  void Start(const RecordingStart& start) override { next_.Start(start); }
  void Add(const UnwoundSample& sample) override;
  void AddActivity(const ActivityRow& row) override;
  void Checkpoint() override { next_.Checkpoint(); }
  void Finish(const RecordingEnd& end) override;

 private:
  using Stack = std::vector<CodeLocation>;
  struct StackOrder {
    bool operator()(const Stack& a, const Stack& b) const;
  };

  void PassKept();

  SampleSink& next_;
  RuntimeOptions& runtimes_;
  std::set<std::int32_t> dumping_pids_;
  std::deque<UnwoundSample> kept_;  // Their stacks and names are in the next two.
  std::set<Stack, StackOrder> stacks_;
  std::set<std::string> names_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace fg
