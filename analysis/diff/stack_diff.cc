#include "analysis/diff/stack_diff.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "analysis/estimates/unfold.h"

namespace fg {
namespace {

using MergedNodes = Table<StackId, StackNode>;

/// One run's part in the merged tree.
struct MergedRun {
  std::shared_ptr<const Profile> unfolded;  ///< Null if the run has stacks of its own.
  std::vector<StackId> ends;                ///< Of each sample that counts.

  const Profile& ProfileOf(const Run& open) const { return unfolded ? *unfolded : open.profile(); }
};

using SamplesByRun = std::vector<MergedRun>;

/// Most frames only pass all their cost on to one callee. A chain of them is one cost, and is
/// judged once. The root is chain 0, and each chain comes after its parent.
struct Chains {
  struct Chain {
    std::uint32_t parent = 0;
    std::uint32_t length = 0;
  };

  Chains(const MergedNodes& nodes, const SamplesByRun& samples) : of_node(nodes.size()), all(1) {
    constexpr std::uint8_t kSeveral = 2;
    Table<StackId, std::uint8_t> exits(nodes.size());
    exits[kRootStack] = kSeveral;
    for (const MergedRun& run : samples) {
      for (const StackId end : run.ends) exits[end] = kSeveral;
    }
    for (const StackNode& node : nodes) exits[node.parent] += exits[node.parent] < kSeveral ? 1 : 0;
    for (const StackId node : nodes.ids()) {
      if (node == kRootStack) continue;
      const StackId parent = nodes[node].parent;
      of_node[node] = exits[parent] == kSeveral ? all.size() : of_node[parent];
      if (exits[parent] == kSeveral) all.push_back({.parent = of_node[parent]});
      ++all[of_node[node]].length;
    }
  }

  Table<StackId, std::uint32_t> of_node;
  std::vector<Chain> all;
};

/// By chain.
struct ChainCosts {
  std::vector<Sides<double>> self;
  std::vector<Change> inclusive;
};

ChainCosts JudgeChains(const Comparison& comparison, const Chains& chains,
                       const SamplesByRun& samples) {
  std::vector<Sides<double>> self(chains.all.size());
  std::vector<Sides<Tally>> tallies(chains.all.size());
  std::vector<Cost> costs(chains.all.size());
  for (std::size_t run = 0; run < samples.size(); ++run) {
    const std::shared_ptr<const Run> open = Open(comparison.runs[run]);
    const Side side = open->side;
    auto end = samples[run].ends.begin();
    open->ForEachSample(samples[run].ProfileOf(*open).stacks(), [&](const Sample&, Cost cost) {
      const std::uint32_t chain = chains.of_node[*end++];
      costs[chain] += cost;
      self[chain][side] += cost.value;
    });
    // The root is judged as the total.
    for (std::size_t i = costs.size() - 1; i > 0; --i) {
      tallies[i][side].AddRun(costs[i]);
      costs[chains.all[i].parent] += std::exchange(costs[i], {});
    }
  }
  for (Sides<double>& sums : self) {
    for (const Side side : kSides) sums[side] /= comparison.calibration.runs[side];
  }
  return {std::move(self), comparison.noise.JudgeAll(tallies, kFrameRisk)};
}

/// Marks chains that are narrower than more than `most_shown` frames. Each stack is as wide as on
/// the side where it costs more.
std::vector<bool> FindUnseenChains(const Chains& chains, const ChainCosts& costs,
                                   std::size_t most_shown) {
  std::vector<double> widths(chains.all.size());
  std::map<int, std::size_t, std::greater<>> frames_by_octave;
  for (std::size_t i = widths.size() - 1; i > 0; --i) {
    widths[i] += std::max({costs.self[i].before, costs.self[i].after, 0.0});
    widths[chains.all[i].parent] += widths[i];
    if (widths[i] > 0) frames_by_octave[std::ilogb(widths[i])] += chains.all[i].length;
  }
  double least = 0;
  for (std::size_t frames = 0; const auto& [octave, count] : frames_by_octave) {
    frames += count;
    if (frames <= most_shown) continue;
    least = std::ldexp(1.0, octave);
    break;
  }
  std::vector<bool> unseen(widths.size());
  for (std::size_t i = 0; i < widths.size(); ++i) unseen[i] = widths[i] < least;
  return unseen;
}

/// Gives frames verdicts that agree with what is known of their functions.
class FrameVerdicts {
 public:
  FrameVerdicts(const Comparison& comparison, bool estimated)
      : comparison_(comparison), estimated_(estimated), shows_(comparison.functions.size()) {
    for (const FunctionDiff& function : comparison.functions) verdicts_.Add(function.verdict);
  }

