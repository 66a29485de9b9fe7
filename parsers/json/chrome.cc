#include "parsers/json/chrome.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/checked.h"
#include "model/units.h"
#include "parsers/common/linked_tree.h"
#include "parsers/common/places.h"
#include "parsers/common/text_cache.h"
#include "parsers/json/chrome_events.h"
#include "parsers/json/spans.h"
#include "parsers/json/v8_profile.h"

namespace fg {
namespace {

/// A pid as written, and a tid or the id of a V8 profile.
using Key = std::pair<std::string, std::string>;

struct Track {
  struct Sampled {
    std::int64_t time;
    std::int64_t stack_frame;
    std::int64_t weight;
  };

  std::string name;
  ThreadSpans spans;
  std::vector<Sampled> samples;
  std::vector<std::pair<ThreadSpans::Name, std::int64_t>> open_sources;  ///< With their starts.
  std::vector<Mark> marks;
  std::vector<CounterReading> readings;
};

struct EmbeddedProfile {
  std::string tid;
  V8Profile profile;
};

/// Spans that sum up others, and would count their time again: clang's "Total Frontend", the one
/// that PyTorch draws over its whole recording, and the copies of the host's waits that it lays
/// over the device's work. Our own traces have threads' states beside their stacks.
bool IsSummary(const TraceEvent& event) {
  return (event.has_average && event.name.starts_with("Total ")) ||
         (event.category == "Trace" && event.name.starts_with("PyTorch Profiler")) ||
         event.category == "cuda_sync" || event.category == "thread-state";
}

/// clang 19 and later write the time in each header as two asynchronous events.
bool IsClangSource(const TraceEvent& event) {
  return event.category == "Source" && event.name == "Source";
}

/// A counter event has a series for each of its arguments.
CounterReading ReadingOf(const TraceEvent& event, std::string_view series,
                         std::int64_t thousandths) {
  CounterReading reading{.counter = event.name,
                         .unit = "count",
                         .time = *event.time,
                         .value = thousandths,
                         .decimals = 3};
  if (!event.id.empty()) reading.counter += fmt::format("[{}]", event.id);
  if (series != "value" && series != event.name) reading.counter += fmt::format(" {}", series);
  for (; reading.decimals > 0 && reading.value % 10 == 0; --reading.decimals) reading.value /= 10;
  return reading;
}

/// How many events had one fault, and where the first was.
struct Occurrences {
  std::int64_t count = 0;
  Position first;
};

class ChromeReader {
 public:
  ChromeReader(Input& input, const Detail& detail, ProfileBuilder& out)
      : input_(input),
        detail_(detail),
        out_(out),
        is_list_(TrimLeft(input.Peek(kSniffBytes)).starts_with('[')),
        json_(input),
        v8_(json_, detail, out),
        events_(v8_.piece_scope(), [this](const TraceEvent& event) { AddEvent(event); }),
        samples_(no_data_, [this](const TraceEvent& event) { AddSample(event); }) {
    if (detail.timeline) events_.KeepNumbers();
  }

  void Run() {
    ReadDocument();
    for (auto& [key, track] : tracks_) AddSpans(key, track);
    for (const auto& [key, track] : tracks_) AddSamples(key, track);
    for (auto& [key, embedded] : profiles_) {
      v8_.Add(std::move(embedded.profile), "js-time", ThreadOf({key.first, embedded.tid}));
    }
    for (auto& [key, track] : tracks_) AddActivity(key, track);
    ChooseDefaultMetric();
    Report(DiagnosticCode::kRepairedRecord, backward_, "span",
           "gave no time to {} with a negative duration");
    Report(DiagnosticCode::kUnpairedRecord, {repairs_.unbegun}, "end",
           "left out {} with no beginning");
    Report(DiagnosticCode::kRepairedRecord, {repairs_.unended}, "span",
           "{} with no end ran until the trace ended");
    Report(DiagnosticCode::kRepairedRecord, {repairs_.overlapping}, "span",
           "cut {} short where a later one overlaps without nesting");
    Report(DiagnosticCode::kPartNotShown, asynchronous_, "asynchronous span",
           "left out {}, as such spans belong to no stack");
  }

