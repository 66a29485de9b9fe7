#include "emitters/viewers/recording.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "base/checked.h"
#include "emitters/title.h"
#include "model/stack_tree.h"
#include "model/units.h"
#include "model/viewer_fields.h"

namespace fg::viewers {
namespace {

/// The metric's timeline, with the counts that only the totals have. Empty unless it holds every
/// cost, which it does not in a sum of profiles of which only some have times.
std::vector<Moment> WholeTimeline(const Stacks& stacks, MetricId metric) {
  struct Sums {
    std::int64_t value = 0;
    std::int64_t count = 0;
    std::size_t first = 0;
  };
  const auto key_of = [](const Sample& sample) {
    return std::pair(std::uint64_t{Index(sample.stack)} << 32 | Index(sample.thread), sample.cut);
  };
  absl::flat_hash_map<std::pair<std::uint64_t, bool>, Sums> sums;
  std::vector<Moment> moments;
  for (const Moment& moment : stacks.timeline) {
    if (moment.sample.metric != metric) continue;
    Sums& sum =
        sums.try_emplace(key_of(moment.sample), Sums{.first = moments.size()}).first->second;
    Accumulate(sum.value, moment.sample.value);
    Accumulate(sum.count, moment.sample.count);
    moments.push_back(moment);
  }
  if (moments.empty()) return {};
  for (const Sample& sample : stacks.samples) {
    if (sample.metric != metric) continue;
    const auto [entry, added] = sums.try_emplace(key_of(sample), Sums{.first = moments.size()});
    if (added) {
      Moment empty{sample, moments.front().time};
      empty.sample.value = empty.sample.count = 0;
      moments.push_back(empty);
    }
    entry->second.value = CheckedSubtract(entry->second.value, sample.value);
    entry->second.count = CheckedSubtract(entry->second.count, sample.count);
  }
  for (const auto& [key, excess] : sums) {
    std::int64_t& count = moments[excess.first].sample.count;
    count = CheckedSubtract(count, excess.count);
    if (excess.value != 0 || count < 0) return {};
  }
  return moments;
}

/// Callees stay together under their caller, so that a chart by time is a flame graph.
std::vector<Moment> TotalsInTreeOrder(const Stacks& stacks, MetricId metric) {
  Table<StackId, std::uint32_t> ranks(stacks.nodes.size());
  std::uint32_t next = 0;
  StackChildren(stacks.nodes).Walk([&](StackId stack) { ranks[stack] = next++; }, [](StackId) {});
  std::vector<Moment> moments;
  for (const Sample& sample : stacks.samples) {
    if (sample.metric == metric) moments.push_back({sample});
  }
  std::ranges::stable_sort(moments, {}, [&](const Moment& m) { return ranks[m.sample.stack]; });
  return moments;
}

void WriteThread(const Thread& thread, JsonWriter& json) {
  json.StartObject();
  json.Member("name").Text(thread.name);
  json.Member("pid").Count(thread.pid);
  json.Member("tid").Count(thread.tid);
  json.Member("labels").StartObject();
  for (const auto& [key, value] : thread.labels) {
    json.Text(key);
    json.Text(value);
  }
  json.EndObject();
  json.EndObject();
}

void WriteMetric(const Metric& metric, JsonWriter& json) {
  json.StartObject();
  json.Member("name").Text(metric.name);
  json.Member("unit").Text(metric.unit);
  json.Member("decimals").Int(metric.decimals);
  json.Member("kind").Text(kViewerMetricKinds.at(static_cast<std::size_t>(metric.kind)));
  json.Member("period").Int64(metric.period);
  json.Member("sampled").Int(metric.sampled ? 1 : 0);
  json.Member("moreIsWorse").Int(metric.more_is_worse ? 1 : 0);
  json.EndObject();
}

void WriteShortest(const char* name, std::vector<std::int64_t> column, JsonWriter& json) {
  if (!column.empty() && std::ranges::count(column, column[0]) == std::ssize(column)) {
    column.resize(1);
  }
  WriteNumbers(name, column, json);
}

}  // namespace

Recording::Recording(const View& view, const EmitOptions& options, bool with_marks)
    : view_(StacksOf(view)),
      title_(options.title.empty() ? PictureTitle("Profile", ProgramOf(profile()), metric())
                                   : options.title) {
  std::vector<Moment> moments = WholeTimeline(profile().stacks(), view_.metric);
  if (moments.empty()) moments = TotalsInTreeOrder(profile().stacks(), view_.metric);
  std::erase_if(moments,
                [](const Moment& m) { return m.sample.value == 0 && m.sample.count == 0; });
  has_clock_ =
      std::ranges::any_of(moments, [](const Moment& m) { return m.time != 0 || m.duration != 0; });
  std::span<const Mark> marks;
  if (has_clock_) {
    std::ranges::stable_sort(moments, {}, &Moment::time);
    origin_ = moments.front().time;
    if (with_marks) marks = profile().activity.marks;
    for (const Mark& mark : marks) origin_ = std::min(origin_, mark.time);
  } else {
    options.note("the profile has no times, so the viewer's timeline is synthetic");
  }
  if (profile().info.estimated) options.note("the stacks are estimated from a call graph");

  using Key =
      std::tuple<std::optional<std::int64_t>, std::optional<std::int64_t>, std::string_view>;
  std::map<Key, Lane> lanes;
  Table<ThreadId, Lane*> lane_of(profile().threads.size());
  const auto lane_for = [&](ThreadId id) -> Lane& {
    if (lane_of[id] == nullptr) {
      const Thread& thread = profile().threads[id];
      lane_of[id] = &lanes[{thread.pid, thread.tid, thread.tid ? std::string_view() : thread.name}];
    }
    lane_of[id]->thread = id;
    return *lane_of[id];
  };
  for (const Mark& mark : marks) lane_for(mark.thread).marks.push_back(&mark);
  for (Moment& moment : moments) {
    moment.time = CheckedSubtract(moment.time, origin_);
    lane_for(moment.sample.thread).moments.push_back(moment);
  }
  for (auto& [key, lane] : lanes) lanes_.push_back(std::move(lane));
  if (lanes_.empty()) lanes_.emplace_back();
}

std::size_t Recording::HeaviestLane() const {
  std::vector<double> totals(lanes_.size());
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    for (const Moment& moment : lanes_[i].moments) totals[i] += moment.sample.value;
  }
  return std::ranges::max_element(totals) - totals.begin();
}

