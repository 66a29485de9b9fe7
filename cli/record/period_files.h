#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "base/atomic_file.h"
#include "cli/record/file_series.h"
#include "cli/record/native_sink.h"
#include "cli/writing.h"
#include "sampler/profile_sink.h"

namespace fg {

/// Writes each period of a recording that has samples to a file of its own, whole or not at all. A
/// failure costs that period alone, and is told at once and in the next file.
class PeriodFiles final : public SampleSink {
 public:
  /// `most_bytes` is the limit on all files of the series; zero for none. Throws if the request
  /// does not name one series of .fgs or pprof files, or if their folder cannot be written.
  PeriodFiles(const WriteRequest& request, ProfileSettings settings, std::int64_t most_bytes);

  void Start(const RecordingStart& start) override;
  void Add(const UnwoundSample& sample) override;
  void AddActivity(const ActivityRow& row) override { sink().AddActivity(row); }
  void Checkpoint() override { sink().Checkpoint(); }
  void Finish(const RecordingEnd& end) override;

  /// Prints those of a kind that has not been printed before.
  void Tell(std::span<const Diagnostic> diagnostics);

  /// Prints the recording's `summary`, with what was written and what was lost.
  void Conclude(const std::string& summary) const;

  std::int64_t files_written() const { return files_written_; }
  std::int64_t periods_lost() const { return periods_lost_; }

 private:
  /// All that lasts for one period. It has one of the two sinks.
  struct Period {
    std::int64_t date = 0;
    std::unique_ptr<NativeSink> native;
    std::unique_ptr<ProfileSink> whole;
    std::unique_ptr<AtomicFile> file;
    std::int64_t samples = 0;
    std::int64_t bytes = 0;
    std::string failure;
  };

  SampleSink& sink() const;
  void Append(std::string_view bytes);
  void Complete(RecordingEnd end);
  void MakeRoom(std::int64_t for_bytes);

  const Emitter& emitter_;
  FileSeries series_;
  ProfileSettings settings_;
  std::int64_t most_bytes_;
  Period period_;
  std::int64_t files_written_ = 0;
  std::int64_t periods_lost_ = 0;
  std::int64_t unwritten_samples_ = 0;  ///< Since the last file.
  std::set<DiagnosticCode> told_;
  bool told_of_excess_ = false;
  bool cannot_remove_ = false;
};

}  // namespace fg
