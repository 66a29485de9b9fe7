#include "parsers/jfr/events.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "base/checked.h"
#include "base/text.h"
#include "model/names/word_lists.h"
#include "model/units.h"

namespace fg::jfr {

struct EventRule {
  enum class Cost : std::uint8_t {
    kSamples,  ///< `field`, if there is one, counts several at once.
    kCpuTime,
    kWait,
    kBytes,
    kOne,
  };

  std::string_view event;
  std::string_view metric;
  MetricKind kind{};
  Cost cost{};
  std::string_view field;    ///< That holds the cost.
  std::string_view subject;  ///< The field with the class that was allocated or waited for.
  ThreadState state = ThreadState::kRunning;
};

namespace {

using Cost = EventRule::Cost;

constexpr EventRule Wait(std::string_view event, std::string_view metric, ThreadState state,
                         std::string_view subject = {}) {
  return {event, metric, MetricKind::kWait, Cost::kWait, "duration", subject, state};
}

constexpr EventRule Memory(std::string_view event, std::string_view metric, std::string_view size) {
  return {event, metric, MetricKind::kMemory, Cost::kBytes, size, "objectClass"};
}

/// The first that a recording has is its default. The last is for all other events with stacks.
constexpr auto kEventRules = std::to_array<EventRule>({
    {"jdk.CPUTimeSample", "cpu-time", MetricKind::kCpu, Cost::kCpuTime, "samplingPeriod"},
    {"jdk.ExecutionSample", "cpu", MetricKind::kCpu, Cost::kSamples},
    {"profiler.WallClockSample", "wall", MetricKind::kWall, Cost::kSamples, "samples"},
    {"profiler.WallClockSleeping", "wall", MetricKind::kWall, Cost::kSamples, "samplesCount", "",
     ThreadState::kBlocked},
    Memory("jdk.ObjectAllocationSample", "alloc", "weight"),
    // The allocation that did not fit stands for all those of its new buffer.
    Memory("jdk.ObjectAllocationInNewTLAB", "alloc-in-tlab", "tlabSize"),
    Memory("jdk.ObjectAllocationOutsideTLAB", "alloc-outside-tlab", "allocationSize"),
    Memory("profiler.LiveObject", "live", "allocationSize"),
    Memory("profiler.Malloc", "malloc", "size"),
    Wait("jdk.JavaMonitorEnter", "lock", ThreadState::kLock, "monitorClass"),
    Wait("profiler.NativeLock", "native-lock", ThreadState::kLock),
    Wait("jdk.ThreadPark", "park", ThreadState::kBlocked, "parkedClass"),
    Wait("jdk.JavaMonitorWait", "monitor-wait", ThreadState::kCondition, "monitorClass"),
    Wait("jdk.ThreadSleep", "sleep", ThreadState::kSleep),
    Wait("jdk.SocketRead", "socket-read", ThreadState::kNetwork),
    Wait("jdk.SocketWrite", "socket-write", ThreadState::kNetwork),
    Wait("jdk.FileRead", "file-read", ThreadState::kFile),
    Wait("jdk.FileWrite", "file-write", ThreadState::kFile),
    // A thread in native code may be running or waiting.
    {"jdk.NativeMethodSample", "native", MetricKind::kWall, Cost::kSamples},
    {"", "", MetricKind::kCount, Cost::kOne},
});

constexpr const EventRule* RuleNamed(std::string_view event) {
  const EventRule* rule = kEventRules.data();
  while (rule->event != event && !rule->event.empty()) ++rule;
  return rule;
}

constexpr const EventRule* kExecutionRule = RuleNamed("jdk.ExecutionSample");
constexpr const EventRule* kWallRule = RuleNamed("profiler.WallClockSample");
constexpr const EventRule* kAllocationRule = RuleNamed("jdk.ObjectAllocationSample");

}  // namespace

void EventReader::Read(const Chunk& chunk, const Chunk::DamageHandler& on_damage) {
  const ChunkHeader& header = chunk.header();
  // async-profiler states its settings only in the first chunk of a recording.
  if (header.start_time != last_chunk_end_) settings_.clear();
  last_chunk_end_ = header.start_time + header.duration;
  start_ = std::min(start_, header.start_time);
  end_ = std::max(end_, last_chunk_end_);
  rules_.clear();
  targets_.clear();
  threads_.clear();
  // Settings may follow the samples that they explain. The second pass finds the same damage.
  chunk.ForEachEvent([&](const Value& event) { ReadFacts(chunk, event); },
                     [](std::size_t, std::string_view) {});
  StackTraces traces(detail_, out_);
  chunk.ForEachEvent([&](const Value& event) { ReadEvent(event, traces); }, on_damage);
}

void EventReader::ReadFacts(const Chunk& chunk, const Value& event) {
  const std::string_view type = event.type().name;
  if (type == "jdk.ActiveSetting") {
    if (IsAny(chunk.NameOfType(event["id"].Integer()),
              {"jdk.ActiveRecording", kExecutionRule->event})) {
      settings_[event["name"].Text()] = event["value"].Text();
    }
  } else if (type == "jdk.JVMInformation") {
    const std::int64_t pid = event["pid"].Integer();
    out_.info().command = event["javaArguments"].Text();
    if (pid > 0 && std::exchange(pid_, pid) != pid) {
      out_.activity().processes.push_back({pid, std::string(Trim("java " + out_.info().command))});
    }
  } else if (type == "jdk.CPUTimeSamplesLost") {
    Accumulate(out_.info().lost_samples, std::max<std::int64_t>(event["lostSamples"].Integer(), 0));
  } else if (type == "jdk.DataLoss") {
    Accumulate(lost_bytes_, std::max<std::int64_t>(event["amount"].Integer(), 1));
  } else if (type == kAllocationRule->event) {
    samples_allocations_ = true;
  }
}

std::string_view EventReader::Setting(std::string_view name) const {
  const auto found = settings_.find(name);
  return found == settings_.end() ? std::string_view() : found->second;
}

const EventRule& EventReader::RuleOf(const Value& event) {
  const EventRule*& rule = rules_[&event.type()];
  if (rule == nullptr) rule = RuleNamed(event.type().name);
  // Without an event of their own, async-profiler's wall-clock samples are those with a state.
  const bool is_wall = rule == kExecutionRule &&
                       (Setting("event") == "wall" ||
                        (!Setting("wall").empty() && event["state"].Text() != "STATE_DEFAULT"));
  return is_wall ? *kWallRule : *rule;
}

Metric EventReader::SampledMetric(const EventRule& rule) const {
  constexpr std::int64_t kUsualCpuInterval = 10'000'000;
  constexpr std::int64_t kUsualWallInterval = 50'000'000;
  Metric metric{.name = std::string(rule.metric), .unit = "samples", .kind = rule.kind};
  const bool is_wall = rule.metric == kWallRule->metric;
  const std::optional<std::int64_t> interval =
      ParseInteger(Setting(is_wall && !Setting("wall").empty() ? "wall" : "interval"));
  // The JDK samples only a few threads in each period, so its samples are no measure of time.
  if (!interval || *interval < 0 || (!is_wall && &rule != kExecutionRule)) return metric;
  metric.period = *interval;
  if (is_wall || IsAny(Setting("event"), {"", "cpu", "cpu-clock", "itimer", "ctimer"})) {
    metric.unit = "nanoseconds";
    if (metric.period == 0) metric.period = is_wall ? kUsualWallInterval : kUsualCpuInterval;
  } else {
    metric.name = Setting("event");
    metric.kind = metric.name == "cycles" ? MetricKind::kCpu : MetricKind::kCount;
    if (metric.period != 0) metric.unit = "events";
  }
  return metric;
}

EventReader::Target EventReader::TargetOf(const EventRule& rule, const Type& type) {
  if (const auto known = targets_.find({&rule, &type}); known != targets_.end()) {
    return known->second;
  }
  Metric metric{.name = std::string(rule.metric), .unit = "nanoseconds", .kind = rule.kind};
  if (rule.cost == Cost::kSamples) metric = SampledMetric(rule);
  if (rule.cost == Cost::kBytes) metric.unit = "bytes";
  if (rule.cost == Cost::kOne) metric = {.name = type.name, .unit = "events", .kind = rule.kind};
  metric.sampled = true;
  const Target target{out_.AddMetric(metric), std::max<std::int64_t>(metric.period, 1)};
  if (best_rule_ == nullptr || &rule < best_rule_) {
    best_rule_ = &rule;
    out_.info().default_metric = target.metric;
  }
  return targets_[{&rule, &type}] = target;
}

ThreadId EventReader::ThreadOf(const Value& event, const EventRule& rule) {
  Value recorded = event["sampledThread"];
  if (!recorded) recorded = event["eventThread"];
  Value subject;
  if (&rule == kWallRule) subject = event["state"];
  if (!rule.subject.empty()) subject = event[rule.subject];
  const std::tuple key(&rule, recorded.identity(), subject.identity());
  if (const auto known = threads_.find(key); known != threads_.end()) return known->second;

  Thread thread{.name = recorded["javaName"].Text(), .pid = pid_};
  if (thread.name.empty()) thread.name = recorded["osName"].Text();
  // Virtual threads have no id of the system's, and most have no name. There may be millions.
  if (const std::int64_t tid = recorded["osThreadId"].Integer(); tid > 0) thread.tid = tid;
  if (thread.name.empty() && recorded["virtual"].Integer() != 0) thread.name = "virtual threads";
  if (&rule == kWallRule) {
    const bool runs = subject.Text() != "STATE_SLEEPING";
    thread.labels.emplace_back(kStateLabel,
                               StateName(runs ? ThreadState::kRunning : ThreadState::kBlocked));
  } else if (rule.state != ThreadState::kRunning) {
    thread.labels.emplace_back(kStateLabel, StateName(rule.state));
  }
  if (subject && !rule.subject.empty()) {
    thread.labels.emplace_back(rule.cost == Cost::kWait ? kWaitedForLabel : "class",
                               NameOfClass(subject));
  }
  return threads_[key] = out_.AddThread(thread);
}

void EventReader::ReadEvent(const Value& event, StackTraces& traces) {
  const EventRule& rule = RuleOf(event);
  const Value trace = event["stackTrace"];
  if (rule.cost == Cost::kOne && !trace) return;
  const Value cost = rule.field.empty() ? Value() : event[rule.field];
  const bool is_time = rule.cost == Cost::kCpuTime || rule.cost == Cost::kWait;
  std::int64_t amount = is_time ? cost.Nanoseconds() : cost.Integer();
  if (!cost && (rule.cost == Cost::kSamples || rule.cost == Cost::kOne)) amount = 1;
  // async-profiler may not know the size of the buffer.
  if (amount == 0 && rule.field == "tlabSize") amount = event["allocationSize"].Integer();
  if (amount < 0) throw Damage(fmt::format("an event has a negative {}", rule.field));

  const std::int64_t time = event["startTime"].Date();
  const auto [stack, cut] = traces.Add(trace);
  const ThreadId thread = ThreadOf(event, rule);
  const Target target = TargetOf(rule, event.type());
  if (trace.dangles()) ++lost_stacks_;
  Moment moment{.sample = {.stack = stack,
                           .thread = thread,
                           .metric = target.metric,
                           .cut = cut,
                           .value = CheckedMultiply(amount, target.period),
                           .count = rule.cost == Cost::kSamples ? amount : 1},
                .time = time};
  // Several samples in one event are a stretch of sleep.
  if (rule.cost == Cost::kWait || (moment.sample.count > 1 && target.period > 1)) {
    moment.duration = std::min(moment.sample.value, INT64_MAX - std::max<std::int64_t>(time, 0));
  }
  Add(moment);
  // The two kinds of event about buffers together measure what the JDK's samples do.
  if (rule.metric.ends_with("-tlab") && !samples_allocations_) {
    moment.sample.metric = TargetOf(*kAllocationRule, event.type()).metric;
    Add(moment);
  }
}

void EventReader::Add(const Moment& moment) {
  out_.AddSample(moment.sample);
  if (detail_.timeline) timeline_.push_back(moment);
}

void EventReader::Finish() {
  // Each thread fills a buffer of its own, so the file is not in the order of time.
  std::ranges::stable_sort(timeline_, {}, &Moment::time);
  for (const Moment& moment : timeline_) out_.AddMoment(moment);
  if (start_ <= end_) {
    out_.info().start_time = start_;
    out_.info().elapsed = end_ - start_;
  }
  if (const std::int64_t lost = out_.info().lost_samples; lost != 0) {
    out_.Report(DiagnosticCode::kLostSamples,
                fmt::format("the JVM lost {} of cpu-time; try a longer period, such as "
                            "jdk.CPUTimeSample#throttle=20ms",
                            Plural(lost, "sample")),
                lost);
  }
  if (lost_bytes_ != 0) {
    out_.Report(DiagnosticCode::kLostEvents,
                fmt::format("the JVM dropped {} of events; give it more room with "
                            "-XX:FlightRecorderOptions:memorysize=100m",
                            Plural(lost_bytes_, "byte")));
  }
  if (lost_stacks_ != 0) {
    out_.Report(DiagnosticCode::kLostCallers,
                fmt::format("the recording lacks the stacks of {}, whose cost is under [unknown]",
                            Plural(lost_stacks_, "event")),
                lost_stacks_);
  }
}

}  // namespace fg::jfr
