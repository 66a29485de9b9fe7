#include "analysis/filters/samples.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "analysis/filters/owners.h"
#include "analysis/filters/stacks.h"
#include "analysis/time_window.h"
#include "base/apportion.h"
#include "base/errors.h"
#include "base/pattern.h"
#include "base/text.h"

namespace fg {
namespace {

using ThreadTest = std::function<bool(const Thread&)>;

/// The numbers in "12,13"; none if `text` is anything else.
std::set<std::int64_t> ParseIds(std::string_view text) {
  std::set<std::int64_t> ids;
  for (const std::string_view part : Split(text, ',')) {
    const std::optional<std::int64_t> id = ParseInteger(part);
    if (!id) return {};
    ids.insert(*id);
  }
  return ids;
}

ThreadTest ByThread(const std::string& wanted) {
  if (std::set<std::int64_t> ids = ParseIds(wanted); !ids.empty()) {
    return [ids](const Thread& thread) { return thread.tid && ids.contains(*thread.tid); };
  }
  return [pattern = Pattern(wanted, "--thread")](const Thread& thread) {
    return pattern.FoundIn(thread.name);
  };
}

/// A name takes in the other threads of the process whose main thread has it.
ThreadTest ByProcess(const Profile& profile, const std::string& wanted) {
  std::set<std::int64_t> ids = ParseIds(wanted);
  std::optional<Pattern> pattern;
  if (ids.empty()) {
    pattern.emplace(wanted, "--process");
    for (const Thread& thread : profile.threads) {
      if (thread.pid && thread.pid == thread.tid && pattern->FoundIn(thread.name)) {
        ids.insert(*thread.pid);
      }
    }
  }
  return [ids, pattern](const Thread& thread) {
    const std::optional<std::int64_t> id = ProcessId(thread);
    return (id && ids.contains(*id)) || (pattern && pattern->FoundIn(thread.name));
  };
}

/// "512", "4kb" or "2 ms", in bytes, nanoseconds or plain numbers.
std::optional<double> ParseQuantity(std::string_view text) {
  static constexpr std::pair<std::string_view, double> kUnits[] = {
      {"", 1},   {"b", 1},           {"bytes", 1}, {"kb", 0x1p10}, {"mb", 0x1p20}, {"gb", 0x1p30},
      {"ns", 1}, {"nanoseconds", 1}, {"us", 1e3},  {"ms", 1e6},    {"s", 1e9}};
  const std::size_t digits = std::min(text.find_first_not_of("-.0123456789"), text.size());
  const std::optional<double> number = ParseDouble(text.substr(0, digits));
  const std::string unit = ToLower(Trim(text.substr(digits)));
  for (const auto& [name, size] : kUnits) {
    if (number && unit == name) return *number * size;
  }
  return std::nullopt;
}

/// `LOW:HIGH`, of which either may be left out, or one number.
std::optional<std::pair<double, double>> ParseRange(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::string_view low_text = text.substr(0, colon);
  const std::string_view high_text =
      colon == std::string_view::npos ? text : text.substr(colon + 1);
  if (low_text.empty() && high_text.empty()) return std::nullopt;
  const std::optional<double> low = low_text.empty() ? -HUGE_VAL : ParseQuantity(low_text);
  const std::optional<double> high = high_text.empty() ? HUGE_VAL : ParseQuantity(high_text);
  if (!low || !high) return std::nullopt;
  return std::pair(*low, *high);
}

ThreadTest ByLabel(const std::string& filter, std::string_view flag) {
  const std::size_t equals = filter.find('=');
  const std::string key = equals == std::string::npos ? "" : filter.substr(0, equals);
  const std::string wanted = filter.substr(equals + 1);
  return [key, range = ParseRange(wanted), pattern = Pattern(wanted, flag)](const Thread& thread) {
    return std::ranges::any_of(thread.labels, [&](const auto& label) {
      if (!key.empty() && label.first != key) return false;
      const std::optional<double> number = range ? ParseQuantity(label.second) : std::nullopt;
      if (number) return *number >= range->first && *number <= range->second;
      return pattern.FoundIn(label.second) ||
             (key.empty() && pattern.FoundIn(label.first + ":" + label.second));
    });
  };
}

/// Keeps the samples whose thread passes one of the tests, or none of them. Says whether any
/// thread passed.
bool KeepThreads(Profile& profile, const Transforms::Patterns& patterns, bool wanted,
                 const std::function<ThreadTest(const std::string&)>& make_test,
                 bool also_states = false) {
  if (patterns.empty()) return true;
  if (!profile.has_stacks()) return false;
  Table<ThreadId, bool> passes(profile.threads.size());
  for (const std::string& pattern : patterns) {
    const ThreadTest test = make_test(pattern);
    for (const ThreadId id : passes.ids()) passes[id] = passes[id] || test(profile.threads[id]);
  }
  KeepSamples(profile.stacks(),
              [&](const Sample& sample) { return passes[sample.thread] == wanted; });
  if (also_states) {
    std::erase_if(profile.activity.states,
                  [&](const StateSpan& span) { return !passes[span.thread]; });
  }
  return std::find(passes.begin(), passes.end(), true) != passes.end();
}

/// An event may have no times while others do, as with the sums of perf record --off-cpu.
void DropMomentsWithoutClock(Profile& profile) {
  if (!profile.has_stacks()) return;
  std::vector<Moment>& timeline = profile.stacks().timeline;
  std::map<MetricId, bool> has_clock;
  for (const Moment& moment : timeline) has_clock[moment.sample.metric] |= EndOf(moment) != 0;
  for (const auto& [metric, timed] : has_clock) {
    if (timed) continue;
    Report(profile, {DiagnosticCode::kMissingDetail,
                     fmt::format("{} has no times, so none of it is in the window",
                                 profile.metrics[metric].name)});
  }
  std::erase_if(timeline, [&](const Moment& moment) { return !has_clock[moment.sample.metric]; });
}

WideCost TimeAt(const TimeBound& bound, WideCost first, WideCost last) {
  if (bound.kind == TimeBound::Kind::kClock) return bound.nanoseconds;
  if (bound.kind == TimeBound::Kind::kSinceStart) return first + bound.nanoseconds;
  return first + static_cast<WideCost>(static_cast<double>(last + 1 - first) * bound.percent / 100);
}

}  // namespace

void CheckTagFilter(const std::string& filter, std::string_view flag) { ByLabel(filter, flag); }

void SelectThreads(Profile& profile, const Transforms& transforms) {
  const auto no_match = [&](std::string_view flag, const Transforms::Patterns& patterns,
                            const std::string& choices) {
    return fmt::format("{} {} matches nothing; the profile has: {}", flag,
                       Excerpt(patterns.front()), choices);
  };
  const auto by_process = [&](const std::string& wanted) { return ByProcess(profile, wanted); };
  const auto by_focus = [](const std::string& filter) { return ByLabel(filter, "--tagfocus"); };
  const auto by_ignore = [](const std::string& filter) { return ByLabel(filter, "--tagignore"); };
  const bool must_match = !transforms.allow_no_match || !profile.has_stacks();

  if (!transforms.processes.empty()) NoteMissingPids(profile, "--process acts as --thread");
  if (!KeepThreads(profile, transforms.processes, true, by_process, true) && must_match) {
    throw Error(no_match("--process", transforms.processes, ThreadChoices(profile, true)));
  }
  if (!KeepThreads(profile, transforms.threads, true, ByThread, true) && must_match) {
    throw Error(no_match("--thread", transforms.threads, ThreadChoices(profile, false)));
  }
  if (!KeepThreads(profile, transforms.tag_focus, true, by_focus) && must_match) {
    throw Error(no_match("--tagfocus", transforms.tag_focus, LabelChoices(profile)));
  }
  if (!KeepThreads(profile, transforms.tag_ignore, false, by_ignore)) {
    Report(profile, {DiagnosticCode::kNoMatch,
                     no_match("--tagignore", transforms.tag_ignore, LabelChoices(profile))});
  }
}

void SelectTime(Profile& profile, const Transforms& transforms) {
  if (!transforms.from && !transforms.to) return;
  DropMomentsWithoutClock(profile);
  if (!profile.has_stacks() || profile.stacks().timeline.empty()) {
    throw Error("--from and --to need the time of each sample, which this profile does not record");
  }
  Stacks& stacks = profile.stacks();
  const WideCost first = std::ranges::min(stacks.timeline, {}, &Moment::time).time;
  const WideCost last = EndOf(std::ranges::max(stacks.timeline, {}, EndOf));
  const WideCost from = transforms.from ? TimeAt(*transforms.from, first, last) : first;
  const WideCost to = transforms.to ? TimeAt(*transforms.to, first, last) : last + 1;

  std::vector<Moment> inside;
  stacks.samples.clear();
  for (Moment moment : stacks.timeline) {
    if (!Clip(moment, from, to)) continue;
    inside.push_back(moment);
    stacks.samples.push_back(moment.sample);
  }
  if (inside.empty() && !transforms.allow_no_match) {
    throw Error(
        fmt::format("the time window is empty: the profile lasts {:.3f} s, from @{:.6f} on the "
                    "profiler's clock",
                    static_cast<double>(last - first) / 1e9, static_cast<double>(first) / 1e9));
  }
  stacks.timeline = std::move(inside);
  for (const StateSpan& span : std::exchange(profile.activity.states, {})) {
    Moment part{.time = span.time, .duration = span.duration};
    if (!Clip(part, from, to)) continue;
    profile.activity.states.push_back(
        {span.thread, span.state, part.time, part.duration, span.idle});
  }
  ChangeSamples(stacks, [](Sample&) {});
}

}  // namespace fg
