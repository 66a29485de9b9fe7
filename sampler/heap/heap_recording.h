#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "sampler/backend.h"
#include "sampler/record.h"

namespace fg {

class HeapChannelReader;
class HeapLedger;

/// Records the heap beside any back end. Without RecordOptions::heap, it does nothing.
///
/// Where malloc cannot be replaced, it has the perf back end sample page faults instead.
class HeapRecording {
 public:
  HeapRecording(RecordOptions options, const Restrictions& restrictions, ModuleSet& modules,
                UnwindQueue& queue);
  ~HeapRecording();

  /// For the back end.
  const RecordOptions& options() const { return options_; }
  /// Adds what a command needs.
  Environment AddTo(Environment environment) const;
  /// Adds the heap's metrics to `start`. Call it before the queue starts with that and `sink`.
  RecordingStart Start(RecordingStart start, SampleSink& sink, const SnapshotHandler& on_snapshot);

  // These are as in Backend.
  void SetSampling(bool on);
  std::chrono::nanoseconds Collect(const Target& target);
  void Finish();

  /// False if there are no blocks to tell of. `waiter` is kept until the snapshot is written.
  bool TakeSnapshot(std::shared_ptr<const void> waiter = {});

  /// After the queue has finished: adds the totals, and what the user should know.
  void Conclude(RecordResult& result) const;

 private:
  void FallBack(const std::string& reason, const Restrictions& restrictions);
  void WatchProcesses(const Target& target);

  RecordOptions options_;
  UnwindQueue& queue_;
  std::unique_ptr<HeapChannelReader> reader_;  ///< Null if malloc is not replaced.
  std::shared_ptr<HeapLedger> ledger_;
  std::string why_not_replaced_;
  bool counts_page_faults_ = false;
  std::chrono::nanoseconds began_{};
  std::chrono::nanoseconds next_look_{};
};

}  // namespace fg