  /// `node` is the frame's index.
  Change Reconcile(std::size_t node, FunctionId function, Change frame) {
    const Verdict verdict = verdicts_[function];
    if (verdict == Verdict::kSame) {
      // Estimated stacks shift when any cost does, so they show only changes that were recorded.
      if (estimated_) frame.verdict = Verdict::kSame;
      return frame;
    }
    ShareVerdict(comparison_.functions[function], frame);
    if (frame.verdict != Verdict::kSame) shows_[function] = true;
    const double direction = verdict == Verdict::kMore || verdict == Verdict::kNew ? 1 : -1;
    if (frame.delta() * direction > 0) moved_along_.push_back(node);
    return frame;
  }

  /// A function's real change can be spread over frames that are each too small to prove it. Those
  /// that moved its way then get its verdict, or the picture would hide what the table reports.
  void MarkScatteredChanges(std::vector<StackDiff::Node>& nodes) const {
    for (const std::size_t i : moved_along_) {
      if (!shows_[nodes[i].function]) nodes[i].verdict = verdicts_[nodes[i].function];
    }
  }

 private:
  const Comparison& comparison_;
  bool estimated_;
  Table<FunctionId, Verdict> verdicts_;
  Table<FunctionId, bool> shows_;
  std::vector<std::size_t> moved_along_;
};

std::vector<StackDiff::Node> JudgeFrames(const Comparison& comparison, const MergedNodes& merged,
                                         const SamplesByRun& samples, bool estimated,
                                         std::size_t most_shown) {
  const Chains chains(merged, samples);
  const ChainCosts costs = JudgeChains(comparison, chains, samples);
  FrameVerdicts verdicts(comparison, estimated);
  const std::vector<bool> unseen = FindUnseenChains(chains, costs, most_shown);
  std::size_t size = 1;
  for (std::size_t i = 1; i < unseen.size(); ++i) size += unseen[i] ? 1 : chains.all[i].length;
  std::vector<StackDiff::Node> nodes;
  nodes.reserve(size);
  nodes.push_back({.margin = comparison.total.margin, .verdict = comparison.total.verdict});
  std::vector<std::uint32_t> tips(chains.all.size());  // The last node of each so far, or zero.
  for (const StackId id : merged.ids()) {
    const std::uint32_t chain = chains.of_node[id];
    const bool is_first = tips[chain] == 0;
    if (id == kRootStack || (!is_first && unseen[chain])) continue;
    const FunctionId function{Index(merged[id].frame)};
    const Change change = verdicts.Reconcile(nodes.size(), function, costs.inclusive[chain]);
    nodes.push_back({.parent = tips[is_first ? chains.all[chain].parent : chain],
                     .function = function,
                     .margin = change.margin,
                     .verdict = change.verdict});
    tips[chain] = nodes.size() - 1;
  }
  for (std::size_t i = 0; i < tips.size(); ++i) nodes[tips[i]].self = costs.self[i];
  verdicts.MarkScatteredChanges(nodes);
  return nodes;
}

}  // namespace

StackDiff DiffStacks(const Comparison& comparison, const Table<FunctionId, bool>& keep,
                     StackMerging merging, std::size_t most_shown) {
  Table<FunctionId, bool> shown;
  for (const FunctionDiff& function : comparison.functions) {
    shown.Add(!function.inlined && keep[function.function]);
  }
  StackTree tree;
  SamplesByRun samples;
  bool estimated = false;
  for (const Run& run : comparison.runs) {
    MergedRun merged{.unfolded = run.unfolded};
    if (!merged.unfolded && !run.profile().has_stacks()) {
      merged.unfolded = std::make_shared<const Profile>(Unfold(run.profile(), run.view.metric));
    }
    const std::shared_ptr<const Run> open = Open(run);
    estimated |= merged.ProfileOf(*open).info.estimated;
    merged.ends = MergeStacks(*open, merged.ProfileOf(*open), shown, merging, tree);
    samples.push_back(std::move(merged));
  }
  return {JudgeFrames(comparison, std::move(tree).TakeNodes(), samples, estimated, most_shown),
          estimated};
}

}  // namespace fg
