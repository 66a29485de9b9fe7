#include "parsers/perf_data/recording.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <ctime>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "model/metrics.h"
#include "parsers/perf_data/event_name.h"
#include "parsers/perf_data/format.h"
#include "parsers/perf_data/workload.h"
#include "symbols/fields.h"
#include "symbols/find_object.h"
#include "symbols/runtimes/kernel_symbols.h"

namespace fg::perf_data {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);

std::string_view TakeString(FieldReader& fields) {
  return CString(fields.Take(fields.Read<std::uint32_t>()));
}

// A killed perf never wrote the machine's name, but the registers it asked for tell.
Arch GuessArch(std::uint64_t register_mask) {
  constexpr std::uint64_t kLinkRegister = std::uint64_t{1} << 30;
  if (register_mask == 0) return kHostArch;
  return (register_mask & kLinkRegister) != 0 ? Arch::kAarch64 : Arch::kX86_64;
}

std::size_t WordsOf(std::uint64_t sample_type, std::uint64_t among) {
  return static_cast<std::size_t>(std::popcount(sample_type & among));
}

// perf sees to it that all of a recording's events keep their id in the same place.
std::uint64_t RecordId(const PerfLayout& layout, PerfRecord record) {
  const std::uint64_t type = layout.sample_type;
  if ((type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) == 0) return 0;
  const bool outermost = (type & PERF_SAMPLE_IDENTIFIER) != 0;
  FieldReader fields(record);
  if (fields.Read<perf_event_header>().type == PERF_RECORD_SAMPLE) {
    constexpr auto kBefore = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    fields.Take(outermost ? 0 : WordsOf(type, kBefore), kWord);
    return fields.Word();
  }
  const std::size_t after = outermost ? 0 : WordsOf(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
  if (!layout.sample_id_all || fields.rest().size() < (after + 1) * kWord) return 0;
  return FieldReader(record.last((after + 1) * kWord)).Word();
}

std::string_view TraceName(std::uint32_t type) {
  constexpr std::array<std::string_view, 5> kNames = {
      "a hardware trace", "an Intel Processor Trace (intel_pt)",
      "an Intel Branch Trace (intel_bts)", "an Arm CoreSight trace (cs_etm)",
      "an Arm Statistical Profiling trace (arm_spe)"};
  return kNames[type < kNames.size() ? type : 0];
}

std::vector<std::string> ReadWorkload(FieldReader fields) {
  std::vector<std::string> arguments;
  for (auto count = fields.Read<std::uint32_t>(); count > 0 && fields.ok(); --count) {
    arguments.emplace_back(TakeString(fields));
  }
  const std::span<const std::string> workload = WorkloadOf(arguments);
  return {workload.begin(), workload.end()};
}

bool IsSoftware(const perf_event_attr& attr, std::uint64_t config) {
  return attr.type == PERF_TYPE_SOFTWARE && attr.config == config;
}

}  // namespace

bool Event::HasWaitsInPayload() const {
  return IsSoftware(attr, PERF_COUNT_SW_BPF_OUTPUT) && (attr.sample_type & PERF_SAMPLE_RAW) != 0 &&
         WithoutModifiers(name) == "offcpu-time";
}

Metric Event::ToMetric() const {
  constexpr std::uint64_t kSecond = 1'000'000'000;
  const bool has_period =
      (attr.sample_type & PERF_SAMPLE_PERIOD) != 0 || attr.freq == 0 || HasWaitsInPayload();
  Metric metric = PerfEventMetric(name, has_period);
  // The user may have given the event any name. On a hybrid CPU, the upper half names the core.
  const bool clock =
      IsSoftware(attr, PERF_COUNT_SW_CPU_CLOCK) || IsSoftware(attr, PERF_COUNT_SW_TASK_CLOCK);
  const auto counter = static_cast<std::uint32_t>(attr.config);
  const bool cycles = attr.type == PERF_TYPE_HARDWARE && (counter == PERF_COUNT_HW_CPU_CYCLES ||
                                                          counter == PERF_COUNT_HW_REF_CPU_CYCLES);
  if (clock || cycles) metric.kind = MetricKind::kCpu;
  // Given a frequency, the kernel keeps changing the period of any event but a clock.
  std::uint64_t period = IsSoftware(attr, PERF_COUNT_SW_BPF_OUTPUT) ? 0 : attr.sample_period;
  if (attr.freq != 0) period = clock && has_period && period != 0 ? kSecond / period : 0;
  if (std::in_range<std::int64_t>(period)) metric.period = static_cast<std::int64_t>(period);
  return metric;
}

