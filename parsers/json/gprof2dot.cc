#include "parsers/json/gprof2dot.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/limits.h"
#include "parsers/common/numbers.h"
#include "parsers/common/places.h"
#include "parsers/json/indexed_stacks.h"

namespace fg {
namespace {

constexpr int kMostDecimals = 9;

std::string UnitOf(std::string_view written) {
  std::string unit = ToLower(written);
  if (const auto decimals = DecimalsToNanoseconds(unit)) {
    constexpr const char* kNames[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    return kNames[*decimals / 3];
  }
  return unit.empty() ? "count" : unit;
}

class Gprof2dotReader {
 public:
  Gprof2dotReader(Input& input, ProfileBuilder& out) : json_(input), out_(out) {}

  void Run() {
    ReadDocument();
    std::vector<MetricId> ids;
    for (std::size_t i = 0; i < decimals_.size(); ++i) ids.push_back(AddMetric(i));
    const auto resolved = stacks_.Resolve(frames_, out_);
    for (const Cost& cost : costs_) {
      if (!resolved[cost.stack]) {
        out_.Skip(json_.ErrorHere("a call chain has a function that is not in \"functions\""));
        continue;
      }
      out_.AddSample({.stack = *resolved[cost.stack],
                      .metric = ids[cost.column],
                      .value = RoundToFixed(cost.value, decimals_[cost.column])});
    }
  }

 private:
  struct Cost {
    StackId stack;
    std::uint32_t column;
    double value;
  };

  void ReadDocument() {
    const JsonScope metric{.on_open = [&](auto) { metrics_.emplace_back(); },
                           .on_value =
                               [&](std::string_view key, std::string_view text) {
                                 if (key == "description") metrics_.back().name = text;
                                 if (key == "unit") metrics_.back().unit = text;
                               }};
    std::string name;
    std::string module;
    const JsonScope function{
        .on_open = [&](auto) { name = module = ""; },
        .on_value =
            [&](std::string_view key, std::string_view text) {
              if (key == "name") name = text;
              if (key == "module") module = text;
            },
        .on_close =
            [&] { frames_.push_back(AddPlace({.name = name, .module = module}, {}, out_)); }};
    const JsonScope chain = stacks_.IndexScope(json_);
    const JsonScope cost{.on_value = [&](auto, std::string_view text) {
      if (values_.size() == kMaxMetrics) throw json_.ErrorHere("this event has too many costs");
      values_.push_back(json_.Number(text, "a cost"));
    }};
    const JsonScope event{.children = {{"callchain", &chain}, {"cost", &cost}},
                          .on_close = [&] { CloseEvent(); }};
    const JsonScope metrics{.children = {{JsonScope::kAny, &metric}}};
    const JsonScope functions{.children = {{JsonScope::kAny, &function}}};
    const JsonScope events{.children = {{JsonScope::kAny, &event}}};
    json_.Read({.children = {{"costs", &metrics}, {"functions", &functions}, {"events", &events}},
                .on_value = [&](std::string_view key, std::string_view text) {
                  if (key != "version" || ParseDouble(text) == 0) return;
                  throw json_.ErrorHere(
                      fmt::format("only version 0 is known, not {}", Excerpt(text)));
                }});
  }

  void CloseEvent() {
    if (values_.empty() || *std::ranges::min_element(values_) < 0) {
      out_.Skip(json_.ErrorHere("this event has no cost, or a negative one"));
      values_.clear();
    }
    const StackId stack = stacks_.TakeLeafFirst();
    decimals_.resize(std::max(decimals_.size(), values_.size()));
    for (std::uint32_t column = 0; column < values_.size(); ++column) {
      decimals_[column] = std::max(decimals_[column], DecimalsOf(values_[column], kMostDecimals));
      costs_.push_back({stack, column, values_[column]});
    }
    values_.clear();
  }

  /// Columns are never added together, even if they are described alike.
  MetricId AddMetric(std::size_t column) {
    Metric metric = column < metrics_.size() ? metrics_[column] : Metric{};
    const auto& taken = out_.profile().metrics;
    if (metric.name.empty() || std::ranges::count(taken, metric.name, &Metric::name) > 0) {
      metric.name = column == 0 ? "cost" : fmt::format("cost{}", column + 1);
    }
    metric.unit = UnitOf(metric.unit);
    metric.decimals = decimals_[column];
    return out_.AddMetric(metric);
  }

  JsonStream json_;
  ProfileBuilder& out_;
  IndexedStacks stacks_;
  std::vector<Metric> metrics_;
  std::vector<int> decimals_;  ///< By column.
  std::vector<FrameId> frames_;
  std::vector<Cost> costs_;
  std::vector<double> values_;
};

}  // namespace

Confidence SniffGprof2dotJson(std::string_view head) {
  const JsonOutline outline(head);
  if (outline.Has("events//callchain")) return Confidence::kCertain;
  const bool fits = outline.Has("functions") && (outline.Has("costs") || outline.Has("version"));
  return fits ? Confidence::kLikely : Confidence::kNo;
}

void ParseGprof2dotJson(Input& input, const ParseOptions&, ProfileBuilder& out) {
  Gprof2dotReader(input, out).Run();
}

}  // namespace fg
