#pragma once

#include <string>
#include <vector>

#include "model/builder.h"
#include "sampler/sample.h"
#include "symbols/symbolizer.h"

namespace fg {

/// How a recording is put into the model.
struct ProfileSettings {
  std::string command;
  Detail detail;
  bool inlines = true;
  LabelList labels;  ///< For every thread; sorted, and with no key that a sample has.
};

/// Names the code in samples, and fills all of a profile but its body.
class SampleTranslator {
 public:
  SampleTranslator(ProfileBuilder& builder, ProfileSettings settings);

  void Start(const RecordingStart& start);
  void AddActivity(const ActivityRow& row);
  void Finish(const RecordingEnd& end);

  /// Sets `frames`, from the root to the leaf; there is at least one. The result lacks its stack.
  Moment Translate(const UnwoundSample& sample, std::vector<FrameId>& frames);

  /// Lets generated code that is newer than the last call be named.
  void ExpireJitNames() { symbolizer_.ExpireJitNames(); }

 private:
  ThreadId AddThread(NamedThread thread, const SampleLabels& labels = {});
  template <typename Row>
  void AddOnTimeline(const NamedThread& thread, Row row, std::vector<Row>& rows);

  ProfileBuilder& builder_;
  Symbolizer symbolizer_;
  bool keeps_timeline_;
  LabelList labels_;
  std::vector<MetricId> metrics_;
  std::vector<std::int64_t> units_per_weight_;
};

}  // namespace fg
