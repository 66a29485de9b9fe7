#include "emitters/flame/grow_tree.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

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

/// The name of each thread's root frame; 0 where it has none.
Table<ThreadId, std::uint32_t> RootNames(const Profile& profile, FrameNames& names) {
  Table<ThreadId, std::uint32_t> roots;
  for (const Thread& thread : profile.threads) {
    const bool has_root = profile.info.thread_roots && !thread.name.empty();
    roots.Add(has_root ? names.OfHeading(thread.name) : 0);
  }
  return roots;
}

/// The indexes of `samples`, with those of one root together.
std::vector<std::uint32_t> GroupByRoot(const Samples& samples,
                                       const Table<ThreadId, std::uint32_t>& roots,
                                       std::size_t name_count) {
  std::vector<std::uint32_t> next(name_count + 1);
  for (const Sample* sample : samples) ++next[roots[sample->thread] + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<std::uint32_t> order(samples.size());
  for (std::uint32_t i = 0; i < samples.size(); ++i) order[next[roots[samples[i]->thread]]++] = i;
  return order;
}

/// Adds `stacks`, one for each of `samples`, and returns the node where each ends.
///
/// The profile's stacks are a tree already, so under one root each maps to a node of its own, with
/// no look-up. Only at and above a name that several frames share can two stacks meet.
std::vector<std::uint32_t> CopyStacks(const Table<StackId, StackNode>& nodes,
                                      const Samples& samples, const std::vector<StackId>& stacks,
                                      const Table<ThreadId, std::uint32_t>& roots,
                                      const FrameNames& names, FlameTree& tree) {
  struct Copy {
    std::uint32_t node : 31 = 0;
    std::uint32_t may_meet : 1 = 0;
  };
  Table<StackId, Copy> copies(nodes.size());
  ChildIndex index(tree);
  std::vector<std::uint32_t> ends(samples.size());
  std::vector<StackId> missing;
  tree.nodes.reserve(nodes.size() + nodes.size() / 2);
  std::uint32_t root = 0;
  const std::vector<std::uint32_t> order = GroupByRoot(samples, roots, tree.names.size());
  for (std::size_t turn = 0; turn < order.size(); ++turn) {
    const StackId coming = stacks[order[std::min(turn + kLookAhead, order.size() - 1)]];
    __builtin_prefetch(&copies[coming]);
    __builtin_prefetch(&nodes[coming]);
    const std::uint32_t i = order[turn];
    if (roots[samples[i]->thread] != root) {
      root = roots[samples[i]->thread];
      copies[kRootStack] = {.node = tree.Add(0, root)};
    }
    // Copies made under an earlier root have lower numbers than this root.
    const std::uint32_t first_copy = std::max<std::uint32_t>(copies[kRootStack].node, 1);
    StackId stack = stacks[i];
    for (; stack != kRootStack && copies[stack].node < first_copy; stack = nodes[stack].parent) {
      missing.push_back(stack);
    }
    Copy copy = copies[stack];
    for (; !missing.empty(); missing.pop_back()) {
      const std::uint32_t name = names.Of(nodes[missing.back()].frame);
      if (names.IsShared(name)) copy.may_meet = 1;
      copy.node = copy.may_meet ? index.Child(copy.node, name) : tree.Add(copy.node, name);
      copies[missing.back()] = copy;
    }
    ends[i] = copy.node;
  }
  return ends;
}

void AddWideStacks(const Profile& profile, const Samples& samples, std::size_t max_frames,
                   FrameNames& names, TrimmedFlameTree& out) {
  const auto& nodes = profile.stacks().nodes;
  const Table<ThreadId, std::uint32_t> roots = RootNames(profile, names);
  const std::vector<StackId> parts = WideParts(profile, samples, roots, names, max_frames);
  const std::vector<std::uint32_t> ends = CopyStacks(nodes, samples, parts, roots, names, out.tree);
  out.trimmed_self.resize(out.tree.names.size());
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const std::size_t coming = std::min(i + kLookAhead, ends.size() - 1);
    __builtin_prefetch(&out.tree.nodes[ends[coming]]);
    __builtin_prefetch(&nodes[samples[coming]->stack]);
    const Sample& sample = *samples[i];
    FlameTree::Node& end = out.tree.nodes[ends[i]];
    if (parts[i] == sample.stack) {
      Accumulate(end.self, sample.value);
    } else {
      Accumulate(end.total, sample.value);
      Accumulate(out.trimmed_self[names.Of(nodes[sample.stack].frame)], sample.value);
    }
  }
}

void AddReversedStacks(const Profile& profile, const Samples& samples, FrameNames& names,
                       FlameTree& tree) {
  const auto& nodes = profile.stacks().nodes;
  const Table<ThreadId, std::uint32_t> roots = RootNames(profile, names);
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
void AddChart(const Profile& profile, const Timeline& timeline, bool reverse, FrameNames& names,
              FlameTree& tree) {
  const Table<ThreadId, std::uint32_t> roots = RootNames(profile, names);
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
  std::vector<StackId> stacks;
  stacks.reserve(samples.size());
  for (const Sample* sample : samples) stacks.push_back(sample->stack);
  return CopyStacks(profile.stacks().nodes, samples, stacks, RootNames(profile, names), names,
                    tree);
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
  return MakeTrimmedFlameTree(view, options, SIZE_MAX).tree;
}

TrimmedFlameTree MakeTrimmedFlameTree(const View& view, const FlameOptions& options,
                                      std::size_t max_frames) {
  const View stacks = StacksOf(view);
  const Profile& profile = *stacks.profile;
  TrimmedFlameTree trimmed;
  FlameTree& tree = trimmed.tree;
  tree.metric = profile.metrics[stacks.metric];
  tree.program = ProgramOf(profile);
  tree.whole = stacks.whole;
  tree.prefers_icicle = profile.info.prefers_icicle;
  tree.caption = {FlameCaption(stacks, options)};
  FrameNames names(stacks, false, tree.names);
  Samples samples;
  samples.reserve(profile.stacks().samples.size());
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric == stacks.metric && sample.value > 0) samples.push_back(&sample);
  }

  const auto grow = [&] {
    if (options.order == FlameOrder::kTime) {
      const Timeline timeline(stacks);
      AddChart(profile, timeline, options.reverse, names, tree);
      tree.caption.push_back(fmt::format(
          "Left to right: thread by thread, {}. Idle time takes no room.", timeline.Describe()));
    } else if (options.reverse) {
      AddReversedStacks(profile, samples, names, tree);
    } else {
      AddWideStacks(profile, samples, max_frames, names, trimmed);
    }
    tree.SumTotals();
  };
  if (max_frames == SIZE_MAX || !options.script) {
    grow();
    return trimmed;
  }
  constexpr std::size_t kStacksWorthAThread = 50'000;
  NameTotals totals(profile, names, tree.names);
  ParallelFor(2, profile.stacks().nodes.size() < kStacksWorthAThread ? 1 : 0,
              [&](std::size_t task) { task == 0 ? grow() : totals.Sum(samples); });
  tree.name_totals = totals.For(tree);
  return trimmed;
}

}  // namespace fg