double Recording::NanosecondsPerValue() const {
  return InUnits(NanosecondsPer(metric().unit).value_or(0), metric());
}

std::string Recording::NameOf(const Lane& lane, bool with_id) const {
  const Thread& thread = profile().threads[lane.thread];
  std::string name = !thread.name.empty() ? thread.name : thread.tid ? "thread" : "all threads";
  if (thread.tid && (with_id || thread.name.empty())) name += fmt::format(" {}", *thread.tid);
  if (profile().info.estimated) {
    return name + (has_clock_ ? " (estimated stacks)" : " (synthetic order, estimated stacks)");
  }
  return has_clock_ ? name : name + " (synthetic order)";
}

void Recording::OpenOwnFields(const Lane& lane, std::span<const Moment> moments,
                              JsonWriter& json) const {
  const ProfileInfo& info = profile().info;
  json.Member(kViewerFieldsKey).StartObject();
  WriteMetric(metric(), json.Member("metric"));
  json.Member("command").Text(info.command);
  json.Member("estimated").Int(info.estimated ? 1 : 0);
  json.Member("threadRoots").Int(info.thread_roots ? 1 : 0);
  json.Member("origin").Int64(origin_);

  absl::flat_hash_map<ThreadId, std::int64_t> numbers;
  std::vector<std::int64_t> rows;
  rows.reserve(moments.size());
  json.Member("threads").StartArray();
  for (const Moment& moment : moments) {
    const auto [entry, added] = numbers.try_emplace(moment.sample.thread, numbers.size());
    if (added) WriteThread(profile().threads[moment.sample.thread], json);
    rows.push_back(entry->second);
  }
  if (moments.empty()) WriteThread(profile().threads[lane.thread], json);
  json.EndArray();
  WriteShortest("rows", std::move(rows), json);
  WriteOwnColumn(
      "counts", moments, [](const Moment& m) { return m.sample.count; }, json);
  WriteOwnColumn(
      "durations", moments, [](const Moment& m) { return m.duration; }, json);
  WriteOwnColumn(
      "cuts", moments, [](const Moment& m) { return std::int64_t{m.sample.cut}; }, json);
}

void WriteNumbers(const char* name, std::span<const std::int64_t> numbers, JsonWriter& json) {
  json.Member(name).StartArray();
  for (const std::int64_t number : numbers) json.Int64(number);
  json.EndArray();
}

void WriteOwnColumn(const char* name, std::span<const Moment> moments,
                    std::int64_t (*field)(const Moment&), JsonWriter& json) {
  std::vector<std::int64_t> column(moments.size());
  std::ranges::transform(moments, column.begin(), field);
  WriteShortest(name, std::move(column), json);
}

}  // namespace fg::viewers
