#include "parsers/perf_data/sample_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/checked.h"
#include "base/text.h"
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

SampleReader::SampleReader(Input& input, ModuleSet& modules, ProfileBuilder& out)
    : input_name_(input.name()),
      modules_(modules),
      out_(out),
      recording_(input.name()),
      container_(input, recording_),
      stream_(container_, input.name()),
      order_(stream_, recording_),
      processes_(modules) {}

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
      return AddLost(Body(record), lost_samples_);
    case kDeferredCallchainRecord:
      recording_.Refuse("a recording with deferred call chains (--call-graph fp,defer)");
    case PERF_RECORD_THROTTLE:
      ++throttles_;
      return true;
    default:
      return ApplyPerfRecord(record, processes_);
  }
}

ThreadId SampleReader::ThreadOf(std::int32_t pid, std::int32_t tid) {
  const std::string& name = processes_.Name(pid, tid);
  ThreadId& thread = threads_[{pid, tid}];
  if (out_.profile().threads[thread].name != name) {
    thread = out_.AddThread({.name = name, .pid = pid, .tid = tid});
  }
  return thread;
}

const SampleReader::Context& SampleReader::ContextOf(const PerfSample& sample, SampleBatch& batch) {
  if (context_ && context_->pid == sample.pid && context_->tid == sample.tid) return *context_;
  auto kernel = processes_.KernelSnapshot();
  auto user = processes_.Snapshot(sample.pid);
  context_ = {sample.pid, sample.tid, ThreadOf(sample.pid, sample.tid), kernel.get(), user.get()};
  batch.holds.push_back(std::move(kernel));
  batch.holds.push_back(std::move(user));
  return *context_;
}

bool SampleReader::AddSample(const TimedRecord& timed, SampleBatch& batch) {
  if (!timed.event) return false;
  const Event& event = recording_.events()[*timed.event];
  const std::optional<PerfSample> sample = DecodePerfSample(event.layout, timed.record.bytes);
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
  if (!map || !map->executable) return map.has_value();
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

// A BPF program or a trampoline. It becomes a module, so that it has a name when it is gone.
bool SampleReader::MapKernelSymbol(PerfRecord record) {
  FieldReader fields = Body(record);
  MappedRegion region;
  region.start = fields.Word();
  region.end = region.start + fields.Read<std::uint32_t>();
  fields.Read<std::uint16_t>();
  const auto flags = fields.Read<std::uint16_t>();
  region.path = CString(fields.rest());
  if (fields.ok() && (flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) == 0) {
    processes_.MapKernel(region);
  }
  return fields.ok();
}

void SampleReader::Finish() {
  if (!stream_.damage().empty()) {
    out_.Skip(ParseError(input_name_, {.byte = stream_.damage_offset()}, stream_.damage()));
  }
  if (container_.unfinished()) {
    out_.Report(DiagnosticCode::kTruncatedInput,
                "perf was killed, or the file was cut short; it is read as far as it goes");
  }
  // Since Linux 6.0 perf writes both kinds of record about the same losses.
  out_.info().lost_samples = std::max(lost_records_, lost_samples_);
  if (throttles_ != 0) {
    out_.Report(
        DiagnosticCode::kLostEvents,
        fmt::format(
            "the kernel paused the sampling {} times because it was too frequent; lower perf's -F",
            throttles_));
  }
}

}  // namespace fg::perf_data
