#include "symbols/process/perf_event.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <bit>

#include "symbols/fields.h"

namespace fg {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);
// Newer than the oldest kernel headers that we build with.
constexpr std::uint64_t kBranchCounters = 1U << 19U;
constexpr std::uint64_t kSimdRegistersAbi = 1U << 2U;

bool Has(std::uint64_t flags, std::uint64_t flag) { return (flags & flag) != 0; }

std::size_t CountOf(std::uint64_t flags, std::uint64_t among) {
  return static_cast<std::size_t>(std::popcount(flags & among));
}

std::span<const std::byte> TakeCounters(std::uint64_t format, FieldReader& fields) {
  const std::span<const std::byte> start = fields.rest();
  const std::uint64_t count = Has(format, PERF_FORMAT_GROUP) ? fields.Word() : 1;
  fields.Take(CountOf(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING),
              kWord);
  fields.Take(count, kWord * (1 + CountOf(format, PERF_FORMAT_ID | kPerfFormatLost)));
  return start.first(start.size() - fields.rest().size());
}

std::span<const std::byte> TakeBranches(std::uint64_t type, FieldReader& fields) {
  const std::uint64_t count = fields.Word();
  if (Has(type, PERF_SAMPLE_BRANCH_HW_INDEX)) fields.Word();
  const auto branches = fields.Take(count, sizeof(perf_branch_entry));
  if (Has(type, kBranchCounters)) fields.Take(count, kWord);
  return branches;
}

// Proposed kernels put vector and predicate registers after the others: the number and width of
// each kind, and then their words. Earlier proposals pack those four numbers into one word.
void SkipSimdRegisters(FieldReader& fields) {
  const bool packed = FieldReader(fields.rest()).Word() > UINT16_MAX;
  std::array<std::uint64_t, 4> sizes{};
  for (std::uint64_t& size : sizes) size = packed ? fields.Read<std::uint16_t>() : fields.Word();
  fields.Take(sizes[0] * sizes[1] + sizes[2] * sizes[3], kWord);
}

void TakeUserState(const PerfLayout& layout, FieldReader& fields, PerfSample& sample) {
  if (Has(layout.sample_type, PERF_SAMPLE_REGS_USER)) {
    if (const std::uint64_t abi = fields.Word(); abi != PERF_SAMPLE_REGS_ABI_NONE) {
      const auto words = fields.Take(CountOf(layout.sample_regs_user, UINT64_MAX), kWord);
      if (Has(abi, PERF_SAMPLE_REGS_ABI_64)) sample.user_registers = words;
      if (Has(abi, kSimdRegistersAbi)) SkipSimdRegisters(fields);
    }
  }
  if (Has(layout.sample_type, PERF_SAMPLE_STACK_USER)) {
    const auto stack = fields.Take(fields.Word());
    if (!stack.empty()) {
      sample.user_stack = stack.first(std::min<std::uint64_t>(fields.Word(), stack.size()));
    }
  }
}

// An exec keeps the old mappings until new ones replace them: samples taken while the kernel
// loads the new program still point into the old one.
bool ApplyComm(FieldReader fields, ProcessTable& table) {
  const auto pid = fields.Read<std::int32_t>();
  const auto tid = fields.Read<std::int32_t>();
  if (!fields.ok()) return false;
  table.SetName(pid, tid, CString(fields.rest()));
  return true;
}

bool ApplyTask(const perf_event_header& header, FieldReader fields, ProcessTable& table) {
  const auto pid = fields.Read<std::int32_t>();
  const auto parent_pid = fields.Read<std::int32_t>();
  const auto tid = fields.Read<std::int32_t>();
  const auto parent_tid = fields.Read<std::int32_t>();
  if (!fields.ok()) return false;
  if (header.type == PERF_RECORD_EXIT) {
    table.Exit(pid, tid);
    return true;
  }
  table.Fork(parent_pid, parent_tid, pid, tid);
  // perf marks the forks that it makes up for processes that already ran.
  if (Has(header.misc, PERF_RECORD_MISC_FORK_EXEC) && pid != parent_pid) {
    table.Exec(pid);
  }
  return true;
}

}  // namespace

