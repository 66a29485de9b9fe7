#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "sampler/sample.h"
#include "symbols/process/address_space.h"
#include "symbols/unwind/registers.h"

namespace fg {

/// A thread's state at one moment.
struct ThreadCapture {
  std::vector<CodeLocation> known_frames;  ///< Innermost first; the kernel walks its own.
  Registers registers;                     ///< Of Arch::kOther if there is nothing to unwind.
  std::uint64_t stack_address = 0;
  std::vector<std::byte> stack;
};

/// A sample that is not yet unwound.
struct RawSample {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::string thread_name;
  std::chrono::nanoseconds time{};
  std::size_t event = 0;
  std::int64_t weight = 0;
  std::shared_ptr<const ThreadCapture> capture;
  std::shared_ptr<const AddressSpace> space;
};

struct SampleCounts {
  std::int64_t samples = 0;
  std::int64_t lost = 0;
  /// Of the first event alone.
  std::int64_t first_event_samples = 0;
  std::int64_t first_event_weight = 0;
  /// Stacks that do not reach their thread's entry, by cause.
  std::int64_t cut = 0;
  std::int64_t broken = 0;
};

/// Unwinds samples and feeds a sink, on a thread of its own: reading a large program's debug
/// information must not keep a back end from its buffers, or a traced thread from running.
class UnwindQueue {
 public:
  UnwindQueue() = default;
  ~UnwindQueue();

  void Start(SampleSink& sink, std::vector<SampledEvent> events);

  /// Never waits. If too much is waiting already, the sample is counted as lost.
  void Push(RawSample sample);
  void CountLost(std::int64_t samples) { lost_ += samples; }

  /// Waits until the sink has finished, and rethrows what it threw.
  SampleCounts Finish();

 private:
  SampleCounts Work(SampleSink& sink);
  /// Returns false once there will be no more.
  bool TakeBatch(std::vector<RawSample>& batch);
  void Close();

  std::atomic<std::int64_t> lost_ = 0;
  std::mutex mutex_;
  std::condition_variable urgent_;
  std::vector<RawSample> waiting_;
  std::size_t waiting_bytes_ = 0;
  bool closed_ = false;
  std::future<SampleCounts> worker_;  // Last, since its destructor waits for the thread.
};

}  // namespace fg
