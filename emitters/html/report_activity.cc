#include "emitters/html/report_activity.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "analysis/filters/owners.h"
#include "base/apportion.h"
#include "model/units.h"

namespace fg {
namespace {

constexpr std::size_t kMostStateRuns = 120'000;
constexpr std::size_t kMostMarks = 10'000;
constexpr std::size_t kMostReadings = 60'000;
/// A track or counter keeps this many, however many others there are.
constexpr std::size_t kLeastPoints = 16;

/// `state` is a ThreadState, plus the number of states if the thread was idle.
struct StateRun {
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t state = 0;
};

void AddStateRun(StateRun run, std::vector<StateRun>& runs) {
  if (!runs.empty()) run.start = std::max(run.start, runs.back().end);
  if (run.start >= run.end) return;
  if (!runs.empty() && runs.back().state == run.state && runs.back().end == run.start) {
    runs.back().end = run.end;
  } else {
    runs.push_back(run);
  }
}

/// The state that lasts longest in each of about `count` equal steps.
std::vector<StateRun> PrevailingStates(const std::vector<StateRun>& runs, std::size_t count) {
  const std::int64_t end = runs.back().end;
  const std::int64_t step = (end - runs.front().start) / static_cast<std::int64_t>(count) + 1;
  std::vector<StateRun> prevailing;
  auto first = runs.begin();
  for (std::int64_t from = first->start; from < end; from += step) {
    const std::int64_t to = std::min(from + step, end);
    std::array<std::int64_t, 2 * kStateNames.size()> times{};
    while (first->end <= from) ++first;
    for (auto run = first; run != runs.end() && run->start < to; ++run)
      times.at(run->state) += std::min(run->end, to) - std::max(run->start, from);
    const auto* const longest = std::ranges::max_element(times);
    if (*longest > 0) AddStateRun({from, to, longest - times.data()}, prevailing);
  }
  return prevailing;
}

class ActivityWriter {
 public:
  ActivityWriter(const Profile& profile, const ReportThreads& threads, DataWriter& json)
      : profile_(profile), threads_(threads), json_(json) {}

  std::vector<std::string> Write() && {
    json_.Open("activity");
    WriteStates();
    WriteMarks();
    WriteCounters();
    json_.EndObject();
    return std::move(notes_);
  }

 private:
  using Readings = std::vector<const CounterReading*>;

  std::int64_t Offset(WideCost time) const {
    return static_cast<std::int64_t>(std::clamp<WideCost>(time, threads_.origin(), threads_.end()) -
                                     threads_.origin());
  }

  void WriteStates() {
    std::vector<std::vector<StateRun>> tracks(threads_.size() + 1);
    for (const StateSpan& span : profile_.activity.states) {
      tracks[threads_.TrackOf(span.thread)].push_back(
          {Offset(span.time), Offset(WideCost{span.time} + span.duration),
           static_cast<std::int64_t>(span.state) + (span.idle ? std::ssize(kStateNames) : 0)});
    }
    tracks.pop_back();
    std::size_t total = 0;
    for (std::vector<StateRun>& track : tracks) {
      std::ranges::stable_sort(track, {}, &StateRun::start);
      for (const StateRun& run : std::exchange(track, {})) AddStateRun(run, track);
      total += track.size();
    }
    if (total > kMostStateRuns)
      notes_.emplace_back("The timeline shows only the state that prevails in each short stretch.");

    std::vector<std::int64_t> counts;
    std::vector<std::int64_t> gaps;
    std::vector<std::int64_t> lengths;
    std::vector<std::int64_t> states;
    for (std::vector<StateRun>& track : tracks) {
      const std::size_t most = kLeastPoints + track.size() * kMostStateRuns / (total + 1);
      if (total > kMostStateRuns && track.size() > most) track = PrevailingStates(track, most);
      counts.push_back(std::ssize(track));
      for (std::int64_t end = 0; const StateRun& run : track) {
        gaps.push_back(run.start - std::exchange(end, run.end));
        lengths.push_back(run.end - run.start);
        states.push_back(run.state);
      }
    }
    json_.Open("states");
    json_.Packed("count", counts);
    json_.Packed("gap", gaps);
    json_.Packed("length", lengths);
    json_.Packed("state", states);
    json_.EndObject();
  }

