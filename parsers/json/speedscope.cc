#include "parsers/json/speedscope.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "base/checked.h"
#include "model/viewer_fields.h"
#include "parsers/common/numbers.h"
#include "parsers/common/places.h"
#include "parsers/json/definitions.h"
#include "parsers/json/indexed_stacks.h"
#include "parsers/json/own_fields.h"

namespace fg {
namespace {

constexpr int kMostWeightDecimals = 6;

/// One of a file's profiles. Events are kept as samples: each lasts until the next.
struct Recording {
  std::string name;
  std::string unit;
  bool evented = false;
  double start = 0;
  double end = 0;
  std::vector<StackId> stacks;
  std::vector<double> values;  ///< The weights of samples, or the times of events.
  std::unique_ptr<OwnFields> own;
};

struct ListedFrame {
  Definitions::Definition place;
  /// V8's frames have a column, and say where a function starts. py-spy's have none, and give the
  /// line that was running.
  bool is_definition = false;
  // Only our own files say these.
  std::string module;
  bool verbatim = true;
};

class SpeedscopeReader {
 public:
  SpeedscopeReader(Input& input, const Detail& detail, ProfileBuilder& out)
      : json_(input), detail_(detail), out_(out) {}

  void Run() {
    ReadDocument();
    resolved_ = stacks_.Resolve(AddFrames(), out_);
    for (const Recording& recording : recordings_) Add(recording);
  }

 private:
  void ReadDocument() {
    const JsonScope frame{.on_open = [&](auto) { frames_.emplace_back(); },
                          .on_value = [&](auto key, auto text) { ReadFrameField(key, text); }};
    JsonScope sample = stacks_.IndexScope(json_);
    sample.on_close = [&] { recordings_.back().stacks.push_back(stacks_.TakeRootFirst()); };
    const JsonScope weights{.on_value = [&](auto, auto text) {
      recordings_.back().values.push_back(json_.Number(text, "a weight"));
    }};
    const JsonScope event{.on_open = [&](auto) { event_ = {}; },
                          .on_value = [&](auto key, auto text) { ReadEventField(key, text); },
                          .on_close = [&] { CloseEvent(); }};
    const JsonScope frames{.children = {{JsonScope::kAny, &frame}}};
    const JsonScope samples{.children = {{JsonScope::kAny, &sample}}};
    const JsonScope events{.children = {{JsonScope::kAny, &event}}};
    const OwnFieldsReader own(
        json_, [&]() -> auto& { return recordings_.back().own; });
    const JsonScope profile{
        .children = {{"samples", &samples},
                     {"weights", &weights},
                     {"events", &events},
                     {kViewerFieldsKey, &own.scope()}},
        .on_open = [&](auto) { OpenRecording(); },
        .on_value = [&](auto key, auto text) { ReadRecordingField(key, text); }};
    const JsonScope profiles{.children = {{JsonScope::kAny, &profile}}};
    const JsonScope shared{.children = {{"frames", &frames}}};
    json_.Read({.children = {{"shared", &shared}, {"profiles", &profiles}}});
  }

  void ReadFrameField(std::string_view key, std::string_view text) {
    ListedFrame& frame = frames_.back();
    if (key == "name") frame.place.name = text;
    if (key == "file") frame.place.file = text;
    if (key == "fgkitModule") frame.module = text;
    if (key == "fgkitVerbatim") frame.verbatim = text == "1";
    if (key == "line") frame.place.line = ParseLineNumber(text);
    if (key == "col" && IsDigits(text)) {
      frame.place.column = ParseLineNumber(text);
      frame.is_definition = true;
    }
  }

  std::vector<FrameId> AddFrames() {
    Definitions definitions;
    for (const ListedFrame& frame : frames_) {
      if (frame.is_definition) definitions.Add(frame.place);
    }
    std::vector<FrameId> ids;
    ids.reserve(frames_.size());
    for (const auto& [place, is_definition, module, verbatim] : frames_) {
      const Place line{.name = place.name,
                       .module = module,
                       .file = place.file,
                       .line = place.line,
                       .verbatim = verbatim};
      ids.push_back(is_definition ? definitions.FrameOf(definitions.Add(place), out_)
                                  : AddPlace(line, detail_, out_));
    }
    return ids;
  }

  void OpenRecording() {
    recordings_.emplace_back();
    open_ = kRootStack;
    depth_ = 0;
  }

  void ReadRecordingField(std::string_view key, std::string_view text) {
    Recording& recording = recordings_.back();
    if (key == "name") recording.name = text;
    if (key == "unit") recording.unit = text;
    if (key == "type") recording.evented = text == "evented";
    if (key == "startValue") recording.start = json_.Number(text, "startValue");
    if (key == "endValue") recording.end = json_.Number(text, "endValue");
  }

  void ReadEventField(std::string_view key, std::string_view text) {
    if (key == "type") event_.opens = text == "O";
    if (key == "at") event_.at = json_.Number(text, "an event's time");
    if (key == "frame") event_.frame = IndexedStacks::ParseIndex(text, json_);
  }

