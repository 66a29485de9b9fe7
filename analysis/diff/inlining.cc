#include "analysis/diff/inlining.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"

namespace fg {
namespace {

/// A function on both sides, and the next such function below it; or kNoFunction, for self cost.
using Link = std::pair<FunctionId, FunctionId>;

/// The cost that passes along a link.
struct Traffic {
  Sides<double> detour;  ///< Through one-sided functions, summed over the runs.
  Sides<Tally> direct;
};

class InliningFinder {
 public:
  InliningFinder(std::span<const Run> runs, const Catalog& catalog)
      : runs_(runs), has_detour_(catalog.entries.size()) {
    for (const Catalog::Entry& entry : catalog.entries) {
      is_one_sided_.Add(entry.is_on.before != entry.is_on.after);
    }
    for (const Run& run : runs) ++run_counts_[run.side];
  }

  Table<FunctionId, bool> Find(const NoiseTest& noise, int jobs) {
    if (std::ranges::count(is_one_sided_, true) == 0) return is_one_sided_;
    std::vector<std::vector<Detour>> detours(runs_.size());
    ParallelFor(runs_.size(), jobs, [&](std::size_t i) {
      detours[i] = FindDetours(*Open(runs_[i], Opening::kSubtrees));
    });
    for (std::size_t i = 0; i < runs_.size(); ++i) TallyDetours(runs_[i].side, detours[i]);
    if (!traffic_.empty()) TallyDirect(jobs);

    Table<FunctionId, Explained> functions(is_one_sided_.size());
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      if (detours[i].empty()) continue;
      Credit(*Open(runs_[i], Opening::kSubtrees), detours[i], noise, functions);
    }
    Table<FunctionId, bool> inlined;
    for (const Explained& function : functions) inlined.Add(function.IsInlined());
    return inlined;
  }

 private:
  /// Cost that leaves the one-sided frame `from`, for a shared callee or as self cost.
  struct Detour {
    StackId from;
    Link link;
    Cost cost;
  };

  struct Explained {
    Cost all;
    double absorbed = 0;

    bool IsInlined() const {
      constexpr double kMostOfIt = 2.0 / 3;
      // Three samples or fewer may have missed the other side by chance.
      constexpr double kFewSamples = 3.5;
      const bool is_telling = all.value * all.value > kFewSamples * all.variance;
      return all.value > 0 && is_telling && absorbed >= kMostOfIt * all.value;
    }
  };

  bool IsOneSided(FunctionId function) const {
    return function != kNoFunction && is_one_sided_[function];
  }

  /// Calls `visit(from, callee, cost)` for all that leaves a stack: calls, and self cost.
  template <typename Visit>
  static void ForEachExit(const Run& run, Visit visit) {
    const Stacks& stacks = run.profile().stacks();
    for (const StackId stack : stacks.nodes.ids()) {
      const FunctionId callee = run.shared_leaves[stack];
      if (callee != kNoFunction) visit(stacks.nodes[stack].parent, callee, run.subtrees[stack]);
    }
    run.ForEachSample(
        stacks, [&](const Sample& sample, Cost cost) { visit(sample.stack, kNoFunction, cost); });
  }

  std::vector<Detour> FindDetours(const Run& run) const {
    // For each one-sided frame, the nearest shared function above it.
    const auto& nodes = run.profile().stacks().nodes;
    absl::flat_hash_map<StackId, FunctionId> hosts;
    for (const StackId stack : nodes.ids()) {
      if (!IsOneSided(run.shared_leaves[stack])) continue;
      const FunctionId caller = run.shared_leaves[nodes[stack].parent];
      const FunctionId host = IsOneSided(caller) ? hosts.at(nodes[stack].parent) : caller;
      hosts[stack] = host;
    }
    std::vector<Detour> detours;
    if (hosts.empty()) return detours;
    ForEachExit(run, [&](StackId from, FunctionId callee, Cost cost) {
      if (!IsOneSided(run.shared_leaves[from]) || IsOneSided(callee)) return;
      detours.push_back({from, Link(hosts.at(from), callee), cost});
    });
    return detours;
  }

