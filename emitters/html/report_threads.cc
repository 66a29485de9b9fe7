#include "emitters/html/report_threads.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "analysis/filters/owners.h"
#include "analysis/time_window.h"

namespace fg {
namespace {

/// As text, since a script's numbers have only 53 bits.
std::string DigitsOf(std::optional<std::int64_t> number) {
  return number ? std::to_string(*number) : "";
}

bool IsIdleRow(const Thread& thread) {
  return std::ranges::any_of(thread.labels,
                             [](const auto& label) { return label.first == kIdleLabel; });
}

}  // namespace

ReportThreads::ReportThreads(const View& view) : view_(view), profile_(*view.profile) {
  Table<ThreadId, char> used(profile_.threads.size());
  for (const Sample& sample : profile_.stacks().samples) used[sample.thread] = 1;
  // Filters select only samples, so the threads that they dropped still have their activity.
  if (view.history->phrases.empty()) {
    for (const StateSpan& span : profile_.activity.states) used[span.thread] = 1;
    for (const Mark& mark : profile_.activity.marks) {
      if (mark.thread != kNoThread) used[mark.thread] = 1;
    }
  }

  const auto key_of = [](const Thread& thread) {
    return std::tuple(thread.pid, thread.tid, thread.tid ? std::string_view() : thread.name);
  };
  std::map<decltype(key_of(Thread{})), ThreadId> last_rows;
  for (const ThreadId id : used.ids()) {
    if (used[id] == 0) continue;
    last_rows[key_of(profile_.threads[id])] = id;
    has_labels_ |= !profile_.threads[id].labels.empty();
  }
  std::map<decltype(key_of(Thread{})), std::uint32_t> numbers;
  for (const auto& [key, row] : last_rows) {
    numbers[key] = static_cast<std::uint32_t>(tracks_.size());
    tracks_.push_back(row);
  }
  for (const Thread& thread : profile_.threads) {
    const auto number = numbers.find(key_of(thread));
    track_of_.Add(number != numbers.end() ? number->second : static_cast<std::uint32_t>(size()));
  }
  MeasureTime();
}

void ReportThreads::MeasureTime() {
  const auto cover = [&](std::int64_t time, std::int64_t duration) {
    origin_ = std::min(origin_, time);
    const WideCost end = WideCost{time} + std::max<std::int64_t>(duration, 1);
    end_ = std::max(end_, static_cast<std::int64_t>(std::min<WideCost>(end, INT64_MAX)));
  };
  const std::vector<Moment>& moments = profile_.stacks().timeline;
  Table<MetricId, char> timed(profile_.metrics.size());
  for (const Moment& moment : moments) {
    if (EndOf(moment) != 0) timed[moment.sample.metric] = 1;
  }
  for (const Moment& moment : moments) {
    if (timed[moment.sample.metric] != 0) cover(moment.time, moment.duration);
  }
  first_sample_ = origin_;
  if (!has_clock() || view_.history->phrases.empty()) {
    for (const StateSpan& span : profile_.activity.states) cover(span.time, span.duration);
    for (const Mark& mark : profile_.activity.marks) cover(mark.time, 0);
    for (const CounterReading& reading : profile_.activity.counters) cover(reading.time, 0);
  }
  // One instant is no timeline, and nor are times that cannot be of one run.
  const WideCost length = WideCost{end_} - origin_;
  if (length <= 1 || length >= WideCost{1} << 53) end_ = origin_;
}

void ReportThreads::Write(DataWriter& json) const {
  json.Open("threads");
  WriteTracks(json);
  WriteLabels(json);
  json.EndObject();
  if (!has_clock()) return;
  json.Open("clock");
  json.Text("origin", DigitsOf(origin_));
  json.Number("length", static_cast<double>(end_ - origin_));
  // --from counts from the first sample, which may be one that was left out as idle.
  json.Flag("fromFirstSample",
            origin_ == first_sample_ && std::ranges::none_of(profile_.threads, IsIdleRow));
  json.EndObject();
}

void ReportThreads::WriteTracks(DataWriter& json) const {
  const Table<ThreadId, std::string> processes = ProcessNames(profile_);
  const auto write = [&](const char* key, auto text_of) {
    json.OpenArray(key);
    for (const ThreadId row : tracks_) json.Text(text_of(profile_.threads[row], row));
    json.EndArray();
  };
  write("name", [](const Thread& thread, ThreadId) { return thread.name; });
  write("pid", [](const Thread& thread, ThreadId) { return DigitsOf(thread.pid); });
  write("tid", [](const Thread& thread, ThreadId) { return DigitsOf(thread.tid); });
  write("group", [&](const Thread& thread, ThreadId row) {
    return thread.pid ? processes[row] : RootName(view_, thread.name);
  });
}

void ReportThreads::WriteLabels(DataWriter& json) const {
  if (!has_labels_) return;
  std::map<std::pair<std::string, std::string>, std::uint32_t> numbers;
  for (const Thread& thread : profile_.threads) {
    for (const auto& label : thread.labels) numbers[label];
  }
  json.OpenArray("labels");
  for (std::uint32_t next = 0; auto& [label, number] : numbers) {
    number = next++;
    json.StartArray();
    json.Text(label.first);
    json.Text(label.second);
    json.EndArray();
  }
  json.EndArray();
  json.OpenArray("labelsOfRow");
  for (const Thread& thread : profile_.threads) {
    json.StartArray();
    for (const auto& label : thread.labels) json.Uint(numbers.at(label));
    json.EndArray();
  }
  json.EndArray();
}

}  // namespace fg
