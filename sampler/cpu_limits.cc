#include "sampler/cpu_limits.h"

#include <sched.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "sampler/procfs.h"

namespace fg {
namespace {

/// From the files of either version of control groups.
std::optional<double> ReadQuotaIn(const std::string& folder) {
  std::string text = ReadProcFile(folder + "/cpu.max");
  if (text.empty()) text = ReadProcFile(folder + "/cpu.cfs_quota_us");
  if (text.empty()) return std::nullopt;
  if (SplitWords(text).size() == 1) text += " " + ReadProcFile(folder + "/cpu.cfs_period_us");
  std::string_view words = text;
  const std::int64_t quota = ParseInteger(TakeWord(words)).value_or(0);
  const std::int64_t period = ParseInteger(TakeWord(words)).value_or(0);
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<double>(quota) / static_cast<double>(period);
}

}  // namespace

std::optional<CpuQuota> CpuQuota::Of(int pid) {
  std::optional<CpuQuota> tightest;
  const std::string groups = ReadProcFile(pid, "cgroup");
  for (std::string_view rest = groups; !rest.empty();) {
    std::string_view path = TakeLine(rest);  // ID:CONTROLLERS:PATH
    TakeUntil(path, ':');
    const std::string_view controllers = TakeUntil(path, ':');
    const bool is_unified = controllers.empty();
    if (!is_unified && std::ranges::count(Split(controllers, ','), "cpu") == 0) continue;
    // In a container, the group may be mounted as the root, whatever its path says.
    for (ConsumeSuffix(path, "/");; path = path.substr(0, path.rfind('/'))) {
      const std::string folder =
          (is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu") + std::string(path);
      const std::optional<double> cpus = ReadQuotaIn(folder);
      if (cpus && (!tightest || *cpus < tightest->cpus)) tightest = CpuQuota{*cpus, folder};
      if (!Contains(path, "/")) break;
    }
  }
  return tightest;
}

CpuQuota::Throttling CpuQuota::ReadThrottling() const {
  Throttling found;
  const std::string text = ReadProcFile(folder + "/cpu.stat");
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = TakeLine(rest);
    const std::string_view key = TakeWord(line);
    const std::int64_t value = ParseInteger(TakeWord(line)).value_or(0);
    if (key == "nr_periods") found.periods = value;
    if (key == "nr_throttled") found.throttled_periods = value;
  }
  return found;
}

std::int64_t CountUsableCpus(int pid) {
  cpu_set_t allowed;
  if (sched_getaffinity(pid, sizeof allowed, &allowed) != 0) return 0;
  const std::int64_t cpus = CPU_COUNT(&allowed);
  const std::optional<CpuQuota> quota = CpuQuota::Of(pid);
  return quota ? std::min<std::int64_t>(cpus, std::llround(std::ceil(quota->cpus))) : cpus;
}

}  // namespace fg