std::optional<PerfSample> DecodePerfSample(const PerfLayout& layout, PerfRecord record) {
  const std::uint64_t type = layout.sample_type;
  FieldReader fields(record);
  std::optional<PerfSample> decoded = PerfSample{};  // Filled where the caller will have it.
  PerfSample& sample = *decoded;
  sample.misc = fields.Read<perf_event_header>().misc;
  if (Has(type, PERF_SAMPLE_IDENTIFIER)) sample.id = fields.Word();
  if (Has(type, PERF_SAMPLE_IP)) sample.ip = fields.Word();
  if (Has(type, PERF_SAMPLE_TID)) {
    sample.pid = fields.Read<std::int32_t>();
    sample.tid = fields.Read<std::int32_t>();
  }
  if (Has(type, PERF_SAMPLE_TIME)) sample.time = fields.Word();
  if (Has(type, PERF_SAMPLE_ADDR)) fields.Word();
  if (Has(type, PERF_SAMPLE_ID)) sample.id = fields.Word();
  if (Has(type, PERF_SAMPLE_STREAM_ID)) fields.Word();
  if (Has(type, PERF_SAMPLE_CPU)) fields.Word();
  if (Has(type, PERF_SAMPLE_PERIOD)) sample.period = fields.Word();
  if (Has(type, PERF_SAMPLE_READ)) {
    sample.counters = TakeCounters(layout.read_format, fields);
  }
  if (Has(type, PERF_SAMPLE_CALLCHAIN)) {
    sample.callchain = fields.Take(fields.Word(), kWord);
  }
  if (Has(type, PERF_SAMPLE_RAW)) sample.raw = fields.Take(fields.Read<std::uint32_t>());
  if (Has(type, PERF_SAMPLE_BRANCH_STACK)) {
    sample.branches = TakeBranches(layout.branch_sample_type, fields);
  }
  TakeUserState(layout, fields, sample);
  if (!fields.ok()) decoded.reset();
  return decoded;
}

std::uint64_t PerfRecordTime(const PerfLayout& layout, PerfRecord record) {
  const std::uint64_t type = layout.sample_type;
  if (!Has(type, PERF_SAMPLE_TIME)) return 0;
  FieldReader fields(record);
  if (fields.Read<perf_event_header>().type == PERF_RECORD_SAMPLE) {
    for (const std::uint64_t field : {PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP, PERF_SAMPLE_TID}) {
      if (Has(type, field)) fields.Word();
    }
    return fields.Word();
  }
  FieldReader id(PerfSampleId(layout, record));
  if (Has(type, PERF_SAMPLE_TID)) id.Word();
  return id.Word();
}

std::span<const std::byte> PerfSampleId(const PerfLayout& layout, PerfRecord record) {
  const std::size_t size =
      kWord * CountOf(layout.sample_type, PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                              PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                              PERF_SAMPLE_IDENTIFIER);
  if (!layout.sample_id_all || record.size() < sizeof(perf_event_header) + size) return {};
  return record.last(size);
}

std::optional<PerfMmap> DecodePerfMmap(PerfRecord record) {
  FieldReader fields(record);
  const auto header = fields.Read<perf_event_header>();
  PerfMmap map;
  map.kernel = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
  map.executable = !Has(header.misc, PERF_RECORD_MISC_MMAP_DATA);
  map.pid = fields.Read<std::int32_t>();
  fields.Read<std::int32_t>();
  MappedRegion& region = map.region;
  region.start = fields.Word();
  region.end = region.start + std::min(fields.Word(), ~region.start);
  region.offset = fields.Word();
  if (header.type == PERF_RECORD_MMAP2) {
    FieldReader file(fields.Take(3, kWord));
    if (Has(header.misc, PERF_RECORD_MISC_MMAP_BUILD_ID)) {
      const auto size = file.Read<std::uint8_t>();
      file.Take(3);
      region.build_id = HexString(file.Take(size));
    } else {
      file.Word();  // The device, which differs inside a container.
      region.inode = file.Word();
      region.inode_generation = file.Word();
    }
    fields.Word();  // Protection and flags.
  }
  region.path = CString(fields.rest());
  if (!fields.ok()) return std::nullopt;
  return map;
}

bool ApplyPerfRecord(PerfRecord record, ProcessTable& processes) {
  FieldReader fields(record);
  const auto header = fields.Read<perf_event_header>();
  switch (header.type) {
    case PERF_RECORD_COMM:
      return ApplyComm(fields, processes);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      return ApplyTask(header, fields, processes);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2: {
      const std::optional<PerfMmap> map = DecodePerfMmap(record);
      if (map && map->executable && !map->kernel) {
        processes.Map(map->pid, map->region);
      }
      return map.has_value();
    }
    default:
      return fields.ok();
  }
}

}  // namespace fg
