#include "sampler/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/units.h"

namespace fg {
namespace {

/// With fewer, a share of the profile can easily be off by ten points.
constexpr std::int64_t kEnoughSamples = 100;
constexpr double kWantedSamples = 1000;
constexpr int kHighestSuggestedRate = 20'000;
constexpr double kLowSharePercent = 85;
constexpr double kManyShortPercent = 20;
constexpr double kManyCutPercent = 5;

std::string FormatTime(std::chrono::nanoseconds time) {
  return FormatValue(time.count(), {.unit = "nanoseconds"});
}

bool MeasuresCpuTime(const RecordResult& result, const RecordOptions& options) {
  return !options.watches_waits() && result.events.front().is_time;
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
  const double cpu_seconds = result.cpu_time.total.count() / 1e9;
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
  if (!options.watches_waits() && mostly_waited)
    advice += ". It was mostly off the CPU, and --waits shows where";
  return advice;
}

std::string_view OtherBackend(const RecordOptions& options) {
  return options.pid != 0 ? "--backend ptrace" : "--backend timer";
}

std::string ExplainLowShare(const RecordResult& result, const RecordOptions& options) {
  const double missing = 100 - SampledPercent(result);
  const double in_kernel = Percent(result.cpu_time.system.count(), result.cpu_time.total.count());
  const std::string start = fmt::format("{:.0f}% of the CPU time is not in the profile", missing);
  if (!result.sees_system_time && in_kernel > missing / 2) {
    return fmt::format(
        "{}, mostly time in the kernel, which you may not sample; {} charges it to the callers",
        start, OtherBackend(options));
  }
  if (result.counts.lost * 20 > result.counts.samples) {
    return start + ", because samples were lost";
  }
  if (result.backend == BackendKind::kTimer) {
    return start +
           ": the agent misses very short programs, static ones, and those started "
           "without LD_PRELOAD, and handlers on a signal stack; --backend ptrace follows those";
  }
  if (result.backend == BackendKind::kPtrace) {
    return start +
           ": ptrace cannot keep up with very many or very short threads; --backend perf and "
           "--backend timer do better";
  }
  return fmt::format("{}, as happens when threads or processes are very short; try {}", start,
                     options.fixed_frequency ? "leaving out -F" : OtherBackend(options));
}

/// Whether page faults, at up to a few microseconds each, may be most of a large time in the
/// kernel, of which the profile has no frames.
bool HidesManyPageFaults(const RecordResult& result) {
  const CpuTime& used = result.cpu_time;
  const bool has_kernel_frames = result.backend == BackendKind::kPerf && result.sees_system_time;
  return !has_kernel_frames && used.faults >= 10'000 && 3 * used.system >= used.total &&
         used.faults * std::chrono::microseconds(6) >= used.system;
}

std::string ExplainLoss(const RecordResult& result) {
  return fmt::format(
      "the recorder fell behind and lost {}, as happens when far more threads are runnable than "
      "there are CPUs; a lower rate (-F){} avoids that",
      Plural(result.counts.lost, "sample"),
      result.backend == BackendKind::kPerf ? " or a smaller --stack-size" : "");
}

std::string ExplainBeat(const RecordResult& result) {
  const bool is_timer = result.backend == BackendKind::kTimer;
  return fmt::format(
      "the program has a beat that keeps step with {}, so shares may be off by many points; {} "
      "samples at random moments",
      is_timer ? "the kernel's tick, the only moment when timers fire"
               : "this run's evenly spaced samples",
      is_timer ? "--backend perf or ptrace" : "--backend ptrace");
}

std::string ExplainShortThreads(double percent) {
  return fmt::format(
      "{:.0f}% of the time is in threads or processes with few samples or none. Their CPU time is "
      "measured, and its split among functions is estimated from those of like name and length",
      percent);
}

std::string_view CureForCutStacks(const RecordResult& result, const RecordOptions& options) {
  if (result.backend != BackendKind::kPerf) return "--stack-size 4096 copies more";
  if (!options.events.empty()) return "with -e, --stack-size goes up to 60";
  return options.pid != 0 ? "--backend ptrace --stack-size 4096 copies more"
                          : "--backend timer --stack-size 4096 copies more";
}

std::string ExplainCutStacks(const RecordResult& result, const RecordOptions& options) {
  const SampleCounts& counts = result.counts;
  if (counts.cut >= counts.stuck) {
    return fmt::format("{} of the stacks are deeper than the part that was copied; {}",
                       FormatPercent(counts.cut, counts.samples),
                       CureForCutStacks(result, options));
  }
  return fmt::format(
      "{} of the stacks end before their thread's entry, at the start of a coroutine or in code "
      "with no unwind tables; for the latter, build with -fasynchronous-unwind-tables",
      FormatPercent(counts.stuck, counts.samples));
}

std::string SummarizeWaits(const RecordResult& result) {
  const WaitTotals& totals = result.counts.waits;
  const auto time = [](std::int64_t length) {
    return FormatTime(std::chrono::nanoseconds(length));
  };
  return fmt::format("{} back end, {} over {}; threads ran {}, were runnable {} and blocked {}{}",
                     BackendName(result.backend), Plural(result.counts.samples, "sample"),
                     FormatTime(result.wall_time), time(totals.running), time(totals.runnable),
                     time(totals.blocked),
                     totals.idle > 0 ? ", and idle " + time(totals.idle) : "");
}

}  // namespace

std::string Summarize(const RecordResult& result, const RecordOptions& options) {
  if (options.watches_waits()) return SummarizeWaits(result);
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
  return fmt::format("{}, over {} of CPU time", line, cpu_time);
}

std::vector<Diagnostic> FindShortcomings(const RecordResult& result, const RecordOptions& options) {
  using enum DiagnosticCode;
  const SampleCounts& counts = result.counts;
  std::vector<Diagnostic> found = counts.waits.findings;
  if (counts.lost > 0) found.push_back({kLostSamples, ExplainLoss(result), counts.lost});
  const bool ran_long_enough = result.cpu_time.total > std::chrono::milliseconds(200);
  if (MeasuresCpuTime(result, options) && ran_long_enough &&
      SampledPercent(result) < kLowSharePercent) {
    found.push_back({kUnsampledTime, ExplainLowShare(result, options)});
  }
  const double in_short_threads = Percent(counts.pooled_weight, counts.first_event_weight);
  // Waits are timed exactly, so only running time needs many samples.
  const bool mostly_waited = counts.waits.running * 4 < counts.waits.busy() + counts.waits.idle;
  if (counts.samples < kEnoughSamples && !mostly_waited) {
    found.push_back({kFewSamples, AdviseOnShortRun(result, options)});
  } else if (in_short_threads >= kManyShortPercent && !mostly_waited) {
    found.push_back({kBiasedSampling, ExplainShortThreads(in_short_threads)});
  } else if (result.borrowed_percent >= kManyShortPercent && !mostly_waited) {
    found.push_back(
        {kBiasedSampling,
         fmt::format("{:.0f}% of the time is in threads or processes too short for timers, which "
                     "fire only at the kernel's tick, so "
                     "shares may be off by several points; --backend perf measures each thread",
                     result.borrowed_percent)});
  }
  if (MeasuresCpuTime(result, options) && in_short_threads < kManyShortPercent &&
      HidesManyPageFaults(result)) {
    found.push_back(
        {kPageFaults,
         fmt::format("{} of the CPU time is in the kernel, which had {} to serve; "
                     "fg-record -e page-faults shows where they happen",
                     FormatPercent(result.cpu_time.system.count(), result.cpu_time.total.count()),
                     Plural(result.cpu_time.faults, "page fault")),
         result.cpu_time.faults});
  }
  if (result.found_beat) found.push_back({kBiasedSampling, ExplainBeat(result)});
  // What generated code needs depends on its runtime, which AdviseOn knows.
  const std::int64_t most = std::max({counts.cut, counts.stuck, counts.astray});
  if (Percent(most, counts.samples) >= kManyCutPercent && most != counts.astray) {
    found.push_back({kCutStacks, ExplainCutStacks(result, options), most});
  }
  return found;
}

}  // namespace fg
