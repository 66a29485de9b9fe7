#include "emitters/flame/grow_tree.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>

#include "analysis/depth_first.h"
#include "analysis/filters/stacks.h"
#include "analysis/timeline.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "base/text.h"
#include "emitters/flame/describe.h"
#include "emitters/flame/name_totals.h"
#include "emitters/flame/wide_stacks.h"
#include "emitters/title.h"
#include "model/metrics.h"
#include "model/stack_tree.h"

namespace fg {
namespace {

using Samples = std::vector<const Sample*>;

/// A reversed stack is kept up to this many callers, or a deep tree would cost its depth squared.
constexpr int kMaxReversedDepth = 1000;

constexpr std::size_t kLookAhead = 12;

/// Finds or adds a node by its parent and name.
class ChildIndex {
 public:
  explicit ChildIndex(FlameTree& tree) : tree_(tree) {}

  std::uint32_t Child(std::uint32_t parent, std::uint32_t name) {
    const auto [entry, added] = nodes_.try_emplace(std::uint64_t{parent} << 32 | name);
    if (added) entry->second = tree_.Add(parent, name);
    return entry->second;
  }

 private:
  FlameTree& tree_;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> nodes_;
};

/// The view's stacks. Threads of one name share their frames, so what one of them has below zero
/// comes off the others before a negative rest is left out.
View NettedStacksOf(const View& view) {
  View stacks = StacksOf(view);
  const auto is_negative = [&](const Sample& s) { return s.value < 0 && s.metric == view.metric; };
  if (std::ranges::none_of(stacks.profile->stacks().samples, is_negative)) return stacks;
  Profile netted = *stacks.profile;
  std::map<std::pair<std::string, decltype(Thread::labels)>, ThreadId> firsts;
  Table<ThreadId, ThreadId> namesakes;
  for (const ThreadId id : netted.threads.ids()) {
    const Thread& thread = netted.threads[id];
    namesakes.Add(firsts.try_emplace({thread.name, thread.labels}, id).first->second);
  }
  std::vector<Moment> timeline = std::exchange(netted.stacks().timeline, {});
  ChangeSamples(netted.stacks(), [&](Sample& sample) { sample.thread = namesakes[sample.thread]; });
  netted.stacks().timeline = std::move(timeline);
  stacks.profile = std::make_shared<const Profile>(std::move(netted));
  return stacks;
}

Samples DrawnSamples(const View& stacks) {
  Samples samples;
  samples.reserve(stacks.profile->stacks().samples.size());
  for (const Sample& sample : stacks.profile->stacks().samples) {
    if (sample.metric == stacks.metric && sample.value > 0) samples.push_back(&sample);
  }
  return samples;
}

/// The name of each thread's root frame; 0 where it has none.
Table<ThreadId, std::uint32_t> RootNames(const Profile& profile, FrameNames& names) {
  Table<ThreadId, std::uint32_t> roots;
  for (const Thread& thread : profile.threads) {
    const bool has_root = profile.info.thread_roots && !thread.name.empty();
    roots.Add(has_root ? names.OfHeading(thread.name) : 0);
  }
  return roots;
}

/// Samples' stacks, with those of one root together.
struct StacksByRoot {
  struct Row {
    std::uint32_t stack = 0;
    std::uint32_t sample = 0;
  };

