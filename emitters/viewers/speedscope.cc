// https://github.com/jlfwong/speedscope/blob/main/src/lib/file-format-spec.ts
#include "emitters/viewers/speedscope.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/checked.h"
#include "emitters/viewers/numbering.h"
#include "emitters/viewers/recording.h"
#include "model/stack_tree.h"

namespace fg {
namespace viewers {
namespace {

class SpeedscopeWriter {
 public:
  SpeedscopeWriter(const View& view, const EmitOptions& options, Output& out)
      : options_(options),
        recording_(view, options, /*with_marks=*/false),
        profile_(recording_.profile()),
        metric_(recording_.metric()),
        json_(out),
        functions_(profile_.functions.size()) {}

  void Write() {
    json_.StartObject();
    json_.Member("$schema").Text("https://www.speedscope.app/file-format-schema.json");
    json_.Member("exporter").Text("fgkit");
    json_.Member("name").Text(recording_.title());
    json_.Member("activeProfileIndex").Uint64(recording_.HeaviestLane());
    json_.Member("profiles").StartArray();
    for (const Lane& lane : recording_.lanes()) WriteProfile(lane);
    json_.EndArray();
    json_.Member("shared").StartObject();
    json_.Member("frames").StartArray();
    for (const FunctionId id : functions_.used()) WriteFrame(profile_.functions[id]);
    json_.EndArray();
    json_.EndObject();
    json_.EndObject();
    if (negative_ > 0) {
      options_.note(
          fmt::format("speedscope allows no negative cost, so it lacks {}; -t firefox has all",
                      Plural(negative_, "sample")));
    }
  }

 private:
  void WriteProfile(const Lane& lane) {
    std::vector<Moment> moments = lane.moments;
    negative_ += std::erase_if(moments, [](const Moment& m) { return m.sample.value < 0; });
    // The format has one axis for cost and time, so only a cost in time can leave gaps on it.
    const bool evented = recording_.has_clock() && recording_.NanosecondsPerValue() >= 1;
    const bool has_unit = recording_.NanosecondsPerValue() > 0 || metric_.unit == "bytes";
    json_.StartObject();
    json_.Member("type").Text(evented ? "evented" : "sampled");
    json_.Member("name").Text(recording_.NameOf(lane, /*with_id=*/true));
    json_.Member("unit").Text(has_unit ? std::string_view(metric_.unit) : "none");
    json_.Member("startValue").Int(0);
    std::vector<std::int64_t> events;
    const std::int64_t end = evented ? WriteEvents(moments, events) : WriteSamples(moments);
    json_.Member("endValue").Cost(end, metric_);

    constexpr std::int64_t kExactInDouble = std::int64_t{1} << 50;
    recording_.OpenOwnFields(lane, moments, json_);
    WriteOwnColumn(
        "times", moments, [](const Moment& m) { return m.time; }, json_);
    if (evented || end > kExactInDouble) {
      WriteOwnColumn(
          "values", moments, [](const Moment& m) { return m.sample.value; }, json_);
    }
    if (evented) WriteNumbers("events", events, json_);
    json_.EndObject();
    json_.EndObject();
  }

  /// Sets `path_` to the numbers of a stack's frames.
  void Follow(StackId stack) {
    FramesOf(profile_.stacks().nodes, stack, frames_);
    path_.clear();
    for (const FrameId frame : frames_)
      path_.push_back(functions_(profile_.frames[frame].function));
  }

  /// Returns their total.
  std::int64_t WriteSamples(const std::vector<Moment>& moments) {
    json_.Member("samples").StartArray();
    for (const Moment& moment : moments) {
      Follow(moment.sample.stack);
      json_.StartArray();
      for (const std::int64_t frame : path_) json_.Int64(frame);
      json_.EndArray();
    }
    json_.EndArray();
    std::int64_t total = 0;
    json_.Member("weights").StartArray();
    for (const Moment& moment : moments) {
      json_.Cost(moment.sample.value, metric_);
      Accumulate(total, moment.sample.value);
    }
    json_.EndArray();
    return total;
  }

  /// Each sample is exactly as long as its cost. It starts at its time, or where the last one ends
  /// if that is later or all but the same, since a sampler's jitter would cut every caller apart.
  /// Returns the end, and gives the index of the last event before each sample.
  std::int64_t WriteEvents(const std::vector<Moment>& moments, std::vector<std::int64_t>& events) {
    constexpr double kLatest = 0x1p62;
    const double nanoseconds_per_value = recording_.NanosecondsPerValue();
    std::vector<std::int64_t> open;
    std::int64_t now = 0;
    std::int64_t written = 0;
    const auto write = [&](const char* type, std::int64_t frame) {
      json_.StartObject();
      json_.Member("type").String(type);
      json_.Member("frame").Int64(frame);
      json_.Member("at").Cost(now, metric_);
      json_.EndObject();
      ++written;
    };
    const auto close_down_to = [&](std::size_t depth) {
      for (; open.size() > depth; open.pop_back()) write("C", open.back());
    };
    json_.Member("events").StartArray();
    for (const Moment& moment : moments) {
      const std::int64_t start =
          std::llround(std::min(moment.time / nanoseconds_per_value, kLatest));
      const std::int64_t jitter = moment.duration > 0 || open.empty() ? 0 : moment.sample.value / 2;
      if (start - now > jitter) {
        close_down_to(0);
        now = start;
      }
      Follow(moment.sample.stack);
      close_down_to(std::ranges::mismatch(open, path_).in1 - open.begin());
      while (open.size() < path_.size()) write("O", open.emplace_back(path_[open.size()]));
      events.push_back(written - 1);
      Accumulate(now, moment.sample.value);
    }
    close_down_to(0);
    json_.EndArray();
    return now;
  }

  void WriteFrame(const Function& function) {
    json_.StartObject();
    json_.Member("name").Text(function.name);
    if (function.file != kNoFile) json_.Member("file").Text(profile_.files[function.file]);
    if (function.module != kNoModule) {
      json_.Member("fgkitModule").Text(profile_.modules[function.module].path);
    }
    if (!function.verbatim) json_.Member("fgkitVerbatim").Int(0);
    json_.EndObject();
  }

  const EmitOptions& options_;
  const Recording recording_;
  const Profile& profile_;
  const Metric& metric_;
  JsonWriter json_;
  Numbering<FunctionId> functions_;
  std::vector<FrameId> frames_;
  std::vector<std::int64_t> path_;
  std::int64_t negative_ = 0;
};

}  // namespace
}  // namespace viewers

void EmitSpeedscope(const View& view, const EmitOptions& options, Output& out) {
  viewers::SpeedscopeWriter(view, options, out).Write();
  out.Put('\n');
}

}  // namespace fg
