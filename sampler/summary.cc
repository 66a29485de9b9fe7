#include "sampler/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/units.h"

namespace fg {
namespace {

/// With fewer, a share of the profile can easily be off by ten points.
constexpr std::int64_t kFewSamples = 100;
constexpr double kWantedSamples = 1000;
constexpr int kHighestSuggestedRate = 20'000;
constexpr double kLowSharePercent = 80;
constexpr double kManyCutPercent = 5;

std::string FormatTime(std::chrono::nanoseconds time) {
  return FormatValue(time.count(), {.unit = "nanoseconds"});
}

bool MeasuresCpuTime(const RecordResult& result, const RecordOptions& options) {
  return !options.wall && result.events.front().is_time;
}

/// Samples for each second of a thread's time.
double RateReached(const RecordResult& result) {
  const double time = result.events.front().is_time ? result.counts.first_event_weight
                                                    : result.cpu_time.total.count();
  return time > 0 ? result.counts.first_event_samples * 1e9 / time : 0;
}

/// The kernel's account and the samples are kept apart, so they may differ a little either way.
double SampledPercent(const RecordResult& result) {
  return std::min(100.0, Percent(result.counts.first_event_weight, result.cpu_time.total.count()));
}

std::string AdviseOnShortRun(const RecordResult& result, const RecordOptions& options) {
  if (options.paused && result.wall_time.count() == 0) {
    return "there are no samples, because recording was paused all the time; send the toggle "
           "signal, or call fg_record_start()";
  }
  const double cpu_seconds =
      (options.wall ? result.wall_time : result.cpu_time.total).count() / 1e9;
  const double needed = std::ceil(kWantedSamples / std::max(cpu_seconds, 1e-3) / 100) * 100;
  const int rate = static_cast<int>(std::min<double>(needed, kHighestSuggestedRate));

  std::string advice =
      fmt::format("the run was too short to mean anything, with {}; record for longer",
                  Plural(result.counts.samples, "sample"));
  if (result.backend == BackendKind::kTimer) {
    advice += fmt::format(
        ", or try --backend ptrace -F {}, since timers fire only at the kernel's tick", rate);
  } else if (rate > options.frequency) {
    advice += fmt::format(", or try -F {}", rate);
  }
  const bool mostly_waited = result.wall_time > std::chrono::milliseconds(100) &&
                             result.cpu_time.total * 4 < result.wall_time;
  if (!options.wall && mostly_waited) advice += ". It mostly waited, and --wall shows where";
  return advice;
}

std::string ExplainLowShare(const RecordResult& result) {
  const double missing = 100 - SampledPercent(result);
  const double in_kernel = Percent(result.cpu_time.system.count(), result.cpu_time.total.count());
  const std::string start = fmt::format("{:.0f}% of the CPU time is not in the profile", missing);
  if (!result.sees_system_time && in_kernel > missing / 2) {
    return start +
           ", mostly time in the kernel, which you may not sample; --backend timer "
           "charges it to the callers";
  }
  if (result.backend == BackendKind::kTimer) {
    return start +
           ": the agent misses very short programs, static ones, and those started "
           "without LD_PRELOAD; --backend ptrace follows those";
  }
  return start + ", as happens when threads or processes are very short; try a higher rate (-F)";
}

std::string_view CureForCutStacks(const RecordResult& result, const RecordOptions& options) {
  if (result.backend != BackendKind::kPerf) return "--stack-size 4096 copies more";
  if (!options.events.empty()) return "with -e, --stack-size goes up to 60";
  return options.pid != 0 ? "--backend ptrace --stack-size 4096 copies more"
                          : "--backend timer --stack-size 4096 copies more";
}

}  // namespace

std::string Summarize(const RecordResult& result, const RecordOptions& options) {
  const std::int64_t lost = result.counts.lost;
  const std::string line =
      fmt::format("{} back end, {} at {:.0f} Hz{}", BackendName(result.backend),
                  Plural(result.counts.samples, "sample"), RateReached(result),
                  lost > 0 ? fmt::format(" ({} lost)", FormatCount(lost)) : "");
  const std::string cpu_time = FormatTime(result.cpu_time.total);
  if (MeasuresCpuTime(result, options)) {
    return fmt::format("{}, {:.0f}% of {} of CPU time sampled", line, SampledPercent(result),
                       cpu_time);
  }
  if (!options.wall) return fmt::format("{}, over {} of CPU time", line, cpu_time);
  return fmt::format("{}, over {} of wall time and {} of CPU time", line,
                     FormatTime(result.wall_time), cpu_time);
}

std::vector<std::string> FindShortcomings(const RecordResult& result,
                                          const RecordOptions& options) {
  std::vector<std::string> found;
  const SampleCounts& counts = result.counts;
  const bool ran_long_enough = result.cpu_time.total > std::chrono::milliseconds(200);
  if (MeasuresCpuTime(result, options) && ran_long_enough &&
      SampledPercent(result) < kLowSharePercent) {
    found.push_back(ExplainLowShare(result));
  }
  if (counts.samples < kFewSamples) found.push_back(AdviseOnShortRun(result, options));
  if (Percent(counts.cut, counts.samples) >= kManyCutPercent) {
    found.push_back(fmt::format("{} of the stacks are deeper than the part that was copied; {}",
                                FormatPercent(counts.cut, counts.samples),
                                CureForCutStacks(result, options)));
  }
  return found;
}

}  // namespace fg
