// https://github.com/firefox-devtools/profiler/blob/main/src/types/profile.ts
#include "emitters/viewers/firefox.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "analysis/filters/owners.h"
#include "analysis/timeline.h"
#include "base/checked.h"
#include "base/text.h"
#include "emitters/viewers/firefox_tables.h"
#include "emitters/viewers/recording.h"

namespace fg {
namespace viewers {
namespace {

constexpr int kMillisecondDecimals = 6;
constexpr double kMillisecond = 1e6;

/// `value` over ten to the power `decimals`, with every digit.
std::string Shifted(std::int64_t value, int decimals) {
  if (decimals >= 0) return FormatExact(value, {.decimals = decimals});
  return value == 0 ? "0" : std::to_string(value) + std::string(-decimals, '0');
}

std::string Milliseconds(std::int64_t nanoseconds) {
  return Shifted(nanoseconds, kMillisecondDecimals);
}

std::int64_t WholeNanoseconds(double nanoseconds) {
  return std::llround(std::clamp(nanoseconds, 0.0, 0x1p62));
}

class FirefoxWriter {
 public:
  FirefoxWriter(const View& view, const EmitOptions& options, Output& out)
      : options_(options),
        recording_(view, options, /*with_marks=*/true),
        profile_(recording_.profile()),
        metric_(recording_.metric()),
        is_time_(recording_.NanosecondsPerValue() > 0),
        json_(out),
        tables_(profile_) {}

  void Write() {
    json_.StartObject();
    WriteMeta();
    json_.Member("threads").StartArray();
    const Table<ThreadId, std::string> processes = ProcessNames(profile_);
    const Thread* previous = nullptr;
    for (const Lane& lane : recording_.lanes()) {
      const Thread& thread = profile_.threads[lane.thread];
      std::string_view process = thread.pid ? processes[lane.thread] : recording_.title();
      if (thread.pid) ConsumeSuffix(process, fmt::format(" ({})", *thread.pid));
      WriteThread(lane, /*is_first=*/previous == nullptr || previous->pid != thread.pid, process);
      previous = &thread;
    }
    json_.EndArray();
    tables_.Write(json_);
    json_.EndObject();
  }

 private:
  void WriteMeta() {
    constexpr int kGeckoVersion = 32;
    const std::int64_t interval =
        recording_.has_clock() ? UsualSampleGap(profile_, recording_.view().metric) : 1000;
    json_.Member("meta").StartObject();
    json_.Member("preprocessedProfileVersion").Int(FirefoxTables::kVersion);
    json_.Member("version").Int(kGeckoVersion);
    json_.Member("product").Text(recording_.title());
    json_.Member("importedFrom").Text("fgkit");
    json_.Member("interval").Number(Milliseconds(interval));
    json_.Member("startTime").Number(Milliseconds(profile_.info.start_time));
    json_.Member("processType").Int(0);
    json_.Member("stackwalk").Int(0);
    // With the first two, the viewer asks no server for names.
    for (const char* key : {"symbolicated", "symbolicationNotSupported", "keepProfileThreadOrder",
                            "sourceCodeIsNotOnSearchfox"}) {
      json_.Member(key).Bool(true);
    }
    json_.Member("sampleUnits").Number(R"({"time":"ms","eventDelay":"ms","threadCPUDelta":"ns"})");
    json_.Member("markerSchema").Number("[]");
    WriteRepeated("initialSelectedThreads", std::to_string(recording_.HeaviestLane()), 1, json_);
    FirefoxTables::WriteCategories(json_);
    WriteCaption();
    json_.EndObject();
  }

  /// The viewer shows it under "Profile Info".
  void WriteCaption() {
    std::vector<std::string> phrases = Caption(recording_.view());
    if (!options_.subtitle.empty()) phrases.insert(phrases.begin(), options_.subtitle);
    if (!recording_.has_clock())
      phrases.emplace_back("synthetic timeline: the profile has no times");
    if (WeightType() == "samples" && metric_.unit != "samples") {
      phrases.push_back(fmt::format("where the viewer says samples, read {}", metric_.name));
      options_.note("the Firefox Profiler has no such unit: " + phrases.back());
    }
    json_.Member("extra").StartArray();
    json_.StartObject();
    json_.Member("label").Text("fgkit");
    WriteColumn("entries", phrases, json_, [&](const std::string& phrase) {
      json_.StartObject();
      json_.Member("label").Text("Note");
      json_.Member("format").Text("string");
      json_.Member("value").Text(phrase);
      json_.EndObject();
    });
    json_.EndObject();
    json_.EndArray();
  }

  std::string_view WeightType() const {
    return is_time_ ? "tracing-ms" : metric_.unit == "bytes" ? "bytes" : "samples";
  }

