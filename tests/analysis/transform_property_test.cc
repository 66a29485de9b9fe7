// What must hold of every transform, tried on seeded random profiles with recursion.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>
#include <string>

#include "base/text.h"
#include "fgkit/filter.h"
#include "model/metrics.h"
#include "tests/analysis/calls_only.h"
#include "tests/support.h"

namespace fg::transform_property_test {

constexpr int kRounds = 150;

class Dice {
 public:
  explicit Dice(int seed) : random_(seed) {}

  std::uint32_t Below(std::uint32_t limit) { return random_() % limit; }
  std::string Name() { return {static_cast<char>('a' + Below(8))}; }

  /// All start at `root`. Without `recursion`, callees come later in the alphabet.
  std::string Folded(bool recursion = true) {
    std::string text;
    for (auto lines = 1 + Below(14); lines > 0; --lines) {
      std::vector<std::string> names(Below(7));
      std::ranges::generate(names, [&] { return Name(); });
      if (!recursion) {
        std::ranges::sort(names);
        names.erase(std::unique(names.begin(), names.end()), names.end());
      }
      names.insert(names.begin(), "ROOT");
      text += Join(names, ";") + " " + std::to_string(1 + Below(Below(2) == 0 ? 9 : 900000)) + "\n";
    }
    return text;
  }

