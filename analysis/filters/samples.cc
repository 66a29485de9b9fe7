#include "analysis/filters/samples.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "analysis/filters/stacks.h"
#include "base/apportion.h"
#include "base/errors.h"
#include "base/pattern.h"
#include "base/text.h"

namespace fg {
namespace {

using ThreadTest = std::function<bool(const Thread&)>;

/// "a, b, c", or what to say if there is nothing to choose from.
std::string Choices(const std::set<std::string>& all) {
  constexpr std::size_t kMostNamed = 12;
  if (all.empty()) return "none";
  std::vector<std::string> named(all.begin(), all.end());
  if (named.size() > kMostNamed) {
    named[kMostNamed] = fmt::format("and {} more", named.size() - kMostNamed);
    named.resize(kMostNamed + 1);
  }
  return Join(named, ", ");
}

std::string IdText(std::optional<std::int64_t> id) { return id ? std::to_string(*id) : "?"; }

/// perf script prints one number by default, which is the thread's.
std::optional<std::int64_t> ProcessId(const Thread& thread) {
  return thread.pid ? thread.pid : thread.tid;
}

std::string ThreadChoices(const Profile& profile, bool processes) {
  std::set<std::string> all;
  for (const Thread& thread : profile.threads) {
    const std::optional<std::int64_t> id = processes ? ProcessId(thread) : thread.tid;
    if (id || !thread.name.empty()) all.insert(fmt::format("{} ({})", thread.name, IdText(id)));
  }
  return Choices(all);
}

std::string LabelChoices(const Profile& profile) {
  std::set<std::string> all;
  for (const Thread& thread : profile.threads) {
    for (const auto& [key, value] : thread.labels) all.insert(fmt::format("{}={}", key, value));
  }
  return Choices(all);
}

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
                 const std::function<ThreadTest(const std::string&)>& make_test) {
  if (patterns.empty()) return true;
  if (!profile.has_stacks()) return false;
  Table<ThreadId, bool> passes(profile.threads.size());
  for (const std::string& pattern : patterns) {
    const ThreadTest test = make_test(pattern);
    for (const ThreadId id : passes.ids()) passes[id] = passes[id] || test(profile.threads[id]);
  }
  KeepSamples(profile.stacks(),
              [&](const Sample& sample) { return passes[sample.thread] == wanted; });
  return std::find(passes.begin(), passes.end(), true) != passes.end();
}

WideCost EndOf(const Moment& moment) { return WideCost{moment.time} + moment.duration; }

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

/// Cuts a moment to the window, and says whether any of it is left.
bool Clip(Moment& moment, WideCost from, WideCost to) {
  if (moment.duration <= 0) return moment.time >= from && moment.time < to;
  const WideCost start = std::max<WideCost>(moment.time, from);
  const WideCost end = std::min(EndOf(moment), to);
  if (start >= end) return false;
  // As a difference of two roundings, so that neighbouring windows add up exactly.
  const auto cost_until = [&](WideCost time) {
    return moment.sample.value * (time - moment.time) / moment.duration;
  };
  moment.sample.value = static_cast<std::int64_t>(cost_until(end) - cost_until(start));
  moment.time = static_cast<std::int64_t>(start);
  moment.duration = static_cast<std::int64_t>(end - start);
  return true;
}

void NoteMissingPids(Profile& profile, std::string_view consequence) {
  const auto has_only_tid = [](const Thread& thread) { return thread.tid && !thread.pid; };
  if (std::count_if(profile.threads.begin(), profile.threads.end(), has_only_tid) < 2) return;
  Report(profile, {DiagnosticCode::kMissingDetail,
                   fmt::format("the profile does not tell which threads share a process, so {}; "
                               "`perf script -F +pid` does",
                               consequence)});
}

/// By pid: the last name of the main thread, else the first of any other.
std::map<std::int64_t, std::string> ProcessNames(const Profile& profile) {
  std::map<std::int64_t, std::string> names;
  for (const Thread& thread : profile.threads) {
    if (thread.pid && (thread.pid == thread.tid || !names.contains(*thread.pid))) {
      names[*thread.pid] = thread.name;
    }
  }
  return names;
}

/// In the form that stackcollapse-perf gives with --pid and --tid.
std::string ThreadFrameName(std::string name, const Thread& thread, ThreadSplit split) {
  if (name.empty()) name = "[unnamed]";
  std::ranges::replace(name, ' ', '_');
  if (split == ThreadSplit::kName) return name;
  if (split != ThreadSplit::kThread) return fmt::format("{}-{}", name, IdText(thread.pid));
  return fmt::format("{}-{}/{}", name, IdText(thread.pid), IdText(thread.tid));
}

/// The frames that go around the stacks of each thread.
class ThreadFrames {
 public:
  explicit ThreadFrames(Profile& profile) : profile_(profile), frames_(profile.threads.size()) {}

