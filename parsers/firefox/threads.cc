#include "parsers/firefox/threads.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "base/text.h"
#include "model/units.h"
#include "parsers/common/numbers.h"

namespace fg::firefox {
namespace {

constexpr int kMostWeightDecimals = 6;
constexpr std::int64_t kIntervalEnd = 3;  // A marker's phase.

/// samply adds ".1" to an id that is used again.
std::optional<std::int64_t> ParseId(std::string_view text) {
  return ParseInteger(TakeUntil(text, '.'));
}

/// Empty if the table has no times.
Numbers TimesOf(const CellTable& table) {
  const Numbers deltas = table.Column("timeDeltas", kTimeDecimals);
  if (deltas.empty()) return table.Column("time", kTimeDecimals);
  std::vector<std::int64_t> times;
  times.reserve(deltas.size());
  std::int64_t time = 0;
  for (std::int64_t row = 0; row < deltas.size(); ++row) {
    if (Numbers::IsNumber(deltas[row])) Accumulate(time, deltas[row]);
    times.push_back(Numbers::IsNumber(deltas[row]) ? time : Numbers::kBad);
  }
  return Numbers(std::move(times));
}

/// Before version 29, weights were called durations.
std::string_view WeightColumn(const CellTable& table) {
  return std::ranges::count(table.ColumnNames(), "duration") > 0 ? "duration" : "weight";
}

struct Allocation {
  std::int64_t stack = Numbers::kNull;
  std::int64_t size = 0;  ///< Negative for a block that is freed.
  std::int64_t time = 0;
  std::int64_t address = Numbers::kNull;
};

class ThreadCosts {
 public:
  ThreadCosts(const ThreadPart& part, StackRows& stacks, const ThreadContext& context,
              ProfileBuilder& out)
      : part_(part),
        stacks_(stacks),
        context_(context),
        out_(out),
        thread_{.name = std::string(part.field("name")),
                .pid = ParseId(part.field("pid")),
                .tid = ParseId(part.field("tid"))} {}

  std::int64_t Add() {
    AddProcess();
    const CellTable& samples = part_.table("samples");
    const Numbers stacks = samples.Column("stack");
    if (part_.own && part_.own->Fits(stacks.size())) {
      AddOwnSamples(samples, stacks);
      return stackless_;
    }
    if (!stacks.empty()) AddSamples(samples, stacks);
    AddAllocations("native", AllocationsOf("nativeAllocations", Payload::Type::kNativeAllocation));
    AddAllocations("js", AllocationsOf("jsAllocations", Payload::Type::kJsAllocation));
    if (context_.timeline) AddMarks(ThreadIn(-1), context_.time_shift);
    return stackless_;
  }

 private:
  void AddProcess() {
    const std::string_view name = part_.field("processName");
    if (!thread_.pid || name.empty()) return;
    const Process process{*thread_.pid, std::string(name)};
    std::vector<Process>& processes = out_.activity().processes;
    if (processes.empty() || processes.back() != process) processes.push_back(process);
  }

  ThreadId ThreadIn(std::int32_t category) {
    const auto [entry, added] = thread_in_.try_emplace(category);
    if (added) {
      Thread thread = thread_;
      if (category >= 0) thread.labels = {{"category", context_.categories[category]}};
      entry->second = out_.AddThread(thread);
    }
    return entry->second;
  }

  /// Reports a record that is not sound. `stack` is the one of `row`.
  bool IsSound(const CellTable& table, std::int64_t row, StackId stack, std::int64_t weight,
               std::int64_t time) {
    if (row == Numbers::kNull) {
      if (weight != 0) ++stackless_;
      return false;
    }
    const char* const fault = stack == kRootStack          ? "a stack that the tables do not define"
                              : !Numbers::IsNumber(weight) ? "no number for its weight"
                              : !Numbers::IsNumber(time)   ? "no number for its time"
                                                           : nullptr;
    if (fault == nullptr) return true;
    out_.Skip({context_.input_name, table.position,
               fmt::format("a sample of the thread {} has {}", Excerpt(thread_.name), fault)});
    return false;
  }