 private:
  void ReadDocument() {
    struct {
      std::optional<std::int64_t> id;
      std::string name;
    } frame;
    const JsonScope stack_frame{.on_open =
                                    [&](std::string_view key) {
                                      frame = {ParseInteger(key), ""};
                                    },
                                .on_value =
                                    [&](std::string_view key, std::string_view text) {
                                      if (key == "name") frame.name = text;
                                      const auto parent =
                                          key == "parent" ? ParseInteger(text) : std::nullopt;
                                      if (frame.id && parent)
                                        stack_frames_.SetParent(*frame.id, *parent);
                                    },
                                .on_close =
                                    [&] {
                                      if (frame.id)
                                        stack_frames_.Define(*frame.id, AddLabel(frame.name, out_));
                                    }};
    const JsonScope stack_frames{.children = {{JsonScope::kAny, &stack_frame}}};
    const JsonScope object{.children = {{"traceEvents", &events_.scope()},
                                        {"samples", &samples_.scope()},
                                        {"stackFrames", &stack_frames}},
                           .on_value = [&](std::string_view key, std::string_view text) {
                             if (key != "beginningOfTime") return;
                             from_clang_ = true;
                             out_.info().start_time =
                                 std::max<std::int64_t>(ParseFixed(text, 3).value_or(0), 0);
                           }};

    // The format allows a bare list of events to stay open.
    const std::size_t open = json_.ReadUnfinished(is_list_ ? events_.scope() : object);
    if (open > (is_list_ ? 1 : 0)) {
      out_.Skip(json_.ErrorHere("the trace stops short, perhaps in the middle of an event"));
    }
  }

  void AddEvent(const TraceEvent& event) {
    RouteEvent(event);
    if (event.has_arguments) v8_.profile() = {};
  }

  void RouteEvent(const TraceEvent& event) {
    switch (event.phase) {
      case 'B':
      case 'E':
      case 'X':
        return AddSpan(event);
      case 'M':
        if (event.name == "process_name") process_names_[event.pid] = event.given_name;
        if (event.name == "thread_name") TrackOf(event).name = event.given_name;
        return;
      case 'b':
        return IsClangSource(event) ? AddSourceEnd(event) : Count(asynchronous_);
      case 'e':
        if (IsClangSource(event)) AddSourceEnd(event);
        return;
      case 'S':
        return Count(asynchronous_);
      default:
        if (event.stack_frame && event.phase == 'P') AddSample(event);
        if (event.name == "Profile" || event.name == "ProfileChunk" || event.name == "CpuProfile") {
          EmbeddedProfile& embedded =
              profiles_[{event.pid, event.id.empty() ? event.tid : event.id}];
          if (event.name != "ProfileChunk") embedded.tid = event.tid;
          embedded.profile.Append(v8_.profile());
        } else if (detail_.timeline && event.time) {
          AddPoint(event);
        }
    }
  }

  void Count(Occurrences& occurrences) {
    if (occurrences.count++ == 0) occurrences.first = json_.ErrorHere("").position();
  }

  void AddPoint(const TraceEvent& event) {
    if (event.phase == 'i' || event.phase == 'I' || event.phase == 'R') {
      TrackOf(event).marks.push_back({.name = event.name, .time = *event.time});
    } else if (event.phase == 'C') {
      for (const auto& [series, value] : event.numbers) {
        TrackOf(event).readings.push_back(ReadingOf(event, series, value));
      }
    }
  }

  bool HasTime(const TraceEvent& event) {
    if (!event.damaged && event.time) return true;
    out_.Skip(json_.ErrorHere("this event has no valid time in \"ts\" or \"dur\""));
    return false;
  }

  ThreadSpans::Name NameOf(const TraceEvent& event) {
    ThreadSpans::Name name{FrameOf(event)};
    if (!event.detail.empty()) name.detail = LabelOf(event.detail);
    return name;
  }

