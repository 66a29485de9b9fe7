#include "sampler/unwind_queue.h"

#include <chrono>
#include <utility>

#include "sampler/clock.h"
#include "sampler/heap/heap_ledger.h"
#include "sampler/periods.h"

namespace fg {
namespace {

constexpr std::chrono::milliseconds kBatchInterval{100};
constexpr std::size_t kUrgentBytes = std::size_t{4} << 20;
constexpr std::size_t kMaxWaitingBytes = std::size_t{256} << 20;

/// Visits observations, and gives each to a ledger.
class Unwinding {
 public:
  Unwinding(ThreadLedger& ledger, HeapLedger* heap, ScriptFrames* scripts, Periods* periods)
      : ledger_(ledger), heap_(heap), scripts_(scripts), periods_(periods) {}

  void ForgetModules() { unwinder_ = Unwinder(); }

  void operator()(const RawSample& raw) {
    if (heap_ != nullptr && heap_->TakeRepeat(raw)) return;
    const ThreadCapture& capture = *raw.capture;
    stack_ = capture.known_frames;
    registers_.clear();
    const StackEnd end =
        capture.registers.arch() == Arch::kOther
            ? StackEnd::kBroken
            : unwinder_.Unwind(*raw.space, capture.registers,
                               {.address = capture.stack_address, .copy = capture.stack}, stack_,
                               {raw.time.count(), capture.script ? &registers_ : nullptr});
    if (scripts_ != nullptr) scripts_->Weave(raw, registers_, end, stack_);
    const UnwoundSample sample{.pid = raw.pid,
                               .tid = raw.tid,
                               .thread_name = raw.thread_name,
                               .time = raw.time.count(),
                               .event = raw.event,
                               .weight = raw.weight,
                               .stack = stack_,
                               .end = end,
                               .labels = raw.labels};
    if (heap_ == nullptr || !heap_->Take(raw, sample)) ledger_.Add(sample);
  }

  void operator()(const HeapEvent& event) { heap_->Add(event); }
  void operator()(const std::shared_ptr<const PeriodEnd>& end) { periods_->Add(*end); }
  void operator()(const auto& other) { ledger_.Add(other); }

 private:
  ThreadLedger& ledger_;
  HeapLedger* heap_;
  ScriptFrames* scripts_;
  Periods* periods_;
  Unwinder unwinder_;
  std::vector<Registers> registers_;
  std::vector<CodeLocation> stack_;
};

}  // namespace

UnwindQueue::~UnwindQueue() { Close(); }

void UnwindQueue::Start(SampleSink& sink, RecordingStart start) {
  worker_ = std::async(std::launch::async, [this, &sink, start = std::move(start)] {
    sink.Start(start);
    SampleCounts counts = Work(sink);
    counts.lost = lost_;
    return counts;
  });
}

void UnwindQueue::Push(Observation observation) {
  if (scripts_ != nullptr) scripts_->Notice(observation);
  const auto* sample = std::get_if<RawSample>(&observation);
  const auto* event = std::get_if<HeapEvent>(&observation);
  const bool must_arrive = event != nullptr || (sample != nullptr && sample->block) ||
                           std::holds_alternative<std::shared_ptr<const PeriodEnd>>(observation);
  const std::lock_guard lock(mutex_);
  if (!must_arrive && waiting_bytes_ >= (sample != nullptr ? 1 : 2) * kMaxWaitingBytes) {
    if (sample != nullptr) ++lost_;
    return;
  }
  waiting_bytes_ += sizeof observation + (sample != nullptr ? sample->capture->stack.size() : 0);
  waiting_.push_back(std::move(observation));
  if (waiting_bytes_ >= kUrgentBytes) urgent_.notify_one();
}

SampleCounts UnwindQueue::Finish(std::optional<ThreadEnd> last_end) {
  last_end_ = std::move(last_end);
  Close();
  return worker_.get();
}

void UnwindQueue::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  urgent_.notify_one();
}

bool UnwindQueue::TakeBatch(std::vector<Observation>& batch) {
  batch.clear();
  std::unique_lock lock(mutex_);
  urgent_.wait_for(lock, kBatchInterval,
                   [this] { return closed_ || waiting_bytes_ >= kUrgentBytes; });
  batch.swap(waiting_);
  waiting_bytes_ = 0;
  return !closed_ || !batch.empty();
}

SampleCounts UnwindQueue::Work(SampleSink& sink) {
  ThreadLedger ledger(sink);
  Unwinding unwinding(ledger, heap_.get(), scripts_, periods_);
  for (std::vector<Observation> batch; TakeBatch(batch); sink.Checkpoint()) {
    const std::chrono::nanoseconds taken_at = MonotonicNow();
    for (const Observation& observation : batch) std::visit(unwinding, observation);
    ledger.Age(taken_at);
    if (periods_ != nullptr && periods_->EndComplete(ledger, taken_at)) unwinding.ForgetModules();
  }
  if (heap_) heap_->Finish();
  return ledger.Finish(last_end_);
}

}  // namespace fg