  void AddCost(const Sample& sample, std::int64_t time) {
    out_.AddSample(sample);
    if (!context_.timeline) return;
    out_.AddMoment({sample, context_.has_clock ? CheckedAdd(time, context_.time_shift) : 0});
  }

  /// The metric of the weights, and the decimals that turn them into stored values.
  std::pair<MetricId, int> WeightMetric(const CellTable& samples) {
    const auto type = samples.fields.find("weightType");
    const std::string unit = type == samples.fields.end() ? "samples" : type->second;
    if (unit == "tracing-ms") {
      return {out_.AddMetric({.name = "time", .unit = "nanoseconds"}), kTimeDecimals};
    }
    const int decimals = samples.Decimals(WeightColumn(samples), kMostWeightDecimals);
    const MetricId id = out_.AddMetric({.name = unit,
                                        .unit = unit,
                                        .decimals = decimals,
                                        .sampled = unit == "samples" && decimals == 0});
    return {id, out_.profile().metrics[id].decimals};
  }

  void AddSamples(const CellTable& samples, const Numbers& stacks) {
    const auto [metric, decimals] = WeightMetric(samples);
    const bool counts = out_.profile().metrics[metric].sampled;
    const Numbers weights = samples.Column(WeightColumn(samples), decimals);
    const Numbers times = TimesOf(samples);
    const Numbers cpu =
        samples.Column("threadCPUDelta", DecimalsToNanoseconds(context_.cpu_unit).value_or(0));
    const std::int64_t one = ScaleByPowerOfTen(1, decimals);
    for (std::int64_t i = 0; i < stacks.size(); ++i) {
      const StackRows::Stack stack = stacks_.Sampled(stacks[i]);
      const std::int64_t weight = weights.empty() ? one : weights[i];
      const std::int64_t time = times.empty() ? 0 : times[i];
      if (!IsSound(samples, stacks[i], stack.id, weight, time)) continue;
      const ThreadId thread = ThreadIn(stack.category);
      const std::int64_t count = counts ? std::max<std::int64_t>(weight, 0) : 0;
      AddCost({stack.id, thread, metric, false, weight, count}, time);
      if (cpu[i] > 0 && !context_.cpu_unit.empty()) {
        AddCost({stack.id, thread, CpuMetric(), false, cpu[i], 1}, time);
      }
    }
  }

  MetricId CpuMetric() {
    if (!has_cpu_metric_) {
      const bool is_time = DecimalsToNanoseconds(context_.cpu_unit).has_value();
      cpu_metric_ = out_.AddMetric({.name = "cpu",
                                    .unit = is_time ? "nanoseconds" : "cycles",
                                    .sampled = true,
                                    .kind = MetricKind::kCpu});
      has_cpu_metric_ = true;
    }
    return cpu_metric_;
  }

  void AddOwnSamples(const CellTable& samples, const Numbers& stacks) {
    const Metric& metric = part_.own->metric;
    const int to_unit =
        NanosecondsPer(metric.unit) ? kTimeDecimals - *DecimalsToNanoseconds(metric.unit) : 0;
    const Numbers weights = samples.Column("weight", metric.decimals + to_unit);
    const Numbers times = TimesOf(samples);
    OwnSamples own(*part_.own, {.timeline = context_.timeline}, out_);
    for (std::int64_t i = 0; i < stacks.size(); ++i) {
      const StackId stack = stacks_.Sampled(stacks[i]).id;
      if (IsSound(samples, stacks[i], stack, weights[i], times[i])) {
        own.Add(i, stack, weights[i], times[i]);
      }
    }
    if (context_.timeline) AddMarks(own.last_thread(), part_.own->origin);
  }

  /// Before version 20 of Gecko's format, and 30 of the other, a marker has one time.
  Numbers MarkerTimes() const {
    const CellTable& markers = part_.table("markers");
    Numbers times = markers.Column("startTime", kTimeDecimals);
    if (times.empty()) times = markers.Column("time", kTimeDecimals);
    return times;
  }

