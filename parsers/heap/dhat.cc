#include "parsers/heap/dhat.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "parsers/common/places.h"
#include "parsers/heap/heap_stacks.h"
#include "parsers/json/stream.h"

namespace fg {
namespace {

/// The numbers of a program point that are read. The first four are in the order of HeapMetric.
constexpr std::array<std::string_view, 6> kDhatKeys{"gb", "eb", "tb", "tbk", "rb", "wb"};

/// "src/main.rs:12:5" in the crate's files has a column too.
std::string WithoutColumn(std::string_view text) {
  std::string_view rest = text;
  if (!ConsumeSuffix(rest, ")")) return std::string(text);
  const std::size_t column = rest.rfind(':');
  if (column == std::string_view::npos || !IsDigits(rest.substr(column + 1)))
    return std::string(text);
  rest = rest.substr(0, column);
  return IsDigits(rest.substr(rest.rfind(':') + 1)) ? fmt::format("{})", rest) : std::string(text);
}

class DhatReader {
 public:
  DhatReader(Input& input, const Detail& detail, ProfileBuilder& out)
      : json_(input), detail_(detail), out_(out) {}

  void Run() {
    ReadDocument();
    out_.info().command = settings_["cmd"];
    using enum HeapMetric;
    const bool is_heap = settings_["mode"].ends_with("heap");
    HeapStacks heap(out_, is_heap ? std::vector{kPeak, kUnfreed, kAllocated, kAllocations}
                                  : std::vector<HeapMetric>());
    const std::array<std::optional<MetricId>, kDhatKeys.size()> others = AddOtherMetrics(is_heap);
    for (const Point& point : points_) {
      if (!SetFrames(point)) continue;
      const StackId stack = heap.AddStack(frames_);
      for (std::size_t i = 0; i < kDhatKeys.size(); ++i) {
        if (others[i] && point.values[i] != 0) {
          out_.AddSample({.stack = stack, .metric = *others[i], .value = point.values[i]});
        } else if (is_heap && i <= static_cast<std::size_t>(kAllocations)) {
          heap.Add(stack, static_cast<HeapMetric>(i), point.values[i]);
        }
      }
    }
  }

 private:
  struct Point {
    std::array<std::int64_t, kDhatKeys.size()> values{};
    std::vector<std::int64_t> frames;  ///< Innermost first.
  };

  void ReadDocument() {
    const JsonScope frames{.on_value = [&](auto, std::string_view text) {
      points_.back().frames.push_back(json_.Integer(text, "a frame's number"));
    }};
    const JsonScope point{.children = {{"fs", &frames}},
                          .on_open = [&](auto) { points_.emplace_back(); },
                          .on_value =
                              [&](std::string_view key, std::string_view text) {
                                const auto* known = std::ranges::find(kDhatKeys, key);
                                if (known == kDhatKeys.end()) return;
                                const auto i = static_cast<std::size_t>(known - kDhatKeys.begin());
                                points_.back().values[i] = json_.Integer(text, key);
                                has_accesses_ |= key == "rb";
                              }};
    const JsonScope points{.children = {{JsonScope::kAny, &point}}};
    const JsonScope table{
        .on_value = [&](auto, std::string_view text) { texts_.push_back(WithoutColumn(text)); }};
    json_.Read({.children = {{"pps", &points}, {"ftbl", &table}},
                .on_value = [&](std::string_view key, std::string_view text) {
                  if (key == "dhatFileVersion" && text != "2") {
                    throw json_.ErrorHere(
                        fmt::format("only version 2 is known, not {}", Excerpt(text)));
                  }
                  settings_[std::string(key)] = text;
                }});
  }

  std::array<std::optional<MetricId>, kDhatKeys.size()> AddOtherMetrics(bool is_heap) {
    const auto add = [&](const char* name, const std::string& unit) {
      return out_.AddMetric({.name = name, .unit = unit.empty() ? "count" : unit});
    };
    if (is_heap && !has_accesses_) return {};
    if (is_heap) return {{{}, {}, {}, {}, add("heap-read", "bytes"), add("heap-written", "bytes")}};
    if (settings_["mode"] == "copy")
      return {{{}, {}, add("copied", "bytes"), add("copies", "calls")}};
    return {{{}, {}, add("units", settings_["bsu"]), add("events", "events")}};
  }

  bool SetFrames(const Point& point) {
    const auto is_unknown = [&](std::int64_t i) { return i < 0 || i >= std::ssize(texts_); };
    if (std::ranges::any_of(point.frames, is_unknown) || std::ranges::min(point.values) < 0) {
      out_.Skip(json_.ErrorHere("a program point has a negative size, or a frame not in \"ftbl\""));
      return false;
    }
    frames_.clear();
    known_.resize(2 * texts_.size());
    std::string_view caller;
    for (auto index = point.frames.rbegin(); index != point.frames.rend(); ++index) {
      const std::string_view text = texts_[static_cast<std::size_t>(*index)];
      // An inlined function has the address of the one around it.
      const std::string_view address = text.substr(0, text.find(' ') + 1);
      const bool inlined =
          address.starts_with("0x") && caller.starts_with(address) && caller != text;
      std::optional<FrameId>& frame =
          known_[2 * static_cast<std::size_t>(*index) + (inlined ? 1 : 0)];
      if (!frame) {
        Place place = ParseValgrindFrame(text);
        place.inlined = inlined;
        frame = AddPlace(place, detail_, out_);
      }
      PushFrame(frames_, *frame);
      caller = text;
    }
    return true;
  }

  JsonStream json_;
  Detail detail_;
  ProfileBuilder& out_;
  std::map<std::string, std::string> settings_;
  std::vector<Point> points_;
  std::vector<std::string> texts_;
  bool has_accesses_ = false;
  std::vector<std::optional<FrameId>> known_;  ///< Two for each text: as called, and as inlined.
  std::vector<FrameId> frames_;
};

}  // namespace

Confidence SniffDhat(std::string_view head) {
  const JsonOutline outline(head);
  if (outline.Has("dhatFileVersion")) return Confidence::kCertain;
  return outline.Has("ftbl") || outline.Has("pps//tbk") ? Confidence::kLikely : Confidence::kNo;
}

void ParseDhat(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  DhatReader(input, options.detail, out).Run();
}

}  // namespace fg
