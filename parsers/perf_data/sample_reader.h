#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/input.h"
#include "model/builder.h"
#include "parsers/perf_data/container.h"
#include "parsers/perf_data/record_stream.h"
#include "parsers/perf_data/recording.h"
#include "parsers/perf_data/thread_history.h"
#include "parsers/perf_data/time_order.h"
#include "parsers/waits/scheduling.h"
#include "symbols/process/perf_event.h"
#include "symbols/process/process_table.h"

namespace fg::perf_data {

/// A sample with all that another thread needs to work out its stack.
struct PendingSample {
  PerfSample sample;
  PerfLayout layout;
  std::uint32_t event = 0;
  std::int64_t weight = 0;
  ThreadId thread = kNoThread;
  const AddressSpace* kernel = nullptr;
  const AddressSpace* user = nullptr;
  std::string_view scheduling_event;  ///< Its event, if that is one of SchedulingLog's.
};

struct SampleBatch {
  std::vector<PendingSample> samples;
  std::vector<std::shared_ptr<const void>> holds;  ///< Keep what the samples point to alive.
};

/// Plays a recording in time order, following its processes, and hands out the samples. Threads,
/// damage and notes go to the builder. For one thread at a time.
class SampleReader {
 public:
  SampleReader(Input& input, Detail detail, ModuleSet& modules, ProfileBuilder& out);

  /// Replaces `batch` by the next few samples; it is empty at the end.
  void Read(SampleBatch& batch);

  /// States what is known of the whole recording, and reports lost samples and an untidy end. Call
  /// it after the last batch.
  void Finish();

  const Recording& recording() const { return recording_; }
  /// From the records of switches, in a recording of sched:sched_switch.
  const std::vector<SchedulingLog::Entry>& switches_in() const { return switches_in_; }

 private:
  // What a run of samples from one thread shares.
  struct Context {
    std::int32_t pid = 0;
    std::int32_t tid = 0;
    ThreadId thread = kNoThread;
    const AddressSpace* kernel = nullptr;
    const AddressSpace* user = nullptr;
  };

  const Context& ContextOf(const PerfSample& sample, SampleBatch& batch);
  bool Play(const TimedRecord& timed, SampleBatch& batch);
  bool AddSample(const TimedRecord& timed, SampleBatch& batch);
  void AddGroupSamples(PendingSample pending, std::vector<PendingSample>& batch);
  bool Map(PerfRecord record);
  void MapKernel(MappedRegion region);
  bool MapKernelSymbol(PerfRecord record);
  bool TakeWaitFromPayload(PerfSample& sample) const;
  bool FollowTask(const TimedRecord& timed);
  void FollowSwitch(const TimedRecord& timed);
  void NoteExec(ThreadHistory::Task task, std::string_view name, std::int64_t time);

  std::string input_name_;
  Detail detail_;
  ModuleSet& modules_;
  ProfileBuilder& out_;
  Recording recording_;
  Container container_;
  RecordStream stream_;
  TimeOrder order_;
  ProcessTable processes_;
  ThreadHistory threads_;
  std::vector<SchedulingLog::Entry> switches_in_;

  std::optional<Context> context_;
  bool sampling_ = false;  // From then on, other threads use the modules.
  absl::flat_hash_map<std::pair<std::uint64_t, std::int32_t>, std::uint64_t> counters_;
  std::int64_t lost_records_ = 0;
  std::int64_t lost_samples_ = 0;
  std::int64_t filtered_samples_ = 0;
  std::int64_t throttles_ = 0;
  std::int64_t first_time_ = INT64_MAX;
  std::int64_t last_time_ = 0;
};

}  // namespace fg::perf_data