  /// All have one id, so only the order in the file pairs them.
  void AddSourceEnd(const TraceEvent& event) {
    if (!HasTime(event)) return;
    Track& track = TrackOf(event);
    end_ = std::max(end_, *event.time);
    if (event.phase == 'b') {
      track.open_sources.emplace_back(NameOf(event), *event.time);
    } else if (track.open_sources.empty()) {
      ++repairs_.unbegun;
    } else {
      const auto [name, start] = track.open_sources.back();
      track.open_sources.pop_back();
      track.spans.AddWhole(name, start, std::max(start, *event.time));
      track.spans.AllowCrossing();
    }
  }

  void AddSpan(const TraceEvent& event) {
    if (!HasTime(event) || IsSummary(event)) return;
    ThreadSpans& spans = TrackOf(event).spans;
    end_ = std::max(end_, *event.time);
    if (event.phase == 'E') {
      return spans.End(event.name.empty() ? std::nullopt : std::optional(FrameOf(event)),
                       *event.time);
    }
    const ThreadSpans::Name name = NameOf(event);
    if (event.phase == 'B') return spans.Begin(name, *event.time);
    // Chrome gives a span that was still open no duration, and Perfetto one of -1 µs. Any other
    // below zero comes from a clock that stepped back.
    constexpr std::int64_t kStillOpen = -1000;
    const std::int64_t duration =
        event.duration.value_or(event.thread_duration.value_or(kStillOpen));
    if (duration == kStillOpen) return spans.AddWhole(name, *event.time, std::nullopt);
    if (duration < 0) Count(backward_);
    const std::int64_t end = CheckedAdd(*event.time, std::max<std::int64_t>(duration, 0));
    end_ = std::max(end_, end);
    spans.AddWhole(name, *event.time, end);
  }

  void AddSample(const TraceEvent& event) {
    if (event.damaged || !event.stack_frame || event.weight.value_or(1) < 0) {
      return out_.Skip(json_.ErrorHere("this sample has no valid \"sf\", \"ts\" or \"weight\""));
    }
    TrackOf(event).samples.push_back(
        {event.time.value_or(0), *event.stack_frame, event.weight.value_or(1)});
  }

  FrameId LabelOf(std::string_view text) {
    return labels_.Get(text, [&] { return AddLabel(text, out_); });
  }

  FrameId FrameOf(const TraceEvent& event) {
    if (event.file.empty()) return LabelOf(event.name);
    return AddPlace({.name = event.name, .file = event.file, .verbatim = true}, detail_, out_);
  }

  Track& TrackOf(const TraceEvent& event) {
    // uftrace leaves out the tid of the main thread.
    const std::string& tid = event.tid.empty() ? event.pid : event.tid;
    if (last_ == tracks_.end() || last_->first.second != tid || last_->first.first != event.pid) {
      last_ = tracks_.try_emplace({event.pid, tid}).first;
    }
    return last_->second;
  }

  ThreadId ThreadOf(const Key& key) {
    Thread thread{.pid = ParseInteger(key.first), .tid = ParseInteger(key.second)};
    if (const auto track = tracks_.find(key); track != tracks_.end())
      thread.name = track->second.name;
    if (thread.name.empty() && !thread.tid) thread.name = key.second;
    // uftrace names each thread as if it were a process.
    for (const std::string& pid : {key.second, key.first}) {
      if (pid != key.first && !tracks_.contains({pid, pid})) continue;
      const auto process = process_names_.find(pid);
      if (process != process_names_.end() && thread.name.empty()) thread.name = process->second;
    }
    return out_.AddThread(thread);
  }

