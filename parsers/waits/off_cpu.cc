#include "parsers/waits/off_cpu.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/metrics.h"
#include "model/names.h"
#include "model/names/word_lists.h"
#include "model/waits/reasons.h"
#include "parsers/waits/scheduling.h"

namespace fg {
namespace {

/// A tracer's own frames may lie above the scheduler's.
bool EndsInScheduler(const Profile& profile, StackId stack) {
  for (int depth = 0; depth < 8 && stack != kRootStack; ++depth) {
    const std::string& name = profile.functions[profile.LeafFunction(stack)].name;
    if (IsAny(name, {"schedule", "__schedule"}) || name.starts_with("finish_task_switch"))
      return true;
    stack = profile.stacks().nodes[stack].parent;
  }
  return false;
}

/// Folded stacks do not say what they measure. Gives up early on those of any other kind.
bool AreOffCpuStacks(const Profile& profile) {
  const std::vector<Sample>& samples = profile.stacks().samples;
  std::size_t others = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (!EndsInScheduler(profile, samples[i].stack) && ++others > 20 + i / 2) return false;
  }
  return others * 5 <= samples.size();
}

std::optional<MetricId> FindOffCpuMetric(const Profile& profile, std::string_view format) {
  const bool has_switches = std::ranges::any_of(
      profile.metrics, [](const Metric& metric) { return metric.name.starts_with(kSwitchEvent); });
  for (const MetricId id : profile.metrics.ids()) {
    const std::string_view name = WithoutModifiers(profile.metrics[id].name);
    if (name == "offcpu-time" || (has_switches && name == "wait")) return id;
  }
  const bool may_be_unnamed = profile.metrics.size() == 1 &&
                              IsAny(format, {"folded", "bcc", "bpftrace"}) &&
                              profile.metrics[MetricId{0}].kind != MetricKind::kCpu;
  return may_be_unnamed && AreOffCpuStacks(profile) ? std::optional(MetricId{0}) : std::nullopt;
}

class StateLabeller {
 public:
  explicit StateLabeller(Profile& profile)
      : profile_(profile),
        names_(profile.functions.size()),
        states_(profile.stacks().nodes.size()) {
    for (const ThreadId id : profile.threads.ids()) has_state_.Add(FindState(id) ? 1 : 0);
  }

  /// Returns the sample's state.
  ThreadState Label(Sample& sample) {
    if (has_state_[sample.thread] != 0) return *FindState(sample.thread);
    const ThreadState state = StateOf(sample.stack);
    const auto [row, added] = rows_.try_emplace({sample.thread, state});
    if (added) {
      Thread thread = profile_.threads[sample.thread];
      thread.labels.emplace_back(kStateLabel, StateName(state));
      std::ranges::sort(thread.labels);
      const auto same = state == ThreadState::kRunnable
                            ? std::ranges::find(profile_.threads, thread)
                            : profile_.threads.end();
      row->second = same != profile_.threads.end()
                        ? static_cast<ThreadId>(same - profile_.threads.begin())
                        : profile_.threads.Add(thread);
    }
    sample.thread = row->second;
    return state;
  }

 private:
  std::optional<ThreadState> FindState(ThreadId id) const {
    for (const auto& [key, value] : profile_.threads[id].labels) {
      const auto* name = std::ranges::find(kStateNames, value);
      if (key != kStateLabel) continue;
      return name == kStateNames.end() ? ThreadState::kBlocked
                                       : static_cast<ThreadState>(name - kStateNames.begin());
    }
    return std::nullopt;
  }

  ThreadState StateOf(StackId leaf) {
    constexpr std::size_t kMostFrames = 64;
    if (states_[leaf]) return *states_[leaf];
    std::vector<std::string_view> names;
    for (StackId stack = leaf; stack != kRootStack && names.size() < kMostFrames;
         stack = profile_.stacks().nodes[stack].parent) {
      const FunctionId function = profile_.LeafFunction(stack);
      std::string& name = names_[function];
      if (name.empty())
        name = StyleName(Demangle(profile_.functions[function].name), NameStyle::kShort);
      if (!name.ends_with("_[w]")) names.emplace_back(name);  // Those are of the waker.
    }
    return *(states_[leaf] = JudgeWait(names));
  }

  Profile& profile_;
  Table<FunctionId, std::string> names_;
  Table<StackId, std::optional<ThreadState>> states_;
  Table<ThreadId, char> has_state_;
  std::map<std::pair<ThreadId, ThreadState>, ThreadId> rows_;
};

}  // namespace

void ExplainWaits(Profile& profile, std::string_view format) {
  if (!profile.has_stacks() || !IsAny(format, {"perf", "perf-data", "folded", "bcc", "bpftrace"}))
    return;
  const std::optional<MetricId> metric = FindOffCpuMetric(profile, format);
  if (!metric) return;
  StateLabeller labeller(profile);
  for (Sample& sample : profile.stacks().samples) {
    if (sample.metric == *metric) labeller.Label(sample);
  }

  // What perf's switch records gave has no reasons, so these take the place of its waits.
  std::vector<StateSpan> waits;
  for (Moment& moment : profile.stacks().timeline) {
    if (moment.sample.metric != *metric) continue;
    const ThreadId thread = moment.sample.thread;
    const ThreadState state = labeller.Label(moment.sample);
    if (moment.duration > 0) waits.push_back({thread, state, moment.time, moment.duration});
  }
  if (waits.empty()) return;
  std::ranges::stable_sort(waits, {}, &StateSpan::time);
  std::map<std::optional<std::int64_t>, std::int64_t> ends;
  profile.activity.states.clear();
  for (const StateSpan& wait : waits) {
    std::int64_t& end = ends.try_emplace(profile.threads[wait.thread].tid, wait.time).first->second;
    if (end < wait.time)
      profile.activity.states.push_back({wait.thread, ThreadState::kRunning, end, wait.time - end});
    profile.activity.states.push_back(wait);
    end = wait.time + wait.duration;
  }
}

}  // namespace fg
