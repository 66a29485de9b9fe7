#pragma once

// The records of the kernel's perf_event interface, which are the same in a
// live ring buffer and in a perf.data file. See perf_event_open(2).

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "symbols/process/process_table.h"
#include "symbols/unwind/registers.h"
#include "symbols/unwind/unwinder.h"

namespace fg {

/// One whole record, its perf_event_header included, at any alignment.
using PerfRecord = std::span<const std::byte>;

/// PERF_FORMAT_LOST, which is newer than the oldest kernel headers that we build with.
inline constexpr std::uint64_t kPerfFormatLost = 1U << 4U;

/// The fields of perf_event_attr that decide how records are laid out.
struct PerfLayout {
  Arch arch = kHostArch;
  std::uint64_t sample_type = 0;
  std::uint64_t read_format = 0;
  std::uint64_t branch_sample_type = 0;
  std::uint64_t sample_regs_user = 0;
  bool sample_id_all = false;
  bool has_monotonic_clock = false;  ///< `perf record -k mono`

  /// A sample's time, as JitDump takes it.
  std::int64_t MonotonicTime(std::uint64_t time) const {
    return has_monotonic_clock && time != 0 && time < INT64_MAX ? static_cast<std::int64_t>(time)
                                                                : INT64_MAX;
  }
};

/// A PERF_RECORD_SAMPLE. The spans point into the record.
struct PerfSample {
  std::uint16_t misc = 0;
  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::uint64_t ip = 0;
  std::uint64_t time = 0;
  std::uint64_t id = 0;
  std::optional<std::uint64_t> period;
  std::span<const std::byte> counters;   ///< PERF_SAMPLE_READ, undecoded.
  std::span<const std::byte> callchain;  ///< 64-bit words.
  std::span<const std::byte> raw;
  std::span<const std::byte> branches;        ///< perf_branch_entry records.
  std::span<const std::byte> user_registers;  ///< Empty for a 32-bit task.
  std::span<const std::byte> user_stack;      ///< Only the part that is valid.
};

/// Nothing if the record is shorter than its fields.
std::optional<PerfSample> DecodePerfSample(const PerfLayout& layout, PerfRecord record);

/// The time of any kernel record, for merging the CPUs' buffers; zero if it
/// has none.
std::uint64_t PerfRecordTime(const PerfLayout& layout, PerfRecord record);

/// What ends every record but a sample: a struct sample_id. Empty if the record has none.
std::span<const std::byte> PerfSampleId(const PerfLayout& layout, PerfRecord record);

/// A PERF_RECORD_MMAP or PERF_RECORD_MMAP2.
struct PerfMmap {
  std::int32_t pid = 0;
  bool kernel = false;
  bool executable = false;
  MappedRegion region;
};
std::optional<PerfMmap> DecodePerfMmap(PerfRecord record);

/// Applies an MMAP, MMAP2, COMM, FORK or EXIT record, and ignores any other kind.
/// False if the record is damaged.
bool ApplyPerfRecord(PerfRecord record, ProcessTable& processes);

/// Appends the sample's stack, innermost first: the call chain that the kernel
/// walked, then the user stack unwound from its copy; with neither, the sampled
/// address alone. A chain that the kernel walked counts as complete.
StackEnd PerfSampleStack(const PerfLayout& layout, const PerfSample& sample,
                         const AddressSpace& kernel, const AddressSpace& user, Unwinder& unwinder,
                         std::vector<CodeLocation>& stack);

}  // namespace fg
