#pragma once

#include <utility>
#include <vector>

#include "model/builder.h"
#include "sampler/sample.h"
#include "sampler/sample_translator.h"

namespace fg {

/// Sums a recording into a Profile. Without a timeline, its memory follows the distinct stacks.
class ProfileSink final : public SampleSink {
 public:
  explicit ProfileSink(const ProfileSettings& settings)
      : translator_(builder_, settings), keep_timeline_(settings.detail.timeline) {}

  void Start(const RecordingStart& start) override { translator_.Start(start); }

  void Add(const UnwoundSample& sample) override {
    Moment moment = translator_.Translate(sample, frames_);
    moment.sample.stack = builder_.AddStack(frames_);
    builder_.AddSample(moment.sample);
    if (keep_timeline_) builder_.AddMoment(moment);
  }

  void AddActivity(const ActivityRow& row) override { translator_.AddActivity(row); }
  void Checkpoint() override { translator_.ExpireJitNames(); }
  void Finish(const RecordingEnd& end) override { translator_.Finish(end); }

  Profile TakeProfile() && { return std::move(builder_).Finish(); }

 private:
  ProfileBuilder builder_;
  SampleTranslator translator_;
  bool keep_timeline_;
  std::vector<FrameId> frames_;
};

}  // namespace fg