  void WriteMarks() {
    std::vector<const Mark*> marks;
    for (const Mark& mark : profile_.activity.marks) {
      if (mark.time >= threads_.origin() && mark.time < threads_.end()) marks.push_back(&mark);
    }
    std::ranges::stable_sort(marks, {}, &Mark::time);
    // Each name keeps its first mark, so that the rare ones outlast the frequent.
    const std::size_t stride = marks.size() / kMostMarks + 1;
    std::map<std::string_view, std::size_t> seen;
    std::size_t written = 0;
    json_.OpenArray("marks");
    for (const Mark* mark : marks) {
      const std::size_t turn = seen.size() < kMostMarks / 4 || seen.contains(mark->name)
                                   ? seen[mark->name]++
                                   : seen[{}]++;
      if (turn % stride != 0) continue;
      json_.StartArray();
      json_.Int64(Offset(mark->time));
      json_.Uint(threads_.TrackOf(mark->thread));
      json_.Text(mark->name);
      json_.EndArray();
      ++written;
    }
    json_.EndArray();
    if (written == marks.size()) return;
    notes_.push_back(fmt::format("The timeline shows {} of {}.",
                                 FormatCount(static_cast<std::int64_t>(written)),
                                 Plural(std::ssize(marks), "mark")));
  }

  void WriteCounters() {
    std::map<std::pair<std::optional<std::int64_t>, std::string_view>, Readings> counters;
    for (const CounterReading& reading : profile_.activity.counters) {
      counters[{ProcessId(profile_.threads[reading.thread]), reading.counter}].push_back(&reading);
    }
    const std::size_t total = profile_.activity.counters.size();
    if (total > kMostReadings)
      notes_.emplace_back("Counters show their highest reading in each short stretch.");
    json_.OpenArray("counters");
    for (auto& [key, readings] : counters) {
      std::ranges::stable_sort(readings, {}, &CounterReading::time);
      const std::size_t most = kLeastPoints + readings.size() * kMostReadings / total;
      WriteCounter(readings, (readings.size() + most - 1) / most);
    }
    json_.EndArray();
  }

  /// Keeps the highest of each `stride` readings.
  void WriteCounter(const Readings& readings, std::size_t stride) {
    const auto value_of = [](const CounterReading* reading) {
      return static_cast<double>(reading->value) / std::pow(10.0, reading->decimals);
    };
    const CounterReading& first = *readings.front();
    const std::optional<std::int64_t> pid = profile_.threads[first.thread].pid;
    json_.StartObject();
    json_.Text("name", first.counter);
    json_.Text("unit", first.unit);
    json_.Text("pid", pid ? std::to_string(*pid) : "");
    std::vector<std::int64_t> gaps;
    std::int64_t last = 0;
    json_.OpenArray("value");
    for (std::size_t i = 0; i < readings.size(); i += stride) {
      const auto part = std::span(readings).subspan(i, std::min(stride, readings.size() - i));
      const std::int64_t time = Offset(part.front()->time);
      gaps.push_back(time - std::exchange(last, time));
      json_.Double(value_of(std::ranges::max(part, {}, value_of)));
    }
    json_.EndArray();
    json_.Packed("gap", gaps);
    json_.EndObject();
  }

  const Profile& profile_;
  const ReportThreads& threads_;
  DataWriter& json_;
  std::vector<std::string> notes_;
};

}  // namespace

std::vector<std::string> WriteActivity(const Profile& profile, const ReportThreads& threads,
                                       DataWriter& json) {
  return ActivityWriter(profile, threads, json).Write();
}

}  // namespace fg
