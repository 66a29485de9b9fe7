#include "emitters/chrome.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "analysis/timeline.h"
#include "base/checked.h"
#include "base/text.h"
#include "emitters/emit_options.h"
#include "emitters/json_writer.h"
#include "model/units.h"

namespace fg {
namespace {

/// Converts a timeline's times to the format's microseconds.
///
/// Viewers add "ts" and "dur" as doubles, and a callee that then ends one bit after its caller
/// breaks the nesting. So times are whole ticks, of a size that doubles hold exactly.
class Clock {
 public:
  Clock(const Timeline& timeline, const Metric& metric) : origin_(timeline.origin()) {
    if (!timeline.synthetic()) return;
    // Costs in time keep their length, and others take a microsecond each; but the whole must
    // be long enough to see, and stay within a double's digits.
    constexpr double kLeastTicks = 100;
    constexpr double kMostTicks = 0x1p50;
    const std::optional<double> nanoseconds = NanosecondsPer(metric.unit);
    double scale = nanoseconds ? InUnits(*nanoseconds, metric) / kTickNanoseconds : kTicksPerMicro;
    while (timeline.end() * scale > kMostTicks) scale /= 1000;
    if (nanoseconds && timeline.end() * scale < kLeastTicks) scale = kTicksPerMicro;
    ticks_per_value_ = scale;
  }

  std::int64_t Ticks(std::int64_t time) const {
    if (ticks_per_value_) return std::llround(time * *ticks_per_value_);
    return CheckedAdd(origin_, time) / kTickNanoseconds;
  }

  /// The stored value that a microsecond of a synthetic timeline stands for.
  double ValuePerMicrosecond() const { return kTicksPerMicro / *ticks_per_value_; }

  static void Write(std::int64_t ticks, Output& out) {
    constexpr std::array<std::string_view, kTicksPerMicro> kFractions{"", ".25", ".5", ".75"};
    if (ticks < 0) out.Put('-');
    const fmt::format_int whole(std::abs(ticks) / kTicksPerMicro);
    out.Write({whole.data(), whole.size()});
    out.Write(kFractions.at(std::abs(ticks) % kTicksPerMicro));
  }

 private:
  static constexpr std::int64_t kTicksPerMicro = 4;
  static constexpr std::int64_t kTickNanoseconds = 1000 / kTicksPerMicro;

  std::int64_t origin_;
  std::optional<double> ticks_per_value_;
};

std::string JsonText(std::string_view text) {
  Output out;
  JsonWriter(out).Text(text);
  return out.Take();
}

/// Gives each track a pair of ids of its own: the recorded ones where it can.
class TrackIds {
 public:
  std::pair<std::int64_t, std::int64_t> Take(const Thread& thread) {
    const std::int64_t pid = Valid(thread.pid).value_or(1);
    std::int64_t tid = Valid(thread.tid).value_or(pid);
    while (!taken_.emplace(pid, tid).second) tid = ++spare_;
    return {pid, tid};
  }

 private:
  static std::optional<std::int64_t> Valid(std::optional<std::int64_t> id) {
    return id && *id >= 0 && *id <= std::numeric_limits<std::int32_t>::max() ? id : std::nullopt;
  }

  std::set<std::pair<std::int64_t, std::int64_t>> taken_;
  std::int64_t spare_ = 1;
};

class TraceWriter {
 public:
  TraceWriter(const View& view, const EmitOptions& options, Output& out)
      : view_(view),
        options_(options),
        out_(out),
        profile_(*view.profile),
        timeline_(view),
        clock_(timeline_, profile_.metrics[view.metric]),
        event_heads_(profile_.functions.size()) {}

  void Write() {
    const std::string caption = Join(Phrases(), "; ");
    if (timeline_.synthetic()) options_.note(timeline_.Describe());
    out_.Print(R"({{"displayTimeUnit":"ms","otherData":{{"caption":{},"synthetic":{},)"
               R"("estimated":{}}},"traceEvents":[)",
               JsonText(caption), timeline_.synthetic(), profile_.info.estimated);
    const StateTracks states = StatesByThread();
    for (const Track& track : timeline_.tracks()) {
      const Thread& thread = profile_.threads[track.thread];
      const std::string place = StartTrack(thread, ThreadName(thread), caption);
      if (!states.empty()) WriteOrder(thread, 1, place);
      timeline_.ForEachSlice(track, [&](const Slice& slice) { WriteSlice(slice, place); });
    }
    for (const auto& [tid, spans] : states) {
      const Thread& thread = profile_.threads[spans.back()->thread];
      const std::string place =
          StartTrack(thread, fmt::format("{} {}: state", ThreadName(thread), tid), caption);
      WriteOrder(thread, 0, place);
      for (const StateSpan* span : spans) WriteState(*span, place);
    }
    if (!timeline_.synthetic()) WriteSizes();
    out_.Write("\n]}\n");
  }

 private:
  using StateTracks = std::map<std::int64_t, std::vector<const StateSpan*>>;

  /// States go with a metric of time off the CPU, on a true timeline.
  StateTracks StatesByThread() const {
    const MetricKind kind = profile_.metrics[view_.metric].kind;
    StateTracks tracks;
    if (timeline_.synthetic() || (kind != MetricKind::kWall && kind != MetricKind::kWait))
      return tracks;
    for (const StateSpan& span : profile_.activity.states) {
      if (span.duration > 0) tracks[profile_.threads[span.thread].tid.value_or(0)].push_back(&span);
    }
    return tracks;
  }

