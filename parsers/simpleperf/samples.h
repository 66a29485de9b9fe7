// What the two forms of the report share.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/builder.h"
#include "parsers/waits/scheduling.h"

namespace fg::simpleperf {

struct ReportedSample {
  std::string_view event;
  std::int64_t time = 0;
  std::int64_t weight = 0;
  ThreadId thread = kNoThread;
  bool cut = false;
};

class SampleSink {
 public:
  SampleSink(Detail detail, ProfileBuilder& out) : detail_(detail), out_(out) {}

  /// With --trace-offcpu, a switch's sample starts a wait.
  void ExpectWaits() { has_waits_ = true; }

  FrameId AddFrame(std::string_view symbol, std::string_view file, std::uint64_t address);
  /// `frames` run from the leaf to the root, and are emptied.
  void Add(const ReportedSample& sample, std::vector<FrameId>& frames);
  void AddSwitchIn(std::int64_t tid, std::int64_t time) { scheduling_.AddSwitchIn(tid, time); }
  void Finish();

 private:
  Detail detail_;
  ProfileBuilder& out_;
  bool has_waits_ = false;
  bool has_default_ = false;
  SchedulingLog scheduling_;
  std::vector<Moment> timeline_;
  std::int64_t first_time_ = INT64_MAX;
  std::int64_t last_time_ = 0;
};

}  // namespace fg::simpleperf