  /// The processed format has a table of them, and Gecko has markers.
  std::vector<Allocation> AllocationsOf(std::string_view table_name, Payload::Type type) const {
    const CellTable& table = part_.table(table_name);
    const Numbers stacks = table.Column("stack");
    const Numbers sizes = table.Column(WeightColumn(table));
    const Numbers addresses = table.Column("memoryAddress");
    Numbers times = TimesOf(table);
    std::vector<Allocation> all;
    all.reserve(stacks.size());
    for (std::int64_t i = 0; i < stacks.size(); ++i) {
      all.push_back({stacks[i], sizes[i], times[i], addresses[i]});
    }
    if (!all.empty() || std::ranges::count(part_.payloads, type, &Payload::type) == 0) return all;
    times = MarkerTimes();
    for (const Payload& payload : part_.payloads) {
      if (payload.type != type) continue;
      all.push_back({payload.stack, payload.size, times[payload.marker], payload.address});
    }
    std::ranges::stable_sort(all, {}, &Allocation::time);
    return all;
  }

  void AddAllocations(std::string_view kind, const std::vector<Allocation>& all) {
    const auto add = [&](std::string_view name, const Allocation& block, std::int64_t size) {
      const StackRows::Stack stack = stacks_.Calling(block.stack);
      const MetricId metric = out_.AddMetric(
          {.name = fmt::format("{}-{}", kind, name), .unit = "bytes", .sampled = true});
      AddCost({stack.id, ThreadIn(stack.category), metric, false, size, 1}, block.time);
    };
    absl::flat_hash_map<std::int64_t, std::size_t> live;  // By address.
    std::vector<bool> retained(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Allocation& block = all[i];
      const bool sound = IsSound(part_.table("markers"), block.stack,
                                 stacks_.Calling(block.stack).id, block.size, block.time);
      const bool is_free = block.size < 0;
      if (sound) {
        add(is_free ? "deallocations" : "allocations", block, is_free ? -block.size : block.size);
      }
      if (!Numbers::IsNumber(block.address)) continue;
      if (!is_free) {
        live[block.address] = i;
        retained[i] = sound;
      } else if (const auto freed = live.extract(block.address)) {
        retained[freed.mapped()] = false;
      }
    }
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (retained[i]) add("retained", all[i], all[i].size);
    }
  }

  /// An interval is marked where it starts.
  void AddMarks(ThreadId thread, std::int64_t shift) {
    const CellTable& markers = part_.table("markers");
    const Numbers names = markers.Column("name");
    const Numbers phases = markers.Column("phase");
    const Numbers times = MarkerTimes();
    const std::span<const std::string> strings =
        part_.strings.empty() ? context_.shared_strings : part_.strings;
    auto payload = part_.payloads.begin();
    for (std::int64_t i = 0; i < names.size(); ++i) {
      if (names[i] < 0 || names[i] >= std::ssize(strings)) continue;
      std::string_view name = strings[names[i]];
      while (payload != part_.payloads.end() && payload->marker < i) ++payload;
      if (payload != part_.payloads.end() && payload->marker == i) {
        if (payload->type != Payload::Type::kUserTiming) continue;
        if (!payload->name.empty()) name = payload->name;
      }
      if (phases[i] == kIntervalEnd || !Numbers::IsNumber(times[i])) continue;
      out_.activity().marks.push_back({thread, std::string(name), CheckedAdd(times[i], shift)});
    }
  }

  const ThreadPart& part_;
  StackRows& stacks_;
  const ThreadContext& context_;
  ProfileBuilder& out_;
  Thread thread_;
  absl::flat_hash_map<std::int32_t, ThreadId> thread_in_;  ///< By category.
  bool has_cpu_metric_ = false;
  MetricId cpu_metric_{};
  std::int64_t stackless_ = 0;
};

}  // namespace

std::int64_t AddThreadCosts(const ThreadPart& thread, StackRows& stacks,
                            const ThreadContext& context, ProfileBuilder& out) {
  return ThreadCosts(thread, stacks, context, out).Add();
}

}  // namespace fg::firefox
