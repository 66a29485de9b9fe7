#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "cli/record/native_sink.h"
#include "cli/writing.h"
#include "sampler/profile_sink.h"

namespace fg {

/// Sends a recording to all that the user asked for: to .fgs files as it goes, and to the other
/// outputs at its end.
class RecordOutputs final : public SampleSink {
 public:
  /// Throws if an output is of no known type or cannot be written. No file is touched until there
  /// is a sample for it.
  RecordOutputs(WriteRequest request, ProfileSettings settings, const std::string& program);

  void Start(const RecordingStart& start) override;
  void Add(const UnwoundSample& sample) override;
  void AddActivity(const ActivityRow& row) override;
  void Checkpoint() override;
  void Finish(const RecordingEnd& end) override;

  /// Prints the notes, and writes the outputs that need the whole recording. Throws Error if any
  /// output has failed, after storing the recording if no .fgs file holds it.
  void Write();

  /// Writes the next snapshot of the heap beside the first output, and says so. A failure is only a
  /// note, since the recording goes on.
  void WriteSnapshot(const std::function<void(SampleSink&)>& fill);

  /// Null if every output is an .fgs file that is written as the recording goes.
  const WritePlan* plan() const { return plan_ ? &*plan_ : nullptr; }

  /// The paths, for the user; without standard output.
  const std::vector<std::string>& files() const { return files_; }

  /// After Write: the lines to end with.
  const std::vector<std::string>& findings() const { return findings_; }

 private:
  struct Stream {
    std::string path;
    std::string part;  ///< Where the recording grows while an older file keeps `path`; or empty.
    Descriptor file;
    std::string failure;  ///< After one, the recording goes on for the other outputs.

    void Append(std::string_view bytes);
    void Finish();
  };

  ProfileSettings settings_;
  std::string snapshot_stem_ = "profile";
  int snapshots_ = 0;
  std::vector<std::string> files_;
  std::optional<WriteRequest> explained_;  ///< Absent if no findings are to be printed.
  std::vector<std::string> findings_;
  std::vector<Stream> streams_;
  std::optional<NativeSink> native_;
  std::optional<WritePlan> plan_;
  std::optional<ProfileSink> profile_;
  std::vector<SampleSink*> sinks_;
};

}  // namespace fg