  void TallyDetours(Side side, const std::vector<Detour>& detours) {
    for (const Detour& detour : detours) {
      traffic_[detour.link].detour[side] += detour.cost.value;
      if (detour.link.first != kNoFunction) has_detour_[detour.link.first] = true;
    }
  }

  void TallyDirect(int jobs) {
    using LinkCosts = absl::flat_hash_map<Link, Cost>;
    const auto measure = [&](std::size_t i) {
      const std::shared_ptr<const Run> run = Open(runs_[i], Opening::kSubtrees);
      LinkCosts costs;
      ForEachExit(*run, [&](StackId from, FunctionId callee, Cost cost) {
        const Link link(run->shared_leaves[from], callee);
        if (link.first == kNoFunction || !has_detour_[link.first]) return;
        if (traffic_.contains(link)) costs[link] += cost;
      });
      return costs;
    };
    MeasureInTurn(runs_, jobs, measure, [&](std::size_t i, const LinkCosts& costs) {
      for (const auto& [link, cost] : costs) traffic_.at(link).direct[runs_[i].side].AddRun(cost);
    });
  }

  /// Whether the cost that takes a detour on `side` takes the direct way on the other.
  bool IsAbsorbed(const Link& link, Side side, const NoiseTest& noise) const {
    constexpr double kRisk = 0.01;
    constexpr double kSlack = 2;
    const Traffic& traffic = traffic_.at(link);
    const Change direct = noise.Judge(traffic.direct, kRisk);
    const double gained = side == Side::kBefore ? direct.delta() : -direct.delta();
    const double moved = traffic.detour[side] / run_counts_[side];
    if (gained * kSlack < moved) return false;
    const bool is_real = gained > direct.margin;
    // A call that only one side makes is evidence by itself. Self cost is so only by its amount.
    if (link.second == kNoFunction) return is_real && gained <= kSlack * moved;
    return is_real || traffic.direct[side].sum == 0;
  }

  /// Credits each one-sided frame with the detours at and below it.
  void Credit(const Run& run, const std::vector<Detour>& detours, const NoiseTest& noise,
              Table<FunctionId, Explained>& functions) const {
    const auto& nodes = run.profile().stacks().nodes;
    Table<StackId, Explained> frames(nodes.size());
    for (const Detour& detour : detours) {
      frames[detour.from].all += detour.cost;
      if (IsAbsorbed(detour.link, run.side, noise))
        frames[detour.from].absorbed += detour.cost.value;
    }
    const auto add = [](const Explained& part, Explained& sum) {
      sum.all += part.all;
      sum.absorbed += part.absorbed;
    };
    for (auto i = static_cast<std::uint32_t>(nodes.size() - 1); i > 0; --i) {
      const StackId stack{i};
      if (frames[stack].all.value == 0) continue;
      add(frames[stack], functions[run.shared_leaves[stack]]);
      const StackId parent = nodes[stack].parent;
      if (IsOneSided(run.shared_leaves[parent])) add(frames[stack], frames[parent]);
    }
  }

  std::span<const Run> runs_;
  Table<FunctionId, bool> is_one_sided_;
  Sides<double> run_counts_;
  absl::flat_hash_map<Link, Traffic> traffic_;
  Table<FunctionId, bool> has_detour_;
};

}  // namespace

Table<FunctionId, bool> FindInlined(std::span<const Run> runs, const Catalog& catalog,
                                    const NoiseTest& noise, int jobs) {
  if (!std::ranges::all_of(runs, [](const Run& run) { return run.profile().has_stacks(); })) {
    return Table<FunctionId, bool>(catalog.entries.size());
  }
  return InliningFinder(runs, catalog).Find(noise, jobs);
}

}  // namespace fg
