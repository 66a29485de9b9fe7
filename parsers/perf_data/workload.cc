#include "parsers/perf_data/workload.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.h"

namespace fg::perf_data {
namespace {

// By perf-record(1). An optional value is always attached to its option.
bool TakesNextArgument(std::string_view option) {
  static constexpr auto kLong = std::to_array<std::string_view>({"affinity",
                                                                 "branch-filter",
                                                                 "call-graph",
                                                                 "cgroup",
                                                                 "clang-opt",
                                                                 "clang-path",
                                                                 "clockid",
                                                                 "control",
                                                                 "count",
                                                                 "cpu",
                                                                 "delay",
                                                                 "event",
                                                                 "filter",
                                                                 "freq",
                                                                 "max-size",
                                                                 "mmap-flush",
                                                                 "mmap-pages",
                                                                 "num-thread-synthesize",
                                                                 "off-cpu-thresh",
                                                                 "output",
                                                                 "pfm-events",
                                                                 "pid",
                                                                 "proc-map-timeout",
                                                                 "realtime",
                                                                 "setup-filter",
                                                                 "switch-max-files",
                                                                 "switch-output-event",
                                                                 "synth",
                                                                 "tid",
                                                                 "uid",
                                                                 "vmlinux"});
  if (ConsumePrefix(option, "--")) return std::ranges::count(kLong, option) != 0;
  // Letters may be joined, as in -gF 99; the first that can have a value takes the rest.
  return option.find_first_of("cCDeFGjkmoprtuISz") == option.size() - 1 &&
         !Contains("ISz", option.substr(option.size() - 1));
}

}  // namespace

std::span<const std::string> WorkloadOf(std::span<const std::string> perf_arguments) {
  auto next = static_cast<std::size_t>(std::ranges::find(perf_arguments, "record") -
                                       perf_arguments.begin()) +
              1;
  while (next < perf_arguments.size() && perf_arguments[next].starts_with('-')) {
    const std::string& option = perf_arguments[next++];
    if (option == "--") break;
    if (TakesNextArgument(option)) ++next;
  }
  return perf_arguments.subspan(std::min(next, perf_arguments.size()));
}

}  // namespace fg::perf_data