void Recording::AddEvent(Bytes attr, Bytes ids) {
  if (events_.size() == kMaxMetrics) {
    throw Error(fmt::format("{}: it has more than {} events", input_name_, kMaxMetrics));
  }
  Event& event = events_.emplace_back();
  // The structure has grown over the years; what an older perf leaves out is zero.
  if (!attr.empty())
    std::memcpy(&event.attr, attr.data(), std::min(attr.size(), sizeof event.attr));
  event.name = DefaultEventName(event.attr);
  event.layout = {
      .arch = arch_.value_or(GuessArch(event.attr.sample_regs_user)),
      .sample_type = event.attr.sample_type,
      .read_format = event.attr.read_format,
      .branch_sample_type = event.attr.branch_sample_type,
      .sample_regs_user = event.attr.sample_regs_user,
      .sample_id_all = event.attr.sample_id_all != 0,
      .has_monotonic_clock = event.attr.use_clockid != 0 && event.attr.clockid == CLOCK_MONOTONIC};
  for (FieldReader words(ids); words.rest().size() >= kWord;) {
    event_by_id_[words.Word()] = static_cast<std::uint32_t>(events_.size() - 1);
  }
}

void Recording::AddFeature(std::uint64_t feature, Bytes contents) {
  FieldReader fields(contents);
  if (feature == kBuildIdFeature) {
    while (fields.rest().size() >= sizeof(perf_event_header)) {
      const auto header = FieldReader(fields.rest()).Read<perf_event_header>();
      AddBuildId(fields.Take(std::max<std::size_t>(header.size, sizeof header)));
    }
  } else if (feature == kHostFeature) {
    host_ = TakeString(fields);
  } else if (feature == kCommandLineFeature) {
    workload_ = ReadWorkload(fields);
  } else if (feature == kClockFeature) {
    fields.Word();  // A version, and which clock it is.
    const std::uint64_t date = fields.Word();
    const std::uint64_t time = fields.Word();
    if (fields.ok()) date_of_time_zero_ = date - time;
  } else if (feature == kOsReleaseFeature) {
    os_release_ = TakeString(fields);
  } else if (feature == kArchFeature) {
    SetArch(TakeString(fields));
  } else if (feature == kEventDescFeature) {
    NameEvents(contents);
  } else if (feature == kFilesFeature || feature == kProtobufFilesFeature) {
    has_damaged_symbols_ |= !symbols_.Add(contents, feature == kProtobufFilesFeature);
  } else if (feature == kMetaInfoFeature) {
    AddMetaInfo(contents);
  } else if (feature == kDirFormatFeature && fields.Word() != 0) {
    Refuse("part of a directory written by perf record --threads");
  }
}

void Recording::AddToolRecord(PerfRecord record) {
  FieldReader fields(record);
  switch (fields.Read<perf_event_header>().type) {
    case kAttrRecord: {
      FieldReader peek(fields.rest());
      peek.Read<std::uint32_t>();
      const Bytes attr = fields.Take(peek.Read<std::uint32_t>());
      if (fields.ok()) AddEvent(attr, fields.rest());
      break;
    }
    case kBuildIdRecord:
      AddBuildId(record);
      break;
    case kEventUpdateRecord: {
      constexpr std::uint64_t kNameUpdate = 2;
      const std::uint64_t kind = fields.Word();
      const std::optional<std::uint32_t> event = EventWithId(fields.Word());
      if (kind == kNameUpdate && event) events_[*event].name = CString(fields.rest());
      break;
    }
    case kFeatureRecord: {
      const std::uint64_t feature = fields.Word();
      AddFeature(feature, fields.rest());
      break;
    }
    case kSimpleperfEventIdRecord:  // For the threads and CPUs that came after the start.
      for (fields.Word(); fields.rest().size() >= 2 * kWord;) {
        const std::uint64_t event = fields.Word();
        const std::uint64_t id = fields.Word();
        if (event < events_.size()) event_by_id_[id] = static_cast<std::uint32_t>(event);
      }
      break;
    case kAuxtraceInfoRecord:
      Refuse(TraceName(fields.Read<std::uint32_t>()), " --itrace=i100usg");
    case kAuxtraceRecord:
      Refuse(TraceName(0), " --itrace=i100usg");
    case kStatRecord:
      throw Error(fmt::format(
          "{}: it holds the counts of perf stat record, and no samples; use perf record",
          input_name_));
    default:
      break;
  }
}