  StacksByRoot(const Samples& samples, const Table<ThreadId, std::uint32_t>& roots,
               std::size_t name_count)
      : ends(name_count + 1), rows(samples.size()) {
    for (const Sample* sample : samples) ++ends[roots[sample->thread] + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (std::uint32_t i = 0; i < samples.size(); ++i) {
      rows[ends[roots[samples[i]->thread]]++] = {Index(samples[i]->stack), i};
    }
  }

  std::vector<std::uint32_t> ends;  ///< In `rows`, by the root's name.
  std::vector<Row> rows;
};

/// Adds the stacks, and replaces each with the node where it ends. WideStacks::kWhole stays.
///
/// The profile's stacks are a tree already, so under one root each maps to a node of its own, with
/// no look-up. Only at and above a name that several frames share can two stacks meet.
void CopyStacks(const Table<StackId, StackNode>& nodes, const FrameNames& names,
                StacksByRoot& stacks, FlameTree& tree) {
  constexpr std::uint32_t kMayMeet = 1U << 31;
  Table<StackId, std::uint32_t> copies(nodes.size());  // A node, plus kMayMeet.
  ChildIndex index(tree);
  std::vector<StackId> missing;
  tree.nodes.reserve(nodes.size() + nodes.size() / 2);
  const auto stack_at = [&](std::size_t row) {
    return StackId{stacks.rows[std::min(row, stacks.rows.size() - 1)].stack & ~WideStacks::kWhole};
  };
  std::size_t row = 0;
  for (std::uint32_t root = 0; row < stacks.rows.size(); ++root) {
    if (row == stacks.ends[root]) continue;
    // Copies made under an earlier root have lower numbers than this root.
    const std::uint32_t first_copy = copies[kRootStack] = root == 0 ? 0 : tree.Add(0, root);
    for (; row < stacks.ends[root]; ++row) {
      __builtin_prefetch(&copies[stack_at(row + kLookAhead)]);
      __builtin_prefetch(&nodes[stack_at(row + kLookAhead)]);
      StackId stack = stack_at(row);
      for (; (copies[stack] & ~kMayMeet) <= first_copy && stack != kRootStack;
           stack = nodes[stack].parent) {
        missing.push_back(stack);
      }
      std::uint32_t copy = copies[stack];
      for (; !missing.empty(); missing.pop_back()) {
        const std::uint32_t name = names.Of(nodes[missing.back()].frame);
        copy = (copy & kMayMeet) != 0 || names.IsShared(name)
                   ? index.Child(copy & ~kMayMeet, name) | kMayMeet
                   : tree.Add(copy, name);
        copies[missing.back()] = copy;
      }
      std::uint32_t& end = stacks.rows[row].stack;
      end = (end & WideStacks::kWhole) | (copy & ~kMayMeet);
    }
  }
}

void AddWideStacks(const Profile& profile, const Samples& samples, StacksByRoot stacks,
                   const std::optional<WideStacks>& wide, const FrameNames& names,
                   FlameTree& tree) {
  for (StacksByRoot::Row& row : stacks.rows) {
    row.stack = wide ? wide->parts[StackId{row.stack}] : row.stack | WideStacks::kWhole;
  }
  CopyStacks(wide ? wide->nodes : profile.stacks().nodes, names, stacks, tree);
  for (const auto [end, sample] : stacks.rows) {
    FlameTree::Node& node = tree.nodes[end & ~WideStacks::kWhole];
    const std::int64_t self = samples[sample]->value * (end / WideStacks::kWhole);
    node.self += self;
    node.total += samples[sample]->value - self;
  }
}

std::vector<std::int64_t> SelfCostsByName(const Profile& profile, const Samples& samples,
                                          const FrameNames& names, std::size_t name_count) {
  std::vector<std::int64_t> costs(name_count);
  for (const Sample* sample : samples) {
    costs[names.Of(profile.stacks().nodes[sample->stack].frame)] += sample->value;
  }
  return costs;
}

void AddReversedStacks(const Profile& profile, const Samples& samples,
                       const Table<ThreadId, std::uint32_t>& roots, const FrameNames& names,
                       FlameTree& tree) {
  const auto& nodes = profile.stacks().nodes;
  ChildIndex index(tree);
  Table<StackId, std::uint32_t> ends(nodes.size());
  for (const Sample* sample : samples) {
    std::uint32_t& end = ends[sample->stack];
    StackId stack = end == 0 ? sample->stack : kRootStack;
    for (int depth = 0; stack != kRootStack && depth < kMaxReversedDepth; ++depth) {
      end = index.Child(end, names.Of(nodes[stack].frame));
      stack = nodes[stack].parent;
    }
    const std::uint32_t root = roots[sample->thread];
    const std::uint32_t node = root == 0 ? end : index.Child(end, root);
    Accumulate(tree.nodes[node].self, sample->value);
  }
}

/// Puts the threads side by side, and merges each sample only with the one before.
void AddChart(const Profile& profile, const Timeline& timeline, bool reverse,
              const Table<ThreadId, std::uint32_t>& roots, FrameNames& names, FlameTree& tree) {
  std::vector<std::uint32_t> open{0};
  std::vector<FrameId> frames;
  std::size_t depth = 0;
  std::int64_t now = 0;
  tree.starts = {0};
  const auto enter = [&](std::uint32_t name) {
    if (depth == open.size() || tree.nodes[open[depth]].name != name) {
      open.resize(depth);
      open.push_back(tree.Add(open.back(), name));
      tree.starts.push_back(now);
    }
    ++depth;
  };
  for (const Track& track : timeline.tracks()) {
    const std::uint32_t root = timeline.tracks().size() == 1
                                   ? roots[track.thread]
                                   : names.OfHeading(ThreadLabel(profile.threads[track.thread]));
    for (const Track::Span& span : track.spans) {
      FramesOf(profile.stacks().nodes, span.stack, frames);
      if (reverse) std::ranges::reverse(frames);
      depth = 1;
      if (root != 0) enter(root);
      for (const FrameId frame : frames) enter(names.Of(frame));
      open.resize(depth);
      Accumulate(tree.nodes[open.back()].self, span.value);
      Accumulate(now, span.value);
    }
  }
}

}  // namespace

std::string ThreadLabel(const Thread& thread) {
  std::vector<std::string> parts;
  if (!thread.name.empty()) parts.push_back(thread.name);
  if (const auto id = thread.tid ? thread.tid : thread.pid) parts.push_back(std::to_string(*id));
  for (const auto& [key, value] : thread.labels) parts.push_back(fmt::format("{}={}", key, value));
  return parts.empty() ? "unnamed thread" : Join(parts, " ");
}

std::vector<std::uint32_t> AddStacks(const Profile& profile, const Samples& samples,
                                     FrameNames& names, FlameTree& tree) {
  const Table<ThreadId, std::uint32_t> roots = RootNames(profile, names);
  StacksByRoot stacks(samples, roots, tree.names.size());
  CopyStacks(profile.stacks().nodes, names, stacks, tree);
  std::vector<std::uint32_t> ends(samples.size());
  for (const auto [end, sample] : stacks.rows) ends[sample] = end;
  return ends;
}

std::string FlameCaption(const View& stacks, const FlameOptions& options) {
  std::vector<std::string> phrases = Caption(stacks);
  if (!options.count_name.empty() || options.factor != 1) {
    const Metric& metric = stacks.profile->metrics[stacks.metric];
    const std::int64_t total = TotalOf(*stacks.profile, stacks.metric);
    phrases[0] = fmt::format("{}: {}", metric.name, FlameUnit::Of(metric, options).Format(total));
  }
  const auto& samples = stacks.profile->stacks().samples;
  if (std::ranges::any_of(samples,
                          [&](auto& s) { return s.metric == stacks.metric && s.value < 0; })) {
    phrases.emplace_back("negative values are not drawn");
  }
  return Join(phrases, " · ");
}

FlameTree MakeFlameTree(const View& view, const FlameOptions& options) {
  return MakeTrimmedFlameTree(view, options, {}).tree;
}

TrimmedFlameTree MakeTrimmedFlameTree(const View& view, const FlameOptions& options,
                                      const Trimming& trimming) {
  const View stacks = NettedStacksOf(view);
  const Profile& profile = *stacks.profile;
  TrimmedFlameTree trimmed;
  FlameTree& tree = trimmed.tree;
  tree.metric = profile.metrics[stacks.metric];
  tree.program = ProgramOf(profile);
  tree.whole = stacks.whole;
  tree.prefers_icicle = profile.info.prefers_icicle;
  constexpr std::size_t kFunctionsWorthAThread = 1000;
  const bool is_large = profile.stacks().nodes.size() >= kStacksWorthAThread ||
                        profile.functions.size() >= kFunctionsWorthAThread;
  const bool is_chart = options.order == FlameOrder::kTime;
  const bool trims = trimming.max_frames != SIZE_MAX && !is_chart && !options.reverse;

  std::optional<FrameNames> names;
  std::optional<StackWidths> widths;
  Samples samples;
  Table<ThreadId, std::uint32_t> roots;
  const auto measure = [&] {
    if (trims || trimming.sums_names) widths.emplace(stacks);
    samples = DrawnSamples(stacks);
  };
  SideBySide(is_large, measure, [&] {
    names.emplace(stacks, false, tree.names);
    roots = RootNames(profile, *names);
  });

  std::string chart_caption;
  const auto grow = [&] {
    if (is_chart) {
      const Timeline timeline(stacks);
      AddChart(profile, timeline, options.reverse, roots, *names, tree);
      chart_caption = fmt::format("Left to right: thread by thread, {}. Idle time takes no room.",
                                  timeline.Describe());
    } else if (options.reverse) {
      AddReversedStacks(profile, samples, roots, *names, tree);
    } else {
      AddWideStacks(profile, samples, StacksByRoot(samples, roots, tree.names.size()),
                    trims ? widths->Trim(*names, trimming.max_frames) : std::nullopt, *names, tree);
    }
    tree.SumTotals();
    if (trimming.once_grown) trimming.once_grown(tree);
  };
  const auto describe = [&] {
    tree.caption = {FlameCaption(stacks, options)};
    if (trims) trimmed.self = SelfCostsByName(profile, samples, *names, tree.names.size());
    if (!trimming.sums_names) return;
    tree.name_totals = SumByName(profile, widths->totals(), *names, tree.names);
  };
  SideBySide(is_large && !is_chart, grow, describe);  // A chart adds names as it grows.
  if (is_chart) tree.caption.push_back(chart_caption);
  if (!trimming.sums_names) return trimmed;
  for (const FlameTree::Node& node : tree.nodes) {
    if (node.parent != 0 && !options.reverse) continue;
    if (node.name != 0 && !names->FunctionOf(node.name)) tree.name_totals[node.name] += node.total;
  }
  return trimmed;
}

}  // namespace fg
