#include "sampler/heap/heap_ledger.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "sampler/preload.h"

namespace fg {

void HeapLedger::Level::Change(const Block& block, double sign, std::int64_t now) {
  bytes += sign * block.scale * static_cast<double>(block.bytes);
  if (block.doubt > 0) doubted += sign > 0 ? 1 : -1;
  doubt = doubted > 0 ? std::max(0.0, doubt + sign * block.doubt) : 0;
  time = now;
}

double HeapLedger::Level::Surely() const {
  constexpr double kDeviations = 4;
  return bytes - kDeviations * std::sqrt(doubt);
}

HeapLedger::HeapLedger(SampleSink& sink, RecordingStart start, std::size_t first_event,
                       SnapshotHandler write_snapshot)
    : sink_(sink),
      start_(std::move(start)),
      write_snapshot_(std::move(write_snapshot)),
      writer_(sink, first_event) {
  const std::size_t unfreed = first_event + static_cast<std::size_t>(HeapMetric::kUnfreed);
  start_.events = unfreed < start_.events.size() ? std::vector{start_.events[unfreed]}
                                                 : std::vector<SampledEvent>();
  start_.default_event = 0;
}

void HeapLedger::MarkPeak(const Heap& heap) {
  peak_ = level_;
  peak_thread_ = heap.main_thread;
  sites_.MarkPeak();
}

void HeapLedger::Count(Heap& heap, const Block& block, double sign) {
  if (heap.is_exiting) return;
  if (now_ >= heap.next_reading) ReadCounter(heap);
  sites_.Change(*block.site, HeapEstimate::Of(static_cast<double>(block.bytes), block.scale), sign);
  level_.Change(block, sign, now_);
  heap.level.Change(block, sign, now_);
  if (!heap.highest || heap.level.Surely() > heap.highest->Surely()) heap.highest = heap.level;
  if (sign > 0 && level_.Surely() > peak_.Surely()) MarkPeak(heap);
}

void HeapLedger::Drop(Heap& heap, const Block& block) {
  Count(heap, block, -1);
  --block.site->held;
}

void HeapLedger::DropAll(Heap& heap) {
  for (const auto& [address, block] : std::exchange(heap.blocks, {})) Drop(heap, block);
  for (const auto& [address, block] : std::exchange(heap.mappings, {})) Drop(heap, block);
}

void HeapLedger::Allocate(Heap& heap, HeapSite& site, const HeapBlock& block) {
  if (heap.main_thread.name.empty()) heap.main_thread.name = site.key->thread_name;
  if (site.owner == AllocatingCode::Owner::kRecorder) return;
  // Only an older glibc maps threads' stacks through the function that we replace.
  if (site.owner == AllocatingCode::Owner::kRuntime && block.is_mapping) return;
  const HeapEstimate bytes = HeapEstimate::Of(static_cast<double>(block.bytes), block.scale);
  site.allocated.Add(bytes);
  site.allocations.Add(HeapEstimate::Of(1, block.scale));
  site.last_time = now_;

  const double freed_share = 1 - static_cast<double>(site.held) / std::max<double>(site.made, 1);
  const Block kept{&site, block.bytes, block.scale, bytes.variance * std::max(freed_share, 0.0),
                   now_};
  ++site.made;
  ++site.held;
  if (block.is_mapping) {
    Unmap(heap, block.address, block.bytes);
    heap.mappings[block.address] = kept;
  } else if (const auto [entry, is_new] = heap.blocks.try_emplace(block.address, kept); !is_new) {
    ++totals_.unseen_frees;
    Drop(heap, std::exchange(entry->second, kept));
  }
  Count(heap, kept, 1);
  if (block.is_freed_at_once) {
    Free(heap, {.kind = HeapEvent::Kind::kFreeTemporary, .address = block.address});
  }
}

void HeapLedger::Free(Heap& heap, const HeapEvent& event) {
  const auto found = heap.blocks.find(event.address);
  if (found == heap.blocks.end()) return;  // It came with a fork.
  const Block& block = found->second;
  if (event.kind == HeapEvent::Kind::kFreeTemporary) {
    block.site->temporary.Add(HeapEstimate::Of(1, block.scale));
    block.site->last_time = now_;
  }
  Drop(heap, block);
  heap.blocks.erase(found);
}

void HeapLedger::Unmap(Heap& heap, std::uint64_t start, std::uint64_t size) {
  const std::uint64_t end = start + size;
  auto next = heap.mappings.upper_bound(start);
  if (next != heap.mappings.begin()) --next;
  while (next != heap.mappings.end() && next->first < end) {
    const auto [first, whole] = *next;
    const std::uint64_t last = first + whole.bytes;
    if (last <= start) {
      ++next;
      continue;
    }
    next = heap.mappings.erase(next);
    if (first < start) heap.mappings[first] = {whole.site, start - first};
    if (last > end) heap.mappings[end] = {whole.site, last - end};
    whole.site->held += (first < start ? 1 : 0) + (last > end ? 1 : 0);
    Drop(heap, {whole.site, std::min(last, end) - std::max(first, start)});
  }
}

void HeapLedger::Exit(Heap& heap) {
  if (heap.is_exiting) return;
  // The peak must not be less than what is never freed.
  if (level_.bytes > peak_.bytes) MarkPeak(heap);
  ReadCounter(heap);
  heap.next_reading = INT64_MAX;
  for (const auto& [address, block] : heap.blocks) Count(heap, block, -1);
  for (const auto& [address, block] : heap.mappings) Count(heap, block, -1);
  heap.is_exiting = true;
}

void HeapLedger::GatherUnfreed(const Heap& heap, Unfreed& unfreed) {
  const auto gather = [&](const Block& block) {
    if (block.site->owner != AllocatingCode::Owner::kProgram) return;
    auto& [site, bytes] = unfreed[block.site->number];
    site = block.site;
    bytes.Add(HeapEstimate::Of(static_cast<double>(block.bytes), block.scale));
  };
  for (const auto& [address, block] : heap.blocks) gather(block);
  for (const auto& [address, block] : heap.mappings) gather(block);
}

void HeapLedger::End(Heap& heap) {
  Exit(heap);
  Unfreed unfreed;
  GatherUnfreed(heap, unfreed);
  for (const auto& [number, entry] : unfreed) {
    Write(*entry.first, HeapMetric::kUnfreed, entry.second, now_);
  }
  DropAll(heap);
}

void HeapLedger::NoteUnseenProgram(const RawSample& raw, const UnwoundSample& sample) {
  // Every program runs for a moment before the library is mapped.
  constexpr int kManySamples = 25;
  constexpr std::size_t kMostWatched = 1000;
  if (start_.events.empty() || raw.space == nullptr || raw.event != 0) return;
  const auto is_ours = [](const AddressSpace::Mapping& mapping) {
    return mapping.module != nullptr && mapping.module->path().ends_with(kHeapLibrary);
  };
  // Mappings may be left from before an exec, but only a static program's stacks have no library.
  const auto is_in_library = [](const CodeLocation& location) {
    return location.module != nullptr && Contains(Basename(location.module->path()), ".so");
  };
  if (sample.end != StackEnd::kComplete || sample.stack.size() < 2) return;
  if (std::ranges::any_of(sample.stack, is_in_library) &&
      std::ranges::any_of(raw.space->mappings(), is_ours)) {
    samples_without_library_.erase(raw.pid);
    return;
  }
  if (samples_without_library_.size() > kMostWatched) samples_without_library_.clear();
  if (++samples_without_library_[raw.pid] == kManySamples) {
    totals_.unseen_programs.insert(raw.thread_name);
  }
}

bool HeapLedger::Take(const RawSample& raw, const UnwoundSample& sample) {
  if (!raw.block) {
    NoteUnseenProgram(raw, sample);
    return false;
  }
  Advance(sample.time);
  const auto heap = heaps_.find(sample.pid);
  if (heap == heaps_.end()) return true;
  HeapSite& site = sites_.Find(sample, raw.block->scale != 1);
  recent_[next_recent_++ % recent_.size()] = {raw.capture, &site};
  Allocate(heap->second, site, *raw.block);
  return true;
}

bool HeapLedger::TakeRepeat(const RawSample& raw) {
  const auto heap = heaps_.find(raw.pid);
  if (!raw.block || heap == heaps_.end()) return false;
  Advance(raw.time.count());
  for (const auto& [capture, site] : recent_) {
    if (capture != raw.capture || site->key->is_estimated != (raw.block->scale != 1) ||
        site->key->tid != raw.tid || site->key->thread_name != raw.thread_name) {
      continue;
    }
    Allocate(heap->second, *site, *raw.block);
    return true;
  }
  return false;
}

void HeapLedger::Add(const HeapEvent& event) {
  using enum HeapEvent::Kind;
  Advance(event.time);
  if (event.kind == kSampled) totals_.is_sampled = true;
  if (event.kind == kSnapshot && write_snapshot_) WriteSnapshot();
  if (event.kind == kFreesLost) {
    has_lost_frees_ = true;
    for (auto& [pid, heap] : heaps_) DropAll(heap);
  }
  if (event.kind == kStart) heaps_.try_emplace(event.pid);
  const auto found = heaps_.find(event.pid);
  if (found == heaps_.end()) return;
  Heap& heap = found->second;
  switch (event.kind) {
    case kStart:
      // An exec gives all memory back, so what was live then is no leak.
      if (!heap.is_exiting) DropAll(heap);
      End(heap);
      heap = {.main_thread = {event.pid, event.pid}};
      break;
    case kExiting:
      Exit(heap);
      break;
    case kGone:
      End(heap);
      heaps_.erase(found);
      break;
    case kFree:
    case kFreeTemporary:
      Free(heap, event);
      break;
    case kUnmap:
      Unmap(heap, event.address, event.bytes);
      break;
    case kResident:
      if (!heap.is_exiting && now_ >= heap.next_reading) ReadCounter(heap);
      WriteCounter(heap.main_thread, "resident", event.time, static_cast<double>(event.bytes));
      break;
    default:
      break;
  }
}

void HeapLedger::Advance(std::int64_t time) {
  constexpr std::int64_t kShortestGap = 50'000'000;
  constexpr std::int64_t kGapsInRun = 30;
  if (began_ == 0) began_ = last_news_ = time;
  now_ = std::max(now_, time);
  if (now_ - last_news_ < std::max(kShortestGap, (now_ - began_) / kGapsInRun)) return;
  TrustBlocksFrom(last_news_);
  WriteNews();
}

void HeapLedger::TrustBlocksFrom(std::int64_t before) {
  for (auto& [pid, heap] : heaps_) {
    if (heap.is_exiting || heap.level.doubted == 0) continue;
    for (auto& [address, block] : heap.blocks) {
      if (block.doubt == 0 || block.time >= before) continue;
      const Block doubt_alone{.doubt = std::exchange(block.doubt, 0)};
      level_.Change(doubt_alone, -1, level_.time);
      heap.level.Change(doubt_alone, -1, heap.level.time);
    }
    if (level_.Surely() > peak_.Surely()) MarkPeak(heap);
  }
}

void HeapLedger::WriteCounter(const NamedThread& thread, const char* name, std::int64_t time,
                              double bytes) {
  sink_.AddActivity(OfThread<CounterReading>{
      thread, {.counter = name, .unit = "bytes", .time = time, .value = std::llround(bytes)}});
}

void HeapLedger::ReadCounter(Heap& heap) {
  heap.next_reading = now_ + CounterInterval(now_ - began_);
  const std::optional<Level> highest = std::exchange(heap.highest, std::nullopt);
  if (!highest) return;
  WriteCounter(heap.main_thread, "heap", highest->time, highest->bytes);
  if (heap.level.bytes != highest->bytes) {
    WriteCounter(heap.main_thread, "heap", std::max(heap.level.time, highest->time + 1),
                 heap.level.bytes);
  }
}

void HeapLedger::Write(const HeapSite& site, HeapMetric metric, const HeapEstimate& estimate,
                       std::int64_t time) {
  totals_.values.at(static_cast<std::size_t>(metric)) +=
      writer_.Write(site, metric, estimate, time);
}

void HeapLedger::WriteNews() {
  for (HeapSite* site : sites_.all()) {
    Write(*site, HeapMetric::kAllocated, std::exchange(site->allocated, {}), site->last_time);
    Write(*site, HeapMetric::kAllocations, std::exchange(site->allocations, {}), site->last_time);
    Write(*site, HeapMetric::kTemporary, std::exchange(site->temporary, {}), site->last_time);
  }
  recent_ = {};
  sites_.ForgetIdle(std::exchange(last_news_, now_));
}

void HeapLedger::WriteSnapshot() {
  Unfreed unfreed;
  for (const auto& [pid, heap] : heaps_) {
    if (!heap.is_exiting) GatherUnfreed(heap, unfreed);
  }
  write_snapshot_([&](SampleSink& sink) {
    sink.Start(start_);
    HeapSampleWriter writer(sink, -static_cast<std::size_t>(HeapMetric::kUnfreed));
    for (const auto& [number, entry] : unfreed) {
      writer.Write(*entry.first, HeapMetric::kUnfreed, entry.second, now_);
    }
    // With nothing live, it must still be a profile that can be compared.
    if (writer.written() == 0) sink.Add({.time = now_, .count = 0});
    RecordingEnd end;
    if (totals_.is_sampled) end.shortcomings.push_back(SampledHeapNote());
    if (has_lost_frees_ || totals_.unseen_frees > 0) {
      end.shortcomings.push_back(
          {DiagnosticCode::kLostFrees,
           "some frees were not recorded, so what is live may be misjudged"});
    }
    sink.Finish(end);
  });
}

void HeapLedger::Finish() {
  for (auto& [pid, heap] : heaps_) End(heap);
  WriteNews();
  for (const HeapSite* site : sites_.all()) {
    Write(*site, HeapMetric::kPeak, sites_.AtPeak(*site), peak_.time);
  }
  if (peak_.bytes > 0) {
    sink_.AddActivity(OfThread<Mark>{peak_thread_, {.name = "heap peak", .time = peak_.time}});
  }
  totals_.samples = writer_.written();
}

Diagnostic SampledHeapNote() {
  return {DiagnosticCode::kSampledHeap,
          "the heap was sampled, so its sizes are estimates; --heap-interval 1 records every "
          "allocation"};
}

}  // namespace fg