void Recording::AddBuildId(PerfRecord record) {
  constexpr std::uint16_t kHasSize = 1U << 15;
  constexpr std::size_t kLongest = 20;
  FieldReader fields(record);
  const std::uint16_t misc = fields.Read<perf_event_header>().misc;
  fields.Read<std::int32_t>();
  Bytes id = fields.Take(kLongest);
  const auto size = fields.Read<std::uint8_t>();
  fields.Take(3);
  const unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
  if (!fields.ok() || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
      mode == PERF_RECORD_MISC_GUEST_USER) {
    return;
  }
  if ((misc & kHasSize) != 0) id = id.first(std::min<std::size_t>(size, kLongest));
  const std::string hex = HexString(id);
  const auto [entry, added] = build_ids_.try_emplace(std::string(CString(fields.rest())), hex);
  if (entry->second != hex) entry->second.clear();
}

void Recording::NameEvents(Bytes descriptions) {
  FieldReader fields(descriptions);
  const auto count = fields.Read<std::uint32_t>();
  const auto attr_size = fields.Read<std::uint32_t>();
  for (std::uint32_t i = 0; i < count && fields.ok(); ++i) {
    fields.Take(attr_size);
    const auto id_count = fields.Read<std::uint32_t>();
    const std::string_view name = TakeString(fields);
    const std::uint64_t id = FieldReader(fields.Take(id_count, kWord)).Word();
    const std::uint32_t event = EventWithId(id).value_or(i);
    if (event < events_.size() && !name.empty()) events_[event].name = name;
  }
}

// simpleperf names its events only here, in lines of "name,type,config".
void Recording::AddMetaInfo(Bytes pairs) {
  workload_.clear();  // Its options are not perf's.
  std::string_view rest(reinterpret_cast<const char*>(pairs.data()), pairs.size());
  while (!rest.empty()) {
    const std::string_view key = TakeUntil(rest, '\0');
    std::string_view value = TakeUntil(rest, '\0');
    if (key == "app_package_name" && !value.empty()) workload_ = {std::string(value)};
    if (key == "trace_offcpu") traces_off_cpu_ = value == "true";
    while (key == "event_type_info" && !value.empty()) {
      const std::vector<std::string_view> parts = Split(TakeLine(value), ',');
      for (Event& event : events_) {
        if (parts.size() == 3 && parts[1] == std::to_string(event.attr.type) &&
            parts[2] == std::to_string(event.attr.config)) {
          const std::string plain = DefaultEventName(event.attr);
          event.name =
              std::string(parts[0]) + plain.substr(std::min(plain.find(':'), plain.size()));
        }
      }
    }
  }
}

void Recording::SetArch(std::string_view machine) {
  arch_ = Arch::kOther;
  if (machine == "x86_64") arch_ = Arch::kX86_64;
  if (machine == "aarch64" || machine == "arm64") arch_ = Arch::kAarch64;
  for (Event& event : events_) event.layout.arch = *arch_;
}

std::optional<std::uint32_t> Recording::EventWithId(std::uint64_t id) const {
  const auto found = event_by_id_.find(id);
  if (found == event_by_id_.end()) return std::nullopt;
  return found->second;
}

std::optional<std::uint32_t> Recording::EventOf(PerfRecord record) const {
  if (events_.size() == 1) return 0;
  // The records that perf makes up have no id.
  const std::uint64_t id = RecordId(events_.front().layout, record);
  return id == 0 ? 0 : EventWithId(id);
}

std::int64_t Recording::DateOf(std::uint64_t time) const {
  if (!date_of_time_zero_) return 0;
  return std::max<std::int64_t>(static_cast<std::int64_t>(*date_of_time_zero_ + time), 0);
}

std::string Recording::BuildId(const std::string& path) const {
  const auto found = build_ids_.find(path);
  return found == build_ids_.end() ? std::string() : found->second;
}

bool Recording::MayBeRunningKernel(const std::string& build_id) const {
  if (const std::string running = RunningKernelBuildId(); !build_id.empty() && !running.empty()) {
    return SameBuildId(build_id, running);
  }
  utsname system{};
  uname(&system);
  return (os_release_.empty() || os_release_ == system.release) &&
         (events_.empty() || events_.front().layout.arch == kHostArch);
}

void Recording::Refuse(std::string_view what, std::string_view script_flags) const {
  const bool named = !input_name_.starts_with('<');
  std::string_view file = named ? std::string_view(input_name_) : "perf.data";
  ConsumeSuffix(file, "/data");
  throw Error(
      fmt::format("{}: this is {}, which only perf can decode; run: perf script -i {}{} | "
                  "fg-convert -o out.svg",
                  input_name_, what, file, script_flags));
}

}  // namespace fg::perf_data
