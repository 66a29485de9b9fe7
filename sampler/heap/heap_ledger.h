#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "sampler/heap/heap_event.h"
#include "sampler/heap/heap_sites.h"
#include "sampler/observation.h"
#include "sampler/record.h"
#include "sampler/sample.h"

namespace fg {

/// What a HeapLedger found, once it has finished.
struct HeapTotals {
  std::array<std::int64_t, kHeapMetricNames.size()> values{};  ///< By HeapMetric.
  std::int64_t samples = 0;                                    ///< That the sink was given.
  bool is_sampled = false;
  /// Blocks whose address was given out again with no free between.
  std::int64_t unseen_frees = 0;
  /// The names of programs that ran without our library.
  std::set<std::string> unseen_programs;
};

/// Keeps the live sampled blocks of all processes, on the UnwindQueue's thread, and gives a sink
/// the heap's metrics and counters. The peak is the moment when all processes together held the
/// most.
class HeapLedger {
 public:
  /// The events of `start` from `first_event` on are the heap's metrics, if any is.
  HeapLedger(SampleSink& sink, RecordingStart start, std::size_t first_event,
             SnapshotHandler write_snapshot);

  /// Sees every sample. Returns true for an allocation, which is then not for anyone else.
  bool Take(const RawSample& raw, const UnwoundSample& sample);
  /// The same without unwinding, for an allocation that shares its capture with a recent one.
  bool TakeRepeat(const RawSample& raw);
  void Add(const HeapEvent& event);
  void Finish();

  const HeapTotals& totals() const { return totals_; }

 private:
  struct Block {
    HeapSite* site = nullptr;
    std::uint64_t bytes = 0;
    double scale = 1;
    double doubt = 0;  ///< See Level.
    std::int64_t time = 0;
  };

  /// The largest of many noisy readings is mostly noise: one short-lived block that stands for a
  /// megabyte would make a peak. So moments are compared by what is surely live at them. `doubt` is
  /// the variance from sites whose blocks come and go.
  struct Level {
    double bytes = 0;
    double doubt = 0;
    std::int64_t doubted = 0;  ///< Blocks.
    std::int64_t time = 0;

    void Change(const Block& block, double sign, std::int64_t now);
    double Surely() const;
  };

  struct Heap {
    NamedThread main_thread;
    absl::flat_hash_map<std::uint64_t, Block> blocks;
    std::map<std::uint64_t, Block> mappings;
    bool is_exiting = false;
    Level level;
    std::optional<Level> highest;  ///< Since the last reading of the counter.
    std::int64_t next_reading = 0;
  };

  /// By the sites' numbers.
  using Unfreed = std::map<std::uint64_t, std::pair<const HeapSite*, HeapEstimate>>;

  void Allocate(Heap& heap, HeapSite& site, const HeapBlock& block);
  void Count(Heap& heap, const Block& block, double sign);
  void Drop(Heap& heap, const Block& block);
  void DropAll(Heap& heap);
  void Free(Heap& heap, const HeapEvent& event);
  void Unmap(Heap& heap, std::uint64_t start, std::uint64_t size);
  void Exit(Heap& heap);
  void End(Heap& heap);
  void MarkPeak(const Heap& heap);
  static void GatherUnfreed(const Heap& heap, Unfreed& unfreed);
  void NoteUnseenProgram(const RawSample& raw, const UnwoundSample& sample);

  void Advance(std::int64_t time);
  /// A block that has lasted is no passing noise, whatever its site's other blocks do.
  void TrustBlocksFrom(std::int64_t before);
  void ReadCounter(Heap& heap);
  void WriteCounter(const NamedThread& thread, const char* name, std::int64_t time, double bytes);
  void Write(const HeapSite& site, HeapMetric metric, const HeapEstimate& estimate,
             std::int64_t time);
  void WriteNews();
  void WriteSnapshot();

  SampleSink& sink_;
  RecordingStart start_;
  SnapshotHandler write_snapshot_;
  HeapSampleWriter writer_;
  HeapSites sites_;
  std::map<std::int32_t, Heap> heaps_;
  /// Emptied when sites are forgotten.
  std::array<std::pair<std::shared_ptr<const ThreadCapture>, HeapSite*>, 8> recent_;
  std::size_t next_recent_ = 0;
  Level level_;
  Level peak_;
  NamedThread peak_thread_;
  std::int64_t began_ = 0;
  std::int64_t now_ = 0;
  std::int64_t last_news_ = 0;
  absl::flat_hash_map<std::int32_t, int> samples_without_library_;  ///< By pid.
  bool has_lost_frees_ = false;
  HeapTotals totals_;
};

Diagnostic SampledHeapNote();

/// The time between two readings of a counter, `elapsed` into a recording. It grows, so that their
/// number hardly does.
inline std::int64_t CounterInterval(std::int64_t elapsed) { return 2'000'000 + elapsed / 300; }

}  // namespace fg
