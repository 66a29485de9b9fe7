#include "analysis/filters/owners.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/filters/stacks.h"
#include "base/errors.h"
#include "base/escape.h"
#include "base/text.h"
#include "model/facts.h"

namespace fg {
namespace {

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

bool RecordsThreads(const Profile& profile) {
  return std::ranges::any_of(profile.threads, [](const Thread& thread) {
    return !thread.name.empty() || ProcessId(thread);
  });
}

std::string WithId(std::string_view name, std::optional<std::int64_t> id) {
  if (name.empty()) name = "[unnamed]";
  return id ? fmt::format("{} ({})", name, *id) : std::string(name);
}

/// A compiler's arguments are mostly flags. This keeps the program and its source files, else what
/// it writes, else the start of its arguments.
std::string Gist(std::string_view command) {
  constexpr std::size_t kMostBytes = 60;
  std::string gist(Basename(TakeWord(command)));
  std::string sources;
  std::string output;
  std::string_view flag;
  for (const std::string_view word : SplitWords(command)) {
    const bool is_source = JudgeLanguage("", word) != Language::kUnknown && !word.starts_with('-');
    if (flag == "-o") {
      output = fmt::format(" -o {}", word);
    } else if (is_source && !flag.starts_with("-dump") && !flag.starts_with("-M") &&
               flag != "-main-file-name") {
      sources += fmt::format(" {}", word);
    }
    flag = word;
  }
  gist += !sources.empty() ? sources : !output.empty() ? output : std::string(command);
  return gist.size() <= kMostBytes ? gist : fmt::format("{}…", TruncateUtf8(gist, kMostBytes));
}

/// By pid: the last name of the main thread, else the first of any other.
std::map<std::int64_t, std::string> CommandNames(const Profile& profile) {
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

void NoteMissingPids(Profile& profile, std::string_view consequence) {
  const auto has_only_tid = [](const Thread& thread) { return thread.tid && !thread.pid; };
  if (std::count_if(profile.threads.begin(), profile.threads.end(), has_only_tid) < 2) return;
  Report(profile, {DiagnosticCode::kMissingDetail,
                   fmt::format("the profile does not tell which threads share a process, so {}; "
                               "`perf script -F +pid` does",
                               consequence)});
}

Table<ThreadId, std::string> ThreadNames(const Profile& profile) {
  std::map<std::int64_t, std::string_view> last_names;
  for (const Thread& thread : profile.threads) {
    if (thread.tid) last_names[*thread.tid] = thread.name;
  }
  Table<ThreadId, std::string> names;
  for (const Thread& thread : profile.threads) {
    names.Add(WithId(thread.tid ? last_names[*thread.tid] : thread.name, thread.tid));
  }
  return names;
}

Table<ThreadId, std::string> ProcessNames(const Profile& profile) {
  std::map<std::int64_t, std::string> by_pid = CommandNames(profile);
  for (const Process& process : profile.activity.processes) {
    if (!process.command.empty()) by_pid[process.pid] = Gist(process.command);
  }
  Table<ThreadId, std::string> names;
  for (const Thread& thread : profile.threads) {
    names.Add(WithId(thread.pid ? by_pid[*thread.pid] : thread.name, thread.pid));
  }
  return names;
}

std::size_t CountThreads(const Profile& profile, MetricId metric) {
  if (!profile.has_stacks()) return 0;
  Table<ThreadId, char> has_samples(profile.threads.size());
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric == metric) has_samples[sample.thread] = 1;
  }
  std::set<std::tuple<std::optional<std::int64_t>, std::optional<std::int64_t>, std::string_view>>
      threads;
  for (const ThreadId id : has_samples.ids()) {
    const Thread& thread = profile.threads[id];
    if (has_samples[id] != 0)
      threads.emplace(thread.pid, thread.tid, thread.tid ? std::string_view() : thread.name);
  }
  return threads.size();
}

void SplitSamples(Profile& profile, const Transforms& transforms) {
  if (transforms.split == ThreadSplit::kNone) profile.info.thread_roots = false;
  bool by_thread = transforms.split > ThreadSplit::kNone;
  if (by_thread && !RecordsThreads(profile)) {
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
    const std::map<std::int64_t, std::string> processes = CommandNames(profile);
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

void GroupByOwner(Profile& profile, const Transforms& transforms) {
  const bool by_label = transforms.grouping == Grouping::kLabel;
  if (!profile.has_stacks() || (!by_label && !RecordsThreads(profile))) {
    throw Error(fmt::format("the profile records no {} to group by",
                            by_label ? "labels" : "processes or threads"));
  }
  ThreadFrames owners(profile);
  if (by_label) {
    owners.AddLabels({transforms.group_label});
  } else {
    const bool by_process = transforms.grouping == Grouping::kProcess;
    if (by_process) NoteMissingPids(profile, "they are grouped by name");
    const auto names = by_process ? ProcessNames(profile) : ThreadNames(profile);
    for (const ThreadId id : names.ids()) owners.Add(id, names[id]);
  }
  StackTree tree;
  ChangeSamples(profile.stacks(), [&](Sample& sample) {
    sample.stack = tree.Add(owners[sample.thread]);
    sample.cut = false;
  });
  profile.stacks().nodes = std::move(tree).TakeNodes();
  profile.info.thread_roots = false;
}

}  // namespace fg
