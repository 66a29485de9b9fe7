#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "sampler/observation.h"
#include "sampler/runtimes/script_frames.h"
#include "sampler/sample.h"
#include "sampler/thread_ledger.h"

namespace fg {

class HeapLedger;
class Periods;

/// Unwinds samples and feeds a sink, on a thread of its own: reading a large program's debug
/// information must not keep a back end from its buffers, or a traced thread from running.
class UnwindQueue {
 public:
  /// `periods` is where PeriodEnds go, which are never dropped.
  explicit UnwindQueue(ScriptFrames* scripts = nullptr, Periods* periods = nullptr)
      : scripts_(scripts), periods_(periods) {}
  ~UnwindQueue();

  /// Before Start: where allocations and HeapEvents go. They are never dropped, so whoever pushes
  /// them must watch waiting_bytes().
  void SetHeapLedger(std::shared_ptr<HeapLedger> heap) { heap_ = std::move(heap); }
  std::size_t waiting_bytes() const { return waiting_bytes_; }

  void Start(SampleSink& sink, RecordingStart start);

  /// See ScriptFrames::Read.
  std::shared_ptr<const ScriptStack> ReadScript(std::int32_t pid, std::int32_t tid,
                                                bool stands_still = false) {
    return scripts_ != nullptr ? scripts_->Read(pid, tid, stands_still) : nullptr;
  }
  /// Whether samples lose by waiting, because a script's frames are read as they are collected.
  bool is_in_a_hurry() const { return scripts_ != nullptr && scripts_->are_wanted(); }

  /// Never waits. If too much is waiting already, a sample is counted as lost.
  void Push(Observation observation);
  void CountLost(std::int64_t samples) { lost_ += samples; }
  std::int64_t lost() const { return lost_; }

  /// Waits until the sink has had everything but its Finish, and rethrows what it threw.
  /// `last_end` is that of the target, if it has ended.
  SampleCounts Finish(std::optional<ThreadEnd> last_end);

 private:
  SampleCounts Work(SampleSink& sink);
  /// Returns false once there will be no more.
  bool TakeBatch(std::vector<Observation>& batch);
  void Close();

  ScriptFrames* scripts_;
  Periods* periods_;
  std::atomic<std::int64_t> lost_ = 0;
  std::optional<ThreadEnd> last_end_;  ///< Written before Close, and read after it.
  std::mutex mutex_;
  std::condition_variable urgent_;
  std::vector<Observation> waiting_;
  std::atomic<std::size_t> waiting_bytes_ = 0;
  std::shared_ptr<HeapLedger> heap_;
  bool closed_ = false;
  std::future<SampleCounts> worker_;  // Last, since its destructor waits for the thread.
};

}  // namespace fg
