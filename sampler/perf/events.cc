#include "sampler/perf/events.h"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <ctime>
#include <vector>

#include "base/errors.h"
#include "base/text.h"

namespace fg {
namespace {

struct NamedEvent {
  std::string_view name;
  std::uint32_t type;
  std::uint64_t config;
};

constexpr std::uint64_t ReadMisses(std::uint64_t cache) {
  return cache | (PERF_COUNT_HW_CACHE_OP_READ << 8U) | (PERF_COUNT_HW_CACHE_RESULT_MISS << 16U);
}

constexpr auto kEvents = std::to_array<NamedEvent>({
    {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"L1-dcache-load-misses", PERF_TYPE_HW_CACHE, ReadMisses(PERF_COUNT_HW_CACHE_L1D)},
    {"L1-icache-load-misses", PERF_TYPE_HW_CACHE, ReadMisses(PERF_COUNT_HW_CACHE_L1I)},
    {"LLC-load-misses", PERF_TYPE_HW_CACHE, ReadMisses(PERF_COUNT_HW_CACHE_LL)},
    {"dTLB-load-misses", PERF_TYPE_HW_CACHE, ReadMisses(PERF_COUNT_HW_CACHE_DTLB)},
    {"iTLB-load-misses", PERF_TYPE_HW_CACHE, ReadMisses(PERF_COUNT_HW_CACHE_ITLB)},
});

[[noreturn]] void ThrowUnknownEvent(std::string_view name) {
  std::vector<std::string> names;
  names.reserve(kEvents.size());
  for (const NamedEvent& event : kEvents) names.emplace_back(event.name);
  throw UsageError(fmt::format(
      "unknown event {}; the events are {}, and rNNN for a raw one, each with :u or :k if wanted",
      Excerpt(name), Join(names, ", ")));
}

}  // namespace

bool PerfEventSpec::is_clock() const {
  return type == PERF_TYPE_SOFTWARE &&
         (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK);
}

PerfEventSpec ParsePerfEvent(std::string_view name) {
  PerfEventSpec spec{.name = std::string(name)};
  spec.user_only = ConsumeSuffix(name, ":u");
  spec.kernel_only = !spec.user_only && ConsumeSuffix(name, ":k");
  for (const NamedEvent& event : kEvents) {
    if (event.name != name) continue;
    spec.type = event.type;
    spec.config = event.config;
    return spec;
  }
  const auto raw = ConsumePrefix(name, "r") ? ParseHex(name) : std::nullopt;
  if (!raw) ThrowUnknownEvent(spec.name);
  spec.type = PERF_TYPE_RAW;
  spec.config = *raw;
  return spec;
}

perf_event_attr DummyEventAttributes() {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_DUMMY;
  attributes.exclude_kernel = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

Descriptor OpenPerfEvent(const perf_event_attr& attributes, int tid, int cpu) {
  perf_event_attr copy = attributes;  // The kernel may write to it.
  return Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &copy, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

int TryPerfEvent(const PerfEventSpec& event, bool with_kernel) {
  perf_event_attr attributes = DummyEventAttributes();
  attributes.type = event.type;
  attributes.config = event.config;
  attributes.disabled = 1;
  attributes.sample_period = 1'000'000;
  attributes.exclude_kernel = with_kernel ? 0 : 1;
  return OpenPerfEvent(attributes, 0, -1).valid() ? 0 : errno;
}

}  // namespace fg
