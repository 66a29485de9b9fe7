#include "parsers/perf_data/sample_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/checked.h"
#include "base/text.h"
#include "model/units.h"
#include "symbols/fields.h"
#include "symbols/runtimes/kernel_symbols.h"

namespace fg::perf_data {
namespace {

// A batch is large enough that threads seldom wait for each other, and small enough to stay in the
// processor's cache.
constexpr std::size_t kBatchSamples = 512;
constexpr std::size_t kBatchBytes = std::size_t{1} << 20;

FieldReader Body(PerfRecord record) {
  return FieldReader(record.subspan(sizeof(perf_event_header)));
}

std::uint16_t MiscOf(PerfRecord record) {
  return FieldReader(record).Read<perf_event_header>().misc;
}

// Zero for the older kind of record, which has none.
std::uint32_t ProtectionOf(PerfRecord mapping) {
  constexpr std::size_t kWordsBefore = 7;
  FieldReader fields(mapping);
  if (fields.Read<perf_event_header>().type != PERF_RECORD_MMAP2) return 0;
  fields.Take(kWordsBefore, sizeof(std::uint64_t));
  return fields.Read<std::uint32_t>();
}

// Zero for the records that perf makes up. --off-cpu stamps its sums with a time past any clock's.
std::int64_t TimeOf(const TimedRecord& timed) {
  return timed.time <= INT64_MAX ? static_cast<std::int64_t>(timed.time) : 0;
}

bool AddLost(FieldReader fields, std::int64_t& sum) {
  const auto lost = fields.Read<std::int64_t>();
  if (!fields.ok() || lost < 0) return false;
  Accumulate(sum, lost);
  return true;
}

// With `perf record -c N` the samples may leave out their period, which is then always N.
std::uint64_t PeriodOf(const PerfSample& sample, const perf_event_attr& attr) {
  return sample.period.value_or(attr.freq != 0 ? 1
                                               : std::max<std::uint64_t>(attr.sample_period, 1));
}

}  // namespace

SampleReader::SampleReader(Input& input, Detail detail, ModuleSet& modules, ProfileBuilder& out)
    : input_name_(input.name()),
      detail_(detail),
      modules_(modules),
      out_(out),
      recording_(input.name()),
      container_(input, recording_),
      stream_(container_, input.name()),
      order_(stream_, recording_),
      processes_(modules),
      threads_(processes_, out) {}

void SampleReader::Read(SampleBatch& batch) {
  batch.samples.clear();
  batch.holds.clear();
  context_.reset();
  for (std::size_t bytes = 0; batch.samples.size() < kBatchSamples && bytes < kBatchBytes;) {
    const TimedRecord* const timed = order_.Next();
    if (timed == nullptr) return;
    if (!Play(*timed, batch)) {
      out_.Skip(ParseError(input_name_, {.byte = timed->record.offset},
                           fmt::format("a record of type {} is damaged", timed->record.type)));
    }
    if (batch.samples.empty()) {
      batch.holds.clear();
      context_.reset();
    } else {
      bytes += timed->record.bytes.size();
    }
  }
}

bool SampleReader::Play(const TimedRecord& timed, SampleBatch& batch) {
  const PerfRecord record = timed.record.bytes;
  if (timed.record.type != PERF_RECORD_SAMPLE) context_.reset();
  // simpleperf dates the mapping of a Java method by when that was loaded, maybe days before.
  const bool is_backdated = timed.record.type == PERF_RECORD_MMAP2 && !recording_.symbols().empty();
  if (const std::int64_t time = TimeOf(timed); time != 0 && !is_backdated) {
    first_time_ = std::min(first_time_, time);
    last_time_ = std::max(last_time_, time);
  }
  switch (timed.record.type) {
    case PERF_RECORD_SAMPLE:
      return AddSample(timed, batch);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
      return Map(record);
    case PERF_RECORD_KSYMBOL:
      return MapKernelSymbol(record);
    case PERF_RECORD_LOST: {
      FieldReader fields = Body(record);
      fields.Word();  // The event's id.
      return AddLost(fields, lost_records_);
    }
    case PERF_RECORD_LOST_SAMPLES:
      return AddLost(Body(record),
                     (MiscOf(record) & kDroppedByFilter) != 0 ? filtered_samples_ : lost_samples_);
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      return FollowTask(timed);
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
      FollowSwitch(timed);
      return true;
    case kDeferredCallchainRecord:
      recording_.Refuse("a recording with deferred call chains (--call-graph fp,defer)");
    case PERF_RECORD_THROTTLE:
      ++throttles_;
      return true;
    default:
      return true;
  }
}

bool SampleReader::FollowTask(const TimedRecord& timed) {
  const PerfRecord record = timed.record.bytes;
  const std::uint32_t type = timed.record.type;
  // The sums of --off-cpu come last, and need the mappings of processes that ended long before.
  const bool keep =
      type == PERF_RECORD_EXIT && std::ranges::any_of(recording_.events(), [](const Event& event) {
        return event.name.starts_with("offcpu-time");
      });
  if (!keep && !ApplyPerfRecord(record, processes_)) return false;
  FieldReader fields = Body(record);
  const auto pid = fields.Read<std::int32_t>();
  if (type != PERF_RECORD_COMM) fields.Read<std::int32_t>();  // The parent's.
  const ThreadHistory::Task task(pid, fields.Read<std::int32_t>());
  const std::int64_t time = TimeOf(timed);
  if (time == 0) return true;
  if (type == PERF_RECORD_FORK) {
    threads_.Begin(task, time);
  } else if (type == PERF_RECORD_EXIT) {
    threads_.End(task, time);
  } else if ((MiscOf(record) & PERF_RECORD_MISC_COMM_EXEC) != 0) {
    NoteExec(task, CString(fields.rest()), time);
  }
  return true;
}

// perf records no arguments but those of the command that it ran.
void SampleReader::NoteExec(ThreadHistory::Task task, std::string_view name, std::int64_t time) {
  constexpr std::size_t kLongestName = 15;
  threads_.SeenRunning(task, time);
  const std::vector<std::string>& workload = recording_.workload();
  if (!workload.empty() && out_.activity().processes.empty() &&
      Basename(workload.front()).substr(0, kLongestName) == name) {
    out_.activity().processes.push_back({task.first, Join(workload, " ")});
  }
}

void SampleReader::FollowSwitch(const TimedRecord& timed) {
  if (!timed.event || TimeOf(timed) == 0) return;
  const PerfLayout& layout = recording_.events()[*timed.event].layout;
  if ((layout.sample_type & PERF_SAMPLE_TID) == 0) return;
  const auto [pid, tid] =
      FieldReader(PerfSampleId(layout, timed.record.bytes)).Read<std::array<std::int32_t, 2>>();
  const std::uint16_t misc = MiscOf(timed.record.bytes);
  ThreadState state = ThreadState::kRunning;
  if ((misc & PERF_RECORD_MISC_SWITCH_OUT) != 0) {
    const bool preempted = (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
    state = preempted ? ThreadState::kRunnable : ThreadState::kBlocked;
  }
  if (detail_.timeline) threads_.Switch({pid, tid}, TimeOf(timed), state);
  const auto is_switch = [](const Event& event) { return event.name.starts_with(kSwitchEvent); };
  if (state == ThreadState::kRunning && std::ranges::any_of(recording_.events(), is_switch)) {
    switches_in_.push_back({TimeOf(timed), tid});
  }
}

// The sample itself is of whatever ran before the task that waited. Its payload has the task, the
// length of the wait and the call chain: see __set_offcpu_sample in perf's util/evsel.c.
bool SampleReader::TakeWaitFromPayload(PerfSample& sample) const {
  FieldReader fields(sample.raw);
  sample = {.misc = PERF_RECORD_MISC_USER, .time = sample.time};
  sample.pid = fields.Read<std::int32_t>();
  sample.tid = fields.Read<std::int32_t>();
  sample.period = fields.Word();
  sample.callchain = fields.Take(fields.Word(), sizeof(std::uint64_t));
  // In the waits that pass its threshold, perf 6.16 writes the two ids the other way round.
  if (!processes_.HasMappings(sample.pid) && processes_.HasMappings(sample.tid)) {
    std::swap(sample.pid, sample.tid);
  }
  return fields.ok();
}

const SampleReader::Context& SampleReader::ContextOf(const PerfSample& sample, SampleBatch& batch) {
  if (context_ && context_->pid == sample.pid && context_->tid == sample.tid) return *context_;
  for (const MappedRegion& region : recording_.symbols().TakeSymbolMap(sample.pid)) {
    processes_.Map(sample.pid, region);
  }
  auto kernel = processes_.KernelSnapshot();
  auto user = processes_.Snapshot(sample.pid);
  context_ = {sample.pid, sample.tid, threads_.RowOf({sample.pid, sample.tid}), kernel.get(),
              user.get()};
  batch.holds.push_back(std::move(kernel));
  batch.holds.push_back(std::move(user));
  return *context_;
}

bool SampleReader::AddSample(const TimedRecord& timed, SampleBatch& batch) {
  if (!timed.event) return false;
  const Event& event = recording_.events()[*timed.event];
  std::optional<PerfSample> sample = DecodePerfSample(event.layout, timed.record.bytes);
  if (sample && event.HasWaitsInPayload() && !TakeWaitFromPayload(*sample)) return false;
  if (!sample || !std::in_range<std::int64_t>(PeriodOf(*sample, event.attr))) return false;
  if (event.layout.arch == Arch::kOther && !sample->user_stack.empty()) {
    recording_.Refuse("a recording with DWARF stacks from neither x86-64 nor aarch64");
  }
  if (!std::exchange(sampling_, true)) {
    const CodeModule* const kernel =
        processes_.KernelSnapshot()->Locate(modules_.origin().kernel_anchor_address).module;
    modules_.origin().same_kernel =
        recording_.MayBeRunningKernel(kernel != nullptr ? kernel->identity().build_id : "");
  }
  const Context& context = ContextOf(*sample, batch);
  if (batch.holds.back() != timed.record.block) batch.holds.push_back(timed.record.block);
  batch.samples.push_back({.sample = *sample,
                           .layout = event.layout,
                           .event = *timed.event,
                           .weight = static_cast<std::int64_t>(PeriodOf(*sample, event.attr)),
                           .thread = context.thread,
                           .kernel = context.kernel,
                           .user = context.user});
  if (!sample->raw.empty()) {
    batch.samples.back().scheduling_event = SchedulingEventOf(event.name);
  } else if (recording_.traces_off_cpu() && event.name.starts_with(kSwitchEvent)) {
    batch.samples.back().scheduling_event = kSwitchEvent;
  } else if (recording_.traces_off_cpu()) {
    switches_in_.push_back({TimeOf(timed), sample->tid});  // Old kernels record no switches.
  }
  if (!sample->counters.empty() && (event.attr.read_format & PERF_FORMAT_ID) != 0) {
    const PendingSample leader = batch.samples.back();
    batch.samples.pop_back();
    AddGroupSamples(leader, batch.samples);
  }
  return true;
}

// With `-e '{a,b}:S'` a sample carries the counters of a whole group. It counts for each event
// by how much that counter has grown.
void SampleReader::AddGroupSamples(PendingSample pending, std::vector<PendingSample>& batch) {
  const std::uint64_t format = pending.layout.read_format;
  const bool group = (format & PERF_FORMAT_GROUP) != 0;
  const auto times = static_cast<std::size_t>(
      std::popcount(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)));
  // Inherited counters count each thread on its own.
  const std::int32_t owner =
      recording_.events()[pending.event].attr.inherit != 0 ? pending.sample.tid : 0;
  FieldReader fields(pending.sample.counters);
  if (group) fields.Take(1 + times, sizeof(std::uint64_t));
  while (!fields.rest().empty()) {
    const std::uint64_t value = fields.Word();
    if (!group) fields.Take(times, sizeof(std::uint64_t));
    const std::uint64_t id = fields.Word();
    if ((format & kPerfFormatLost) != 0) fields.Word();
    const std::optional<std::uint32_t> event = recording_.EventWithId(id);
    if (!event) continue;
    pending.event = *event;
    pending.weight =
        static_cast<std::int64_t>(value - std::exchange(counters_[{id, owner}], value));
    if (pending.weight > 0) batch.push_back(pending);
  }
}

bool SampleReader::Map(PerfRecord record) {
  std::optional<PerfMmap> map = DecodePerfMmap(record);
  if (!map) return false;
  if (!map->executable && !recording_.symbols().Has(map->region.path)) return true;
  recording_.symbols().Map(map->region, (ProtectionOf(record) & kGeneratedCodeFlag) != 0);
  if (map->kernel) {
    MapKernel(std::move(map->region));
    return true;
  }
  if (map->region.build_id.empty()) map->region.build_id = recording_.BuildId(map->region.path);
  processes_.Map(map->pid, map->region);
  return true;
}

// The kernel itself comes as "[kernel.kallsyms]_text", with that symbol's address for an offset.
void SampleReader::MapKernel(MappedRegion region) {
  if (std::string_view anchor = region.path; ConsumePrefix(anchor, kKernelModule)) {
    if (!sampling_) {
      modules_.origin().kernel_anchor = anchor;
      modules_.origin().kernel_anchor_address = region.offset;
    }
    region.path = kKernelModule;
    // A user who may not see kernel addresses records an empty range.
    if (region.start == region.end) region.end = UINT64_MAX;
  }
  if (region.build_id.empty()) region.build_id = recording_.BuildId(region.path);
  processes_.MapKernel(region);
}

// A BPF program or a trampoline. The record has its name, which the kernel forgets when it is gone.
bool SampleReader::MapKernelSymbol(PerfRecord record) {
  FieldReader fields = Body(record);
  MappedRegion region;
  region.start = fields.Word();
  region.end = region.start + fields.Read<std::uint32_t>();
  const bool bpf = fields.Read<std::uint16_t>() == PERF_RECORD_KSYMBOL_TYPE_BPF;
  const auto flags = fields.Read<std::uint16_t>();
  region.path = bpf ? "[bpf]" : kKernelModule;
  if (fields.ok() && (flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) == 0) {
    processes_.MapKernel(region, CString(fields.rest()));
  }
  return fields.ok();
}

void SampleReader::Finish() {
  threads_.Finish(last_time_);
  out_.info().host = recording_.host();
  out_.info().command = Join(recording_.workload(), " ");
  if (last_time_ != 0) {
    out_.info().start_time = recording_.DateOf(static_cast<std::uint64_t>(first_time_));
    out_.info().elapsed = last_time_ - first_time_;
  }
  if (!stream_.damage().empty()) {
    out_.Skip(ParseError(input_name_, {.byte = stream_.damage_offset()}, stream_.damage()));
  }
  if (recording_.has_damaged_symbols()) {
    out_.Skip(ParseError(input_name_, {.byte = container_.offset()},
                         "the symbols that simpleperf stored after its samples are damaged"));
  }
  if (container_.unfinished()) {
    out_.Report(DiagnosticCode::kTruncatedInput,
                "perf was killed, or the file was cut short; it is read as far as it goes");
  }
  // Since Linux 6.0 perf writes both kinds of record about the same losses.
  out_.info().lost_samples = std::max(lost_records_, lost_samples_);
  if (filtered_samples_ != 0) {
    out_.Report(
        DiagnosticCode::kPartNotShown,
        fmt::format("perf record --filter left out {}", Plural(filtered_samples_, "sample")),
        filtered_samples_);
  }
  if (throttles_ != 0) {
    out_.Report(
        DiagnosticCode::kLostEvents,
        fmt::format(
            "the kernel paused the sampling {} times because it was too frequent; lower perf's -F",
            throttles_));
  }
}

}  // namespace fg::perf_data