  void WriteThread(const Lane& lane, bool is_first, std::string_view process) {
    const Thread& thread = profile_.threads[lane.thread];
    json_.StartObject();
    json_.Member("name").Text(recording_.NameOf(lane, /*with_id=*/false));
    json_.Member("isMainThread").Bool(is_first);
    json_.Member("processType").Text("default");
    json_.Member("processName").Text(process);
    json_.Member("pid").Text(thread.pid ? std::to_string(*thread.pid) : "unknown");
    if (thread.tid) {
      json_.Member("tid").Int64(*thread.tid);
    } else {
      json_.Member("tid").Text(fmt::format("unknown {}", &lane - recording_.lanes().data()));
    }
    for (const char* key : {"processStartupTime", "registerTime"}) json_.Member(key).Int(0);
    for (const char* key : {"processShutdownTime", "unregisterTime"}) json_.Member(key).Null();
    json_.Member("pausedRanges").Number("[]");

    const std::vector<Moment> rows = RowsOf(lane);
    WriteSamples(rows);
    WriteMarkers(lane.marks);
    recording_.OpenOwnFields(lane, rows, json_);
    if (!recording_.has_clock()) WriteRepeated("times", "0", 1, json_);
    json_.EndObject();
    json_.EndObject();
  }

  /// The viewer draws a sample until the next one. So where a stretch is known to end earlier, a
  /// row with no stack and no weight follows it.
  std::vector<Moment> RowsOf(const Lane& lane) const {
    std::vector<Moment> rows;
    rows.reserve(lane.moments.size() + 1);
    const auto add_end = [&](std::int64_t time) {
      Sample nothing{.stack = kRootStack, .thread = rows.back().sample.thread};
      rows.push_back({nothing, time});
    };
    if (!recording_.has_clock()) {
      const double scale = SyntheticScale();
      double sum = 0;
      for (const Moment& moment : lane.moments) {
        rows.push_back({moment.sample, WholeNanoseconds(sum * scale)});
        sum += std::abs(static_cast<double>(moment.sample.value));
      }
      if (!rows.empty()) add_end(WholeNanoseconds(sum * scale));
      return rows;
    }
    for (std::size_t i = 0; i < lane.moments.size(); ++i) {
      const Moment& moment = rows.emplace_back(lane.moments[i]);
      const std::int64_t end = CheckedAdd(moment.time, moment.duration);
      const bool is_last = i + 1 == lane.moments.size();
      if (moment.duration > 0 && (is_last || end < lane.moments[i + 1].time)) add_end(end);
    }
    return rows;
  }

  /// Nanoseconds of the made-up timeline for a stored value of 1. Costs in time keep their length,
  /// and of others the whole takes a second.
  double SyntheticScale() const {
    if (is_time_) return recording_.NanosecondsPerValue();
    return 1000 * kMillisecond /
           std::max(std::abs(static_cast<double>(recording_.view().whole)), 1.0);
  }

  void WriteSamples(const std::vector<Moment>& rows) {
    const double per_value = recording_.NanosecondsPerValue();
    const int decimals = is_time_
                             ? static_cast<int>(std::lround(std::log10(kMillisecond / per_value)))
                             : metric_.decimals;
    json_.Member("samples").StartObject();
    json_.Member("length").Uint64(rows.size());
    json_.Member("weightType").Text(WeightType());
    WriteColumn("stack", rows, json_, [&](const Moment& row) {
      const StackId stack = row.sample.stack;
      stack == kRootStack ? json_.Null() : json_.Int64(tables_.StackRow(stack));
    });
    WriteColumn("time", rows, json_,
                [&](const Moment& row) { json_.Number(Milliseconds(row.time)); });
    WriteColumn("weight", rows, json_,
                [&](const Moment& row) { json_.Number(Shifted(row.sample.value, decimals)); });
    // Without this, the viewer draws a thread as busy all the way between two samples.
    const bool are_points =
        std::ranges::all_of(rows, [](const Moment& m) { return m.duration == 0; });
    if (recording_.has_clock() && is_time_ && metric_.kind == MetricKind::kCpu && are_points) {
      WriteColumn("threadCPUDelta", rows, json_, [&](const Moment& row) {
        json_.Int64(WholeNanoseconds(row.sample.value * per_value));
      });
    }
    json_.EndObject();
  }

  void WriteMarkers(const std::vector<const Mark*>& marks) {
    json_.Member("markers").StartObject();
    json_.Member("length").Uint64(marks.size());
    WriteColumn("name", marks, json_,
                [&](const Mark* mark) { json_.Int64(tables_.StringRow(mark->name)); });
    WriteColumn("startTime", marks, json_, [&](const Mark* mark) {
      json_.Number(Milliseconds(CheckedSubtract(mark->time, recording_.origin())));
    });
    for (const char* name : {"endTime", "data"}) WriteRepeated(name, "null", marks.size(), json_);
    for (const char* name : {"phase", "category"}) WriteRepeated(name, "0", marks.size(), json_);
    json_.EndObject();
  }

  const EmitOptions& options_;
  const Recording recording_;
  const Profile& profile_;
  const Metric& metric_;
  const bool is_time_;
  JsonWriter json_;
  FirefoxTables tables_;
};

}  // namespace
}  // namespace viewers

void EmitFirefox(const View& view, const EmitOptions& options, Output& out) {
  viewers::FirefoxWriter(view, options, out).Write();
  out.Put('\n');
}

}  // namespace fg