  void AddSpans(const Key& key, Track& track) {
    for (const auto& [name, start] : track.open_sources)
      track.spans.AddWhole(name, start, std::nullopt);
    if (track.spans.empty()) return;
    const ThreadId thread = ThreadOf(key);
    const MetricId time =
        out_.AddMetric({.name = "time", .unit = "nanoseconds", .kind = MetricKind::kWall});
    const MetricId calls = out_.AddMetric({.name = "calls", .unit = "calls"});
    const ThreadSpans::Sink sink{.with_details = from_clang_,
                                 .on_span =
                                     [&](StackId stack) {
                                       out_.AddSample({stack, thread, calls, false, 1});
                                     },
                                 .on_self_time =
                                     [&](StackId stack, std::int64_t start, std::int64_t duration) {
                                       const Sample sample{stack, thread, time, false, duration};
                                       out_.AddSample(sample);
                                       if (detail_.timeline)
                                         out_.AddMoment({sample, start, duration});
                                       has_time_ = true;
                                     }};
    std::move(track.spans).Nest(end_, sink, repairs_, out_);
  }

  void AddSamples(const Key& key, const Track& track) {
    if (track.samples.empty()) return;
    const ThreadId thread = ThreadOf(key);
    const MetricId metric = out_.AddMetric({.name = "samples", .unit = "samples", .sampled = true});
    for (const Track::Sampled& sampled : track.samples) {
      const auto owner = stack_frames_.Resolve(sampled.stack_frame, out_);
      if (!owner) {
        out_.Skip(json_.ErrorHere(
            fmt::format("a sample's frame, {}, is not in \"stackFrames\"", sampled.stack_frame)));
        continue;
      }
      const Sample sample{owner->stack, thread, metric, false, sampled.weight, 1};
      out_.AddSample(sample);
      if (detail_.timeline) out_.AddMoment({sample, sampled.time});
    }
  }

  void AddActivity(const Key& key, Track& track) {
    if (track.marks.empty() && track.readings.empty()) return;
    const ThreadId thread = ThreadOf(key);
    const auto move_in_order = [&](auto& rows, auto& to) {
      std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.time; });
      for (auto& row : rows) to.emplace_back(std::move(row)).thread = thread;
    };
    move_in_order(track.marks, out_.activity().marks);
    move_in_order(track.readings, out_.activity().counters);
  }

  /// Samplers name their threads with spans that take no time.
  void ChooseDefaultMetric() {
    const std::size_t metrics = out_.profile().metrics.size();
    if (!has_time_ && metrics > 0) out_.info().default_metric = MetricId(metrics - 1);
  }

  void Report(DiagnosticCode code, Occurrences occurrences, std::string_view noun,
              fmt::format_string<std::string> sentence) {
    const auto [count, first] = occurrences;
    if (count <= 0) return;
    out_.Report(code,
                fmt::format("{}: {}", input_.name(), fmt::format(sentence, Plural(count, noun))),
                count, first);
  }

  Input& input_;
  Detail detail_;
  ProfileBuilder& out_;
  bool is_list_;
  JsonStream json_;
  V8ProfileReader v8_;
  const JsonScope no_data_;
  TraceEventReader events_;
  TraceEventReader samples_;
  TextCache<FrameId> labels_;
  std::map<Key, Track> tracks_;
  std::map<Key, Track>::iterator last_ = tracks_.end();
  std::map<Key, EmbeddedProfile> profiles_;
  std::map<std::string, std::string> process_names_;
  LinkedTree stack_frames_;
  ThreadSpans::Repairs repairs_;
  std::int64_t end_ = INT64_MIN;
  Occurrences asynchronous_;
  Occurrences backward_;
  bool from_clang_ = false;
  bool has_time_ = false;
};

}  // namespace

Confidence SniffChromeTrace(std::string_view head) {
  const JsonOutline outline(head);
  const bool fits = outline.Has("traceEvents") || outline.Has("/ph") ||
                    outline.Has("stackFrames") || outline.Has("samples//sf");
  if (fits) return Confidence::kCertain;
  // DevTools and PyTorch can put more than a sniffer sees before the events.
  const bool preamble = outline.Has("metadata/dataOrigin") || outline.Has("deviceProperties");
  return preamble ? Confidence::kLikely : Confidence::kNo;
}

void ParseChromeTrace(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  ChromeReader(input, options.detail, out).Run();
}

}  // namespace fg