  void Add(ThreadId thread, const std::string& name) {
    const auto [entry, added] = by_name_.try_emplace(name);
    if (added) {
      const FunctionId function = profile_.functions.Add({.name = name, .verbatim = true});
      entry->second = profile_.frames.Add({.function = function});
    }
    frames_[thread].push_back(entry->second);
  }

  void AddLabels(const std::vector<std::string>& keys) {
    for (const std::string& key : keys) {
      bool found = false;
      for (const ThreadId id : frames_.ids()) {
        const auto& labels = profile_.threads[id].labels;
        const auto label =
            std::ranges::find(labels, key, [](const auto& row) { return row.first; });
        found |= label != labels.end();
        Add(id, fmt::format("{}={}", key, label != labels.end() ? label->second : "(none)"));
      }
      if (found) continue;
      Report(profile_, {DiagnosticCode::kNoMatch,
                        fmt::format("no sample has the label {}; the profile has: {}", Excerpt(key),
                                    LabelChoices(profile_))});
    }
  }

  const std::vector<FrameId>& operator[](ThreadId thread) const { return frames_[thread]; }

 private:
  Profile& profile_;
  Table<ThreadId, std::vector<FrameId>> frames_;
  absl::flat_hash_map<std::string, FrameId> by_name_;
};

void WrapStacks(Stacks& stacks, const ThreadFrames& roots, const ThreadFrames& leaves) {
  StackTree tree;
  absl::flat_hash_map<std::pair<StackId, ThreadId>, StackId> wrapped;
  std::vector<FrameId> frames;
  ChangeSamples(stacks, [&](Sample& sample) {
    const auto [entry, added] = wrapped.try_emplace({sample.stack, sample.thread});
    if (added) {
      FramesOf(stacks.nodes, sample.stack, frames);
      frames.insert(frames.begin(), roots[sample.thread].begin(), roots[sample.thread].end());
      frames.insert(frames.end(), leaves[sample.thread].begin(), leaves[sample.thread].end());
      entry->second = tree.Add(frames);
    }
    sample.stack = entry->second;
  });
  stacks.nodes = std::move(tree).TakeNodes();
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
  if (!KeepThreads(profile, transforms.processes, true, by_process) && must_match) {
    throw Error(no_match("--process", transforms.processes, ThreadChoices(profile, true)));
  }
  if (!KeepThreads(profile, transforms.threads, true, ByThread) && must_match) {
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
  ChangeSamples(stacks, [](Sample&) {});
}

void SplitSamples(Profile& profile, const Transforms& transforms) {
  if (transforms.split == ThreadSplit::kNone) profile.info.thread_roots = false;
  bool by_thread = transforms.split > ThreadSplit::kNone;
  const auto is_known = [](const Thread& thread) {
    return !thread.name.empty() || ProcessId(thread);
  };
  if (by_thread && std::none_of(profile.threads.begin(), profile.threads.end(), is_known)) {
    Report(profile, {DiagnosticCode::kMissingDetail,
                     "the profile records no processes or threads to split by"});
    by_thread = false;
  }
  if (!by_thread && transforms.tag_roots.empty() && transforms.tag_leaves.empty()) return;

  ThreadFrames roots(profile);
  ThreadFrames leaves(profile);
  if (by_thread) {
    const bool by_process = transforms.split == ThreadSplit::kProcess;
    if (by_process) NoteMissingPids(profile, "they are split by name");
    const std::map<std::int64_t, std::string> processes = ProcessNames(profile);
    for (const ThreadId id : profile.threads.ids()) {
      const Thread& thread = profile.threads[id];
      const std::string& name = by_process && thread.pid ? processes.at(*thread.pid) : thread.name;
      roots.Add(id, ThreadFrameName(name, thread, transforms.split));
    }
    profile.info.thread_roots = false;
  }
  roots.AddLabels(transforms.tag_roots);
  leaves.AddLabels(transforms.tag_leaves);
  if (profile.has_stacks()) WrapStacks(profile.stacks(), roots, leaves);
}

}  // namespace fg