  void CloseEvent() {
    Recording& recording = recordings_.back();
    if (!event_.at || !event_.frame) {
      return out_.Skip(json_.ErrorHere("this event lacks \"at\" or \"frame\""));
    }
    if (!recording.values.empty() && *event_.at < recording.values.back()) {
      throw json_.ErrorHere("this event is earlier than the last, which the format forbids");
    }
    const StackNode innermost = stacks_.tree().nodes()[open_];
    if (event_.opens) {
      open_ = stacks_.tree().Add(open_, *event_.frame);
      CheckStackDepth(++depth_);
    } else if (open_ != kRootStack && innermost.frame == *event_.frame) {
      open_ = innermost.parent;
      --depth_;
    } else {
      throw json_.ErrorHere("this event closes a frame that is not the innermost");
    }
    recording.stacks.push_back(open_);
    recording.values.push_back(*event_.at);
  }

  /// The metric of `recording`'s unit, and the decimals that turn its values into stored ones.
  std::pair<MetricId, int> MetricOf(const Recording& recording) {
    if (const auto decimals = DecimalsToNanoseconds(recording.unit)) {
      return {out_.AddMetric({.name = "time", .unit = "nanoseconds"}), *decimals};
    }
    Metric metric{.name = "weight", .unit = "count"};
    if (recording.unit == "bytes") metric = {.name = "bytes", .unit = "bytes"};
    for (const double value : recording.values) {
      metric.decimals = std::max(metric.decimals, DecimalsOf(value, kMostWeightDecimals));
    }
    const MetricId id = out_.AddMetric(metric);
    return {id, out_.profile().metrics[id].decimals};
  }

  /// Adds a profile that we wrote. False if it has been changed since.
  bool AddOwn(const Recording& recording) {
    const OwnFields& own = *recording.own;
    const std::vector<std::int64_t>& events = own.Column("events");
    const std::size_t size = recording.evented ? events.size() : recording.stacks.size();
    const auto is_listed = [&](std::int64_t event) {
      return event >= 0 && event < std::ssize(recording.stacks);
    };
    if (size == 0 || !own.Fits(size) || !std::ranges::all_of(events, is_listed)) return false;
    OwnSamples samples(own, detail_, out_);
    const bool needs_weights = own.Column("values").empty();
    for (std::size_t i = 0; i < size; ++i) {
      if (const auto stack = resolved_[recording.stacks[recording.evented ? events[i] : i]]) {
        const double weight = needs_weights && !recording.evented ? recording.values[i] : 0;
        samples.Add(i, *stack, RoundToFixed(weight, own.metric.decimals), 0);
      } else {
        out_.Skip(json_.ErrorHere("a stack has a frame that is not listed"));
      }
    }
    return true;
  }

  void Add(const Recording& recording) {
    if (recording.stacks.size() != recording.values.size()) {
      throw json_.ErrorHere(fmt::format("the profile {} has {} samples but {} weights",
                                        Excerpt(recording.name), recording.stacks.size(),
                                        recording.values.size()));
    }
    if (recording.stacks.empty() || (recording.own && AddOwn(recording))) return;
    const auto [metric, decimals] = MetricOf(recording);
    const bool timeline = detail_.timeline && DecimalsToNanoseconds(recording.unit);
    Sample sample{.thread = out_.AddThread({.name = recording.name}), .metric = metric};
    std::int64_t time = RoundToFixed(recording.start, decimals);
    for (std::size_t i = 0; i < recording.stacks.size(); ++i) {
      sample.value = RoundToFixed(recording.values[i], decimals);
      if (recording.evented) {
        const bool last = i + 1 == recording.values.size();
        time = sample.value;
        const double until = last ? recording.end : recording.values[i + 1];
        sample.value = CheckedSubtract(RoundToFixed(until, decimals), time);
        if (recording.stacks[i] == kRootStack || sample.value <= 0) continue;
      }
      const std::optional<StackId> stack = resolved_[recording.stacks[i]];
      if (!stack || sample.value < 0) {
        out_.Skip(json_.ErrorHere("a stack has a frame that is not listed, or a negative weight"));
        continue;
      }
      sample.stack = *stack;
      out_.AddSample(sample);
      if (timeline) out_.AddMoment({sample, time, sample.value});
      Accumulate(time, sample.value);
    }
  }

  JsonStream json_;
  Detail detail_;
  ProfileBuilder& out_;
  IndexedStacks stacks_;
  Table<StackId, std::optional<StackId>> resolved_;
  std::vector<ListedFrame> frames_;
  std::vector<Recording> recordings_;

  // What is being read.
  struct {
    bool opens = false;
    std::optional<double> at;
    std::optional<FrameId> frame;
  } event_;
  StackId open_ = kRootStack;
  std::size_t depth_ = 0;
};

}  // namespace

Confidence SniffSpeedscope(std::string_view head) {
  const JsonOutline outline(head);
  const bool fits = outline.Has("shared/frames") || outline.Has("profiles//startValue") ||
                    outline.Has("profiles//endValue") || outline.Has("profiles//samples") ||
                    outline.Has("profiles//events");
  return fits ? Confidence::kCertain : Confidence::kNo;
}

void ParseSpeedscope(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  SpeedscopeReader(input, options.detail, out).Run();
}

}  // namespace fg
