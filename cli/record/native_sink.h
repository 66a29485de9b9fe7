#pragma once

#include <chrono>
#include <functional>
#include <string_view>
#include <vector>

#include "base/output.h"
#include "cli/record/sample_excerpt.h"
#include "emitters/native/writer.h"
#include "model/builder.h"
#include "model/stack_tree.h"
#include "sampler/sample.h"
#include "sampler/sample_translator.h"

namespace fg {

/// Turns a recording into an .fgs file as it goes, keeping neither its samples nor all its stacks.
class NativeSink final : public SampleSink {
 public:
  /// `save` gets whole chunks, from the first sample on, about twice a second.
  NativeSink(const ProfileSettings& settings, std::function<void(std::string_view)> save);

  void Start(const RecordingStart& start) override { translator_.Start(start); }
  void Add(const UnwoundSample& sample) override;
  void AddActivity(const ActivityRow& row) override { translator_.AddActivity(row); }
  void Checkpoint() override;
  void Finish(const RecordingEnd& end) override;

  /// After Finish: the recording's tables and notes, with enough of its samples to judge it by.
  Profile TakeExcerpt() &&;

 private:
  /// The id that a node of `stacks_` has in the file.
  StackId InFile(StackId stack) const;
  void WritePending();

  std::function<void(std::string_view)> save_;
  Output pending_bytes_;
  NativeWriter writer_{pending_bytes_};
  ProfileBuilder tables_;
  SampleTranslator translator_;

  StackTree stacks_;                ///< Only the recent ones.
  std::size_t stacks_written_ = 1;  ///< Of those, counting the root.
  std::uint32_t stacks_forgotten_ = 0;
  std::vector<Moment> ticks_;
  std::vector<FrameId> frames_;
  SampleExcerpt excerpt_;
  bool any_sample_ = false;
  std::chrono::nanoseconds next_save_{};
};

}  // namespace fg