 private:
  std::mt19937 random_;
};

std::vector<Profile> EachBody(const std::string& folded) {
  const Profile stacks = Read(folded, "folded", {.detail = {.timeline = true}});
  return {stacks, CallsOnly(stacks, true), CallsOnly(stacks, false), LikeCProfile(stacks)};
}

View Apply(const Profile& profile, Transforms transforms) {
  transforms.allow_no_match = true;
  return MakeView(profile, transforms);
}

std::int64_t Total(const View& view) { return TotalOf(*view.profile, view.metric); }

void ExpectConsistent(const View& view, std::int64_t total) {
  const CallGraph graph = WholeGraphOf(view);
  std::int64_t selves = 0;
  for (const CallGraph::Node& node : graph.nodes) {
    selves += node.self;
    EXPECT_GE(node.self, 0);
    EXPECT_LE(node.self, node.inclusive);
    EXPECT_LE(node.inclusive, total);
  }
  EXPECT_EQ(selves, total);
  EXPECT_EQ(GraphOf(view).total, total);
  EXPECT_EQ(Total(StacksOf(view)), total);
  EXPECT_EQ(Total(Pruned(view)), total);
  if (!view.profile->has_stacks()) return;
  std::int64_t in_time = 0;
  for (const Moment& moment : view.profile->stacks().timeline) in_time += moment.sample.value;
  EXPECT_EQ(in_time, total);
}

TEST(TransformProperties, OnlyFiltersChangeTheTotal) {
  for (int seed = 0; seed < kRounds && !HasFailure(); ++seed) {
    Dice dice(seed);
    const std::string folded = dice.Folded();
    SCOPED_TRACE(folded);
    const std::vector<Transforms> all = {
        {.prune_from = {dice.Name()}},
        {.depth = dice.Below(4)},
        {.hide = {dice.Name(), dice.Name(), "ROOT"}},
        {.show = {dice.Name(), dice.Name()}},
        {.recursion = RecursionFolding::kDirect},
        {.recursion = RecursionFolding::kAll},
        {.grouping = Grouping::kModule},
        {.tag_roots = {"key"}},
        {.node_threshold = dice.Below(60), .edge_threshold = dice.Below(30)},
        {.hide = {dice.Name()}, .node_count = 1 + dice.Below(5)}};
    for (const Profile& profile : EachBody(folded)) {
      for (const Transforms& transforms : all) {
        ExpectConsistent(Apply(profile, transforms), TotalOf(profile, MetricId{}));
      }
    }
  }
}

TEST(TransformProperties, FocusAndIgnoreShareOutEverySelfCost) {
  for (int seed = 0; seed < kRounds && !HasFailure(); ++seed) {
    Dice dice(seed);
    const std::string folded = dice.Folded();
    const Transforms::Patterns names = {dice.Name(), dice.Name()};
    SCOPED_TRACE(folded + Join(names, "|"));
    for (const Profile& profile : EachBody(folded)) {
      const View focused = Apply(profile, {.focus = names});
      const View ignored = Apply(profile, {.ignore = names});
      Costs sum = SelfCosts(*focused.profile);
      for (const auto& [name, cost] : SelfCosts(*ignored.profile)) sum[name] += cost;
      EXPECT_EQ(sum, SelfCosts(profile));
      ExpectConsistent(ignored, Total(ignored));
      for (const View& view :
           {focused, Apply(profile, {.roots = names}), Apply(profile, {.leaves = names})}) {
        ExpectConsistent(view, Total(focused));
      }
    }
  }
}

Costs Folded(const View& view) { return StackCosts(*StacksOf(view).profile); }

TEST(TransformProperties, RecursionMakesNoRootsAndEscapesNoCut) {
  for (int seed = 0; seed < kRounds && !HasFailure(); ++seed) {
    Dice dice(seed);
    const std::string folded = dice.Folded();
    const std::string name = dice.Name();
    const std::uint32_t depth = dice.Below(4);
    SCOPED_TRACE(folded + name + std::to_string(depth));
    for (const Profile& profile : EachBody(folded)) {
      const auto expect = [&](const Transforms& transforms, std::string_view first,
                              std::string_view last) {
        for (const auto& [stack, cost] : Folded(Apply(profile, transforms))) {
          EXPECT_TRUE(stack.starts_with(first) && stack.ends_with(last)) << stack;
          if (!transforms.depth) continue;
          EXPECT_LE(std::ranges::count(stack, ';'), depth) << stack;
        }
      };
      expect({}, "ROOT", "");
      expect({.focus = {name}}, "ROOT", "");
      expect({.ignore = {name}}, "ROOT", "");
      expect({.prune_from = {name}}, "ROOT", "");
      expect({.hide = {name}}, "ROOT", "");
      expect({.depth = depth}, "ROOT", "");
      expect({.roots = {name}}, name, "");
      expect({.roots = {name}, .depth = depth}, name, "");
      expect({.leaves = {name}}, "ROOT", name);
      expect({.leaves = {name}, .depth = depth}, "", name);
    }
  }
}

void ExpectEstimatesLikeStacks(const View& view) {
  Costs unfolded = InclusiveCosts(*StacksOf(view).profile);
  const double rounding = 10 + static_cast<double>(Total(view)) / 500;
  for (const CallGraph::Node& node : WholeGraphOf(view).nodes) {
    if (!node.estimated) continue;
    const std::string& name = view.profile->functions[node.function].name;
    EXPECT_NEAR(node.inclusive, unfolded[name], rounding) << name;
  }
}

TEST(TransformProperties, EstimatedInclusiveCostsAgreeWithTheStacksShown) {
  for (int seed = 0; seed < kRounds && !HasFailure(); ++seed) {
    Dice dice(seed);
    const std::string folded = dice.Folded();
    const Transforms::Patterns names = {dice.Name()};
    SCOPED_TRACE(folded + names[0]);
    const Profile calls = CallsOnly(Read(folded));
    const std::vector<Transforms> all = {{.focus = names}, {.ignore = names}, {.prune_from = names},
                                         {.roots = names}, {.leaves = names}, {.depth = 3}};
    for (const Transforms& transforms : all) ExpectEstimatesLikeStacks(Apply(calls, transforms));
  }
}

TEST(TransformProperties, WithoutRecursionCallsGiveExactInclusiveCosts) {
  for (int seed = 0; seed < kRounds && !HasFailure(); ++seed) {
    Dice dice(seed);
    const std::string folded = dice.Folded(false);
    const std::string name = dice.Name();
    SCOPED_TRACE(folded + name);
    for (const Profile& profile : EachBody(folded)) {
      Costs inclusive = InclusiveCosts(profile);
      const std::int64_t cost = inclusive[name];
      EXPECT_EQ(Total(Apply(profile, {.roots = {name}})), cost);
      EXPECT_EQ(InclusiveCosts(*Apply(profile, {.focus = {name}}).profile)["ROOT"], cost);
      inclusive.erase(name);
      EXPECT_EQ(InclusiveCosts(*Apply(profile, {.hide = {name}}).profile), inclusive);
    }
  }
}

TEST(TransformProperties, TotalsSurviveWritingAndReadingBack) {
  for (int seed = 0; seed < kRounds / 5 && !HasFailure(); ++seed) {
    Dice dice(seed);
    const std::string folded = dice.Folded();
    SCOPED_TRACE(folded);
    const Transforms transforms = {
        .prune_from = {dice.Name()},
        .hide = {dice.Name()},
        .grouping = seed % 3 == 0 ? Grouping::kFile : Grouping::kFunction,
        .node_threshold = dice.Below(30)};
    for (const Profile& profile : EachBody(folded)) {
      const View view = Apply(profile, transforms);
      for (const std::string_view type : {"folded", "pprof", "callgrind", "native"}) {
        EXPECT_EQ(TotalOf(Read(Emit(view, type), type), MetricId{}), view.whole) << type;
      }
    }
  }
}

std::size_t CountReachable(const CallGraph& graph, std::uint32_t start) {
  std::set<std::uint32_t> reached = {start};
  for (std::size_t round = 0; round < graph.nodes.size(); ++round) {
    for (const CallGraph::Call& call : graph.calls) {
      if (reached.contains(call.caller)) reached.insert(call.callee);
    }
  }
  return reached.size();
}

TEST(TransformProperties, APrunedGraphIsConnectedAndKeepsItsCosts) {
  for (int seed = 0; seed < kRounds && !HasFailure(); ++seed) {
    Dice dice(seed);
    const std::string folded = dice.Folded();
    const double percent = 1 + dice.Below(70);
    SCOPED_TRACE(folded + std::to_string(percent));
    for (const Profile& profile : EachBody(folded)) {
      const View view = Apply(profile, {.node_threshold = percent, .edge_threshold = percent / 2});
      const CallGraph graph = GraphOf(view);
      EXPECT_EQ(CountReachable(graph, 0), graph.nodes.size());

      Costs expected = InclusiveCosts(profile);
      std::erase_if(expected, [&](const auto& entry) {
        return static_cast<double>(entry.second) * 100 < percent * static_cast<double>(view.whole);
      });
      Costs shown;
      for (const CallGraph::Node& node : graph.nodes) {
        shown[profile.functions[node.function].name] = node.inclusive;
      }
      EXPECT_EQ(shown, expected);
    }
  }
}

}  // namespace fg::transform_property_test
