#include "sampler/heap/heap_recording.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"
#include "model/heap_metrics.h"
#include "model/units.h"
#include "sampler/clock.h"
#include "sampler/heap/channel_reader.h"
#include "sampler/heap/heap_ledger.h"
#include "sampler/perf/events.h"
#include "sampler/program.h"

namespace fg {
namespace {

constexpr const char* kPageFaults = "page-faults";

/// Without up to `ours` of shared memory. Zero once the process, or its first thread, has ended.
std::uint64_t ReadResidentBytes(int pid, std::uint64_t ours = 0) {
  const std::string status = ReadProcFile(pid, "status");
  const auto bytes = [&](std::string_view field) -> std::uint64_t {
    const std::size_t at = status.find(field);
    if (at == std::string::npos) return 0;
    std::string_view rest = std::string_view(status).substr(at + field.size());
    return static_cast<std::uint64_t>(ParseInteger(TakeWord(rest)).value_or(0)) << 10U;
  };
  return bytes("\nVmRSS:") - std::min(ours, bytes("\nRssShmem:"));
}

std::string SummarizeHeap(const HeapChannelReader& reader, const HeapTotals& totals) {
  const bool is_whole =
      reader.lost_allocations() == 0 && reader.lost_frees() == 0 && totals.unseen_frees == 0;
  const char* precision = !is_whole ? "incomplete" : totals.is_sampled ? "sampled" : "exact";
  const auto text = [&](HeapMetric metric) {
    return FormatValueWithUnit(totals.values.at(static_cast<std::size_t>(metric)),
                               MetricOf(metric));
  };
  return fmt::format("heap: {} at the peak, {} never freed, {} in {} ({})", text(HeapMetric::kPeak),
                     text(HeapMetric::kUnfreed), text(HeapMetric::kAllocated),
                     text(HeapMetric::kAllocations), precision);
}

void FindHeapShortcomings(const HeapChannelReader& reader, const HeapTotals& totals,
                          std::vector<Diagnostic>& found) {
  using enum DiagnosticCode;
  if (totals.is_sampled) found.push_back(SampledHeapNote());
  if (const std::int64_t lost = reader.lost_allocations(); lost > 0) {
    found.push_back({kLostEvents,
                     fmt::format("{} could not be recorded, because fg-record or a thread of the "
                                 "program was stopped, or memory ran out",
                                 Plural(lost, "sampled allocation")),
                     lost});
  }
  if (const std::int64_t lost = reader.lost_frees(); lost > 0) {
    found.push_back({kLostFrees,
                     fmt::format("{} could not be recorded. All blocks that were live then are "
                                 "taken as freed, so leaks from before are missing",
                                 Plural(lost, "free")),
                     lost});
  }
  if (totals.unseen_frees > 0) {
    found.push_back(
        {kLostFrees,
         fmt::format("the frees of {} bypassed free and delete, as an allocator's "
                     "own functions may, so heap-unfreed and heap-peak may be too large",
                     Plural(totals.unseen_frees, "sampled block")),
         totals.unseen_frees});
  }
  std::vector<std::string> unseen(totals.unseen_programs.begin(), totals.unseen_programs.end());
  if (!reader.unreplaced().empty()) {
    unseen.push_back(fmt::format("process {}", *reader.unreplaced().begin()));
  }
  if (unseen.empty()) return;
  found.push_back({kHeapUnavailable,
                   fmt::format("the heap of {} is left out, as malloc cannot be replaced in a "
                               "static program, one with its own allocator, or one started without "
                               "LD_PRELOAD; make that program fg-record's command",
                               Join(unseen, ", "))});
}

}  // namespace

HeapRecording::HeapRecording(RecordOptions options, const Restrictions& restrictions,
                             ModuleSet& modules, UnwindQueue& queue)
    : options_(std::move(options)), queue_(queue) {
  if (!options_.heap) return;
  if (options_.command.empty()) {
    FallBack("the process is already running", restrictions);
  } else if (const auto reason = MallocObstacle(FindProgram(options_.command.front()))) {
    FallBack(*reason, restrictions);
  } else {
    try {
      reader_ = std::make_unique<HeapChannelReader>(options_, modules, queue);
    } catch (const Unavailable& refusal) {
      FallBack(refusal.obstacle().cause, restrictions);
    }
  }
}

HeapRecording::~HeapRecording() = default;

void HeapRecording::FallBack(const std::string& reason, const Restrictions& restrictions) {
  counts_page_faults_ = options_.backend.value_or(BackendKind::kPerf) == BackendKind::kPerf &&
                        !restrictions.seccomp_refuses_perf &&
                        TryPerfEvent(ParsePerfEvent(kPageFaults), false) == 0;
  why_not_replaced_ = fmt::format(
      "malloc cannot be replaced, because {}. {}", reason,
      counts_page_faults_
          ? "Page faults are recorded instead: memory-touched shows where memory was first used, "
            "and knows nothing of frees"
          : "Page faults would stand in, but they need the perf back end, so memory is left out");
  if (!counts_page_faults_) return;
  options_.backend = BackendKind::kPerf;
  std::erase(options_.events, kPageFaults);
  if (options_.events.empty()) options_.events.emplace_back("cpu-clock");
  options_.events.emplace_back(kPageFaults);
}

Environment HeapRecording::AddTo(Environment environment) const {
  if (reader_) environment.merge(reader_->environment());
  return environment;
}

RecordingStart HeapRecording::Start(RecordingStart start, SampleSink& sink,
                                    const SnapshotHandler& on_snapshot) {
  if (!options_.heap) return start;
  const std::size_t first = start.events.size();
  const auto faults = std::ranges::find(start.events, kPageFaults, &SampledEvent::name);
  std::size_t shown = start.default_event;
  if (reader_) {
    shown = first;
    for (std::size_t i = 0; i < kHeapMetricNames.size(); ++i) {
      const Metric metric = MetricOf(static_cast<HeapMetric>(i));
      start.events.push_back({.name = metric.name, .kind = metric.kind, .unit = metric.unit});
    }
  } else if (counts_page_faults_ && faults != start.events.end()) {
    shown = static_cast<std::size_t>(faults - start.events.begin());
    *faults = {.name = std::string(kTouchedMemory),
               .kind = MetricKind::kMemory,
               .unit = "bytes",
               .units_per_weight = getpagesize()};
  }
  if (!options_.waits) start.default_event = shown;
  ledger_ = std::make_shared<HeapLedger>(sink, start, first, on_snapshot);
  queue_.SetHeapLedger(ledger_);
  began_ = MonotonicNow();
  return start;
}

void HeapRecording::SetSampling(bool on) {
  if (reader_) reader_->SetSampling(on);
}

void HeapRecording::WatchProcesses(const Target& target) {
  using enum HeapEvent::Kind;
  constexpr int kRestPerLook = 200;
  const std::chrono::nanoseconds now = MonotonicNow();
  if (now < next_look_) return;
  std::vector<int> ended;
  if (reader_) {
    for (const int pid : reader_->processes()) {
      if (const std::uint64_t bytes = ReadResidentBytes(pid, reader_->bytes_used()); bytes != 0) {
        reader_->Insert({.kind = kResident, .pid = pid, .time = now.count(), .bytes = bytes});
      } else if (ListThreads(pid).size() <= 1) {
        ended.push_back(pid);
      }
    }
  } else if (const std::uint64_t bytes = ReadResidentBytes(target.pid()); bytes != 0) {
    if (next_look_.count() == 0) queue_.Push(HeapEvent{kStart, target.pid(), now.count()});
    queue_.Push(HeapEvent{kResident, target.pid(), now.count(), 0, bytes});
  }
  next_look_ = now + std::max((MonotonicNow() - now) * kRestPerLook,
                              std::chrono::nanoseconds(CounterInterval((now - began_).count())));
  // They were found before this, so none of their records is still to come.
  if (!ended.empty()) reader_->Drain();
  for (const int pid : ended) reader_->Forget(pid);
}

std::chrono::nanoseconds HeapRecording::Collect(const Target& target) {
  if (!options_.heap) return std::chrono::nanoseconds::max();
  const std::chrono::nanoseconds pause =
      reader_ ? reader_->Collect() : std::chrono::milliseconds(10);
  WatchProcesses(target);
  return pause;
}

void HeapRecording::Finish() {
  if (reader_) reader_->Finish();
}

bool HeapRecording::TakeSnapshot(std::shared_ptr<const void> waiter) {
  if (!reader_) return false;
  reader_->Insert({.kind = HeapEvent::Kind::kSnapshot,
                   .time = MonotonicNow().count(),
                   .waiter = std::move(waiter)});
  return true;
}

void HeapRecording::Conclude(RecordResult& result) const {
  if (!options_.heap) return;
  std::vector<Diagnostic>& found = result.end.shortcomings;
  if (!reader_) {
    found.push_back({DiagnosticCode::kHeapUnavailable, why_not_replaced_});
    return;
  }
  // These would mislead in a profile that is about memory, which time does not sample.
  if (!options_.waits) {
    std::erase_if(found, [](const Diagnostic& row) {
      return row.code == DiagnosticCode::kFewSamples || row.code == DiagnosticCode::kUnsampledTime;
    });
  }
  FindHeapShortcomings(*reader_, ledger_->totals(), found);
  result.heap_samples = ledger_->totals().samples;
  result.heap_summary = SummarizeHeap(*reader_, ledger_->totals());
}

}  // namespace fg
