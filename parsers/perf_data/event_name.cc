#include "parsers/perf_data/event_name.h"

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace fg::perf_data {
namespace {

// In the order of enum perf_hw_id and enum perf_sw_ids.
constexpr std::array<std::string_view, 10> kHardwareEvents = {"cycles",
                                                              "instructions",
                                                              "cache-references",
                                                              "cache-misses",
                                                              "branches",
                                                              "branch-misses",
                                                              "bus-cycles",
                                                              "stalled-cycles-frontend",
                                                              "stalled-cycles-backend",
                                                              "ref-cycles"};
constexpr std::array<std::string_view, 10> kSoftwareEvents = {
    "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};

std::string BaseName(std::uint32_t type, std::uint64_t config) {
  if (type == PERF_TYPE_HARDWARE && config < kHardwareEvents.size()) {
    return std::string(kHardwareEvents[config]);
  }
  if (type == PERF_TYPE_SOFTWARE && config < kSoftwareEvents.size()) {
    return std::string(kSoftwareEvents[config]);
  }
  if (type == PERF_TYPE_TRACEPOINT) return fmt::format("tracepoint-{}", config);
  if (type == PERF_TYPE_RAW) return fmt::format("r{:x}", config);
  return fmt::format("event-{}-{:#x}", type, config);
}

}  // namespace

std::string DefaultEventName(const perf_event_attr& attr) {
  std::string modifiers;
  if (attr.exclude_kernel != attr.exclude_user) modifiers = attr.exclude_kernel != 0 ? "u" : "k";
  modifiers.append(attr.precise_ip, 'p');
  const std::string name = BaseName(attr.type, attr.config);
  return modifiers.empty() ? name : fmt::format("{}:{}", name, modifiers);
}

}  // namespace fg::perf_data