  /// Returns how the track's events end.
  std::string StartTrack(const Thread& thread, std::string_view name, std::string_view caption) {
    const auto [pid, tid] = ids_.Take(thread);
    std::string place = fmt::format(R"(,"pid":{},"tid":{}}})", pid, tid);
    if (named_processes_.insert(pid).second) {
      WriteMetadata("process_name", "name", ProcessName(thread), place);
      WriteMetadata("process_labels", "labels", caption, place);
    }
    WriteMetadata("thread_name", "name", name, place);
    return place;
  }

  /// Puts a thread's two tracks together.
  void WriteOrder(const Thread& thread, int row, std::string_view place) {
    StartEvent();
    out_.Print(R"({{"name":"thread_sort_index","cat":"__metadata","ph":"M","ts":0,)"
               R"("args":{{"sort_index":{}}}{})",
               2 * std::int64_t{static_cast<std::int32_t>(thread.tid.value_or(0))} + row, place);
  }

  void WriteState(const StateSpan& span, std::string_view place) {
    // These are the names of chrome://tracing's own colours.
    const std::string_view color = span.idle                              ? "grey"
                                   : span.state == ThreadState::kRunning  ? "thread_state_running"
                                   : span.state == ThreadState::kRunnable ? "thread_state_runnable"
                                   : span.state == ThreadState::kLock     ? "terrible"
                                                                          : "thread_state_iowait";
    const std::int64_t since_origin = CheckedSubtract(span.time, timeline_.origin());
    const std::int64_t start = clock_.Ticks(since_origin);
    StartEvent();
    out_.Print(R"({{"name":"{}{}","cat":"thread-state","cname":"{}","ph":"X","ts":)",
               StateName(span.state), span.idle ? " (idle)" : "", color);
    Clock::Write(start, out_);
    out_.Write(R"(,"dur":)");
    Clock::Write(clock_.Ticks(CheckedAdd(since_origin, span.duration)) - start, out_);
    out_.Write(place);
  }

  /// The counters of memory, which viewers draw under their process.
  void WriteSizes() {
    for (const CounterReading& reading : profile_.activity.counters) {
      if (reading.unit != "bytes" || reading.decimals != 0) continue;
      StartEvent();
      out_.Print(R"({{"name":{},"ph":"C","ts":)", JsonText(reading.counter));
      Clock::Write(clock_.Ticks(CheckedSubtract(reading.time, timeline_.origin())), out_);
      out_.Print(R"(,"args":{{"bytes":{}}},"pid":{}}})", reading.value,
                 profile_.threads[reading.thread].pid.value_or(1));
    }
  }

  std::vector<std::string> Phrases() const {
    std::vector<std::string> phrases = Caption(view_);
    phrases.push_back(timeline_.Describe());
    if (timeline_.synthetic()) {
      const Metric& metric = profile_.metrics[view_.metric];
      phrases.push_back("1 µs stands for " +
                        FormatValueWithUnit(clock_.ValuePerMicrosecond(), metric));
    }
    if (!options_.subtitle.empty()) phrases.insert(phrases.begin(), options_.subtitle);
    return phrases;
  }

  /// `first` is the process's thread of the lowest id, which is usually its main one.
  std::string ProcessName(const Thread& first) const {
    if (!options_.title.empty()) return options_.title;
    if (first.pid && !first.name.empty()) return first.name;
    return profile_.info.command.empty() ? "profile" : profile_.info.command;
  }

  /// Every viewer shows a thread's name, so that is where a made-up order is owned up to.
  std::string ThreadName(const Thread& thread) const {
    std::string name = !thread.name.empty() ? thread.name
                       : thread.tid         ? fmt::format("thread {}", *thread.tid)
                                            : "all threads";
    if (!timeline_.synthetic()) return name;
    return name + (profile_.info.estimated ? " (synthetic order, estimated stacks)"
                                           : " (synthetic order)");
  }

  void StartEvent() {
    out_.Write(separator_);
    separator_ = ",\n";
  }

  void WriteMetadata(std::string_view kind, std::string_view key, std::string_view value,
                     std::string_view place) {
    StartEvent();
    out_.Print(R"({{"name":"{}","cat":"__metadata","ph":"M","ts":0,"args":{{"{}":{}}}{})", kind,
               key, JsonText(value), place);
  }

  /// All of an event up to its time, which is the same for every slice of a function.
  const std::string& EventHead(FunctionId id) {
    std::string& head = event_heads_[id];
    if (head.empty()) {
      const Function& function = profile_.functions[id];
      const std::string_view module = Basename(profile_.modules[function.module].path);
      head = fmt::format(R"({{"name":{},"cat":{},"ph":"X","ts":)", JsonText(function.name),
                         JsonText(module.empty() ? "function" : module));
    }
    return head;
  }

  void WriteSlice(const Slice& slice, std::string_view place) {
    const std::int64_t start = clock_.Ticks(slice.start);
    StartEvent();
    out_.Write(EventHead(profile_.frames[slice.frame].function));
    Clock::Write(start, out_);
    out_.Write(R"(,"dur":)");
    Clock::Write(clock_.Ticks(slice.end) - start, out_);
    out_.Write(place);
  }

  const View& view_;
  const EmitOptions& options_;
  Output& out_;
  const Profile& profile_;
  const Timeline timeline_;
  const Clock clock_;
  Table<FunctionId, std::string> event_heads_;
  TrackIds ids_;
  std::set<std::int64_t> named_processes_;
  std::string_view separator_ = "\n";
};

}  // namespace

void EmitChrome(const View& view, const EmitOptions& options, Output& out) {
  TraceWriter(StacksOf(view), options, out).Write();
}

}  // namespace fg
