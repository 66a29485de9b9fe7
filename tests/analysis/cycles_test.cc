// Roots and filters in profiles of calls that have cycles.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "analysis/estimates/balance_cycles.h"
#include "fgkit/filter.h"
#include "model/metrics.h"
#include "tests/analysis/calls_only.h"
#include "tests/support.h"

namespace fg::cycles_test {

// The time is spent in sleep, under each of four calls of ev and three of od.
constexpr std::string_view kSleeps =
    "main;ev;sleep 10\n"
    "main;ev;od;sleep 20\n"
    "main;ev;od;ev;sleep 10\n"
    "main;ev;od;ev;od;sleep 20\n"
    "main;ev;od;ev;od;ev;sleep 10\n"
    "main;ev;od;ev;od;ev;od;sleep 20\n"
    "main;ev;od;ev;od;ev;od;ev;sleep 10\n";

// main enters the cycle at both of its members.
constexpr std::string_view kParser =
    "main;expr 100\n"
    "main;expr;term 200\n"
    "main;expr;term;expr 4000\n"
    "main;expr;term;expr;term 8000\n"
    "main;term 10\n"
    "main;term;expr 20\n";

Costs Shown(const Profile& profile, const Transforms& transforms = {}) {
  return StackCosts(*StacksOf(MakeView(profile, transforms)).profile);
}

Profile Filtered(const Profile& profile, const Transforms& transforms) {
  return *MakeView(profile, transforms).profile;
}

TEST(OverlappingCalls, MakeNoRoots) {
  const Profile pstats = LikeCProfile(Read(kSleeps));
  const Costs expected = {
      {"main;ev;sleep", 10}, {"main;ev;od;sleep", 60}, {"main;ev;od;ev;sleep", 30}};
  EXPECT_EQ(Shown(pstats), expected);
  // This format states no inclusive costs.
  EXPECT_EQ(Shown(Read(Emit(MakeView(pstats, {}), "callgrind"))),
            (Costs{{"main;ev;sleep", 40}, {"main;ev;od;sleep", 60}}));
  EXPECT_EQ(Shown(pstats, {.roots = {"main"}}), expected);
}

TEST(OverlappingCalls, LeaveARootInACycleItsCost) {
  const Profile pstats = LikeCProfile(Read("ev 1\nev;od 2\nev;od;ev 4\nev;od;ev;od 8\n"));
  EXPECT_EQ(Shown(pstats), (Costs{{"ev", 1}, {"ev;od", 10}, {"ev;od;ev", 4}}));
}

TEST(OverlappingCalls, FiltersKeepAFunctionsWholeCost) {
  const Profile pstats = LikeCProfile(Read("main 7\nmain;f;g 20\nmain;f;g;f 30\n"));
  EXPECT_EQ(Shown(pstats, {.roots = {"f"}}), (Costs{{"f;g", 20}, {"f;g;f", 30}}));
  EXPECT_EQ(Shown(pstats, {.roots = {"g"}}), (Costs{{"g", 20}, {"g;f", 30}}));
  EXPECT_EQ(Shown(pstats, {.ignore = {"^f$"}}), (Costs{{"main", 7}}));
}

TEST(OverlappingCalls, KeepTheirRecordedCostsInAnUntouchedCycle) {
  const Profile pstats = LikeCProfile(Read(kSleeps));
  for (const Transforms& transforms : {Transforms{.roots = {"ev"}}, Transforms{.hide = {"main"}}}) {
    const Profile filtered = Filtered(pstats, transforms);
    EXPECT_EQ(CallCosts(filtered),
              (Costs{{"ev>od", 90}, {"od>ev", 70}, {"ev>sleep", 40}, {"od>sleep", 60}}));
    EXPECT_FALSE(filtered.info.estimated);
    EXPECT_EQ(Shown(filtered),
              (Costs{{"ev;sleep", 10}, {"ev;od;sleep", 60}, {"ev;od;ev;sleep", 30}}));
  }
}

TEST(OverlappingCalls, AboveAndBelowASelectedFunctionHideNoneOfIt) {
  const Profile pstats =
      LikeCProfile(Read("main;walk;visit;def;walk;visit;leaf 90\nmain;walk;visit;def 10\n"));
  const Profile below = Filtered(pstats, {.roots = {"def"}});
  EXPECT_THAT(below.notes, testing::IsEmpty());
  EXPECT_EQ(Shown(below), (Costs{{"def", 10}, {"def;walk;visit;leaf", 90}}));
}

TEST(OverlappingCalls, GiveMutualRecursionItsCostsUnderEveryFilter) {
  const Profile stacks = Read(kSleeps);
  const std::vector<Transforms> all = {{.roots = {"od"}},
                                       {.show_from = {"od"}},
                                       {.focus = {"od"}},
                                       {.ignore = {"od"}},
                                       {.leaves = {"od"}}};
  for (const Transforms& transforms : all) {
    const Costs expected = InclusiveCosts(Filtered(stacks, transforms));
    const View view = MakeView(LikeCProfile(stacks), transforms);
    EXPECT_EQ(InclusiveCosts(*view.profile), expected);
    EXPECT_EQ(InclusiveCosts(*StacksOf(view).profile), expected);
  }
}

TEST(OverlappingCalls, LeaveOnlyTheSelectedMemberUnmarkedAndKeepItsCalls) {
  const View view = MakeView(LikeCProfile(Read(kSleeps)), {.roots = {"od"}});
  for (const CallGraph::Node& node : GraphOf(view).nodes) {
    const std::string& name = view.profile->functions[node.function].name;
    EXPECT_EQ(node.estimated, name == "ev") << name;
    if (name != "od") continue;
    EXPECT_EQ(node.calls, 12);
  }
}

TEST(OverlappingCalls, AreUnfoldedWithTheLongerCallsOutermost) {
  const Profile stacks =
      Read("visit;file;visit;if 60\nvisit;file;visit;if;visit;if 40\nvisit;file 5\n");
  EXPECT_EQ(Shown(LikeCProfile(stacks)), (Costs{{"visit;file", 5}, {"visit;file;visit;if", 100}}));
}

TEST(OverlappingCalls, AreUnfoldedWithNoLoopThatFewStacksTook) {
  const Profile pstats = LikeCProfile(Read("load;a;load 10\nload 90\n"));
  EXPECT_EQ(Shown(pstats), (Costs{{"load", 100}}));
}

// Each function calls the next, and an earlier one by a call that adds to neither's cost.
TEST(OverlappingCalls, ThatHaveNoChoiceAreEmptiedInALargeCycle) {
  constexpr CostFlow::Node kSize = 3000;
  CostFlow flow{.self = std::vector<std::int64_t>(kSize)};
  flow.self.back() = 1000;
  for (CostFlow::Node node = 1; node < kSize; ++node) {
    flow.arcs.push_back({.caller = node - 1, .callee = node, .cost = 1000});
    flow.arcs.push_back({.caller = node, .callee = node * 7919 % 2999 % node, .cost = node % 90});
  }
  std::vector<bool> entered(kSize);
  entered[0] = true;
  BalanceCycles(flow, entered, {});
  for (const CostFlow::Arc& arc : flow.arcs) {
    ASSERT_EQ(arc.cost, arc.caller < arc.callee ? 1000 : 0);
  }
}

TEST(LostCalls, AreMadeUpFromWhatTheCallerHasLeft) {
  Profile pstats = LikeCProfile(Read("top;main;lambda;sleep 40\n"));
  Edges& edges = pstats.edges();
  for (const CallId id : edges.calls.ids()) {
    if (pstats.functions[edges.nodes[edges.calls[id].callee].function].name != "lambda") continue;
    edges.costs[MetricId{}].calls[id] = 10;
  }
  EXPECT_EQ(Shown(pstats), (Costs{{"top;main;lambda;sleep", 40}}));
}

TEST(Cycles, SeveralRootsOfABalancedOneStay) {
  EXPECT_EQ(Shown(CallsOnly(Read("a 50\na;b 1\nb 30\nb;a 1\n"), false)),
            (Costs{{"a", 51}, {"b", 31}}));
}

TEST(Levels, RootCountsDeeperLevelsWhoseOutermostIsCutOff) {
  const Profile cut = Filtered(CallsOnly(Read(kParser)), {.roots = {"term"}});
  EXPECT_EQ(InclusiveCosts(cut), (Costs{{"term", 12230}, {"expr", 12020}}));
  EXPECT_EQ(CallCosts(cut), (Costs{{"term>expr", 12020}, {"expr>term", 8000}}));
}

TEST(Levels, RootKeepsItsTotalWhereASharedFunctionLeadsBackToIt) {
  const Profile calls = CallsOnly(Read("main;f;map;f 80\nmain;g;map 40\n"));
  EXPECT_EQ(Shown(calls, {.roots = {"f"}}), (Costs{{"f;map;f", 80}}));
}

TEST(Levels, HidingKeepsInclusiveCostsInACycle) {
  const Profile calls = CallsOnly(Read("main;a;b 10\nmain;b;a 20\nmain;r;r 5\n"));
  EXPECT_EQ(InclusiveCosts(Filtered(calls, {.hide = {"b"}})),
            (Costs{{"main", 35}, {"a", 30}, {"r", 5}}));
}

TEST(Cycles, AreCutAsStacksAre) {
  const Profile stacks =
      Read("main;expr 1\nmain;expr;term 2\nmain;expr;term;expr 4\nmain;expr;term;expr;term 8\n");
  const std::vector<Transforms> all = {{.leaves = {"term"}},
                                       {.prune_from = {"term"}},
                                       {.roots = {"term"}, .depth = 1},
                                       {.leaves = {"term"}, .depth = 0},
                                       {.leaves = {"term"}, .depth = 1},
                                       {.depth = 1}};
  for (const Transforms& transforms : all) {
    EXPECT_EQ(Shown(CallsOnly(stacks), transforms), Shown(stacks, transforms));
  }
}

TEST(Depth, CountsAlongEachPathAndKeepsCallCounts) {
  const Profile stacks = Read("main;a;b;c 10\nmain;b;c 30\nmain;d;e;a 5\n");
  const Profile calls = CallsOnly(Read("main;a;b;c 10\nmain;b;c 30\n"));
  EXPECT_EQ(Shown(CallsOnly(stacks), {.depth = 1}), Shown(stacks, {.depth = 1}));
  EXPECT_EQ(Shown(calls, {.depth = 2}), (Costs{{"main;a;b", 10}, {"main;b;c", 30}}));
  const View view = MakeView(calls, {.depth = 1});
  for (const CallGraph::Node& node : GraphOf(view).nodes) {
    if (view.profile->functions[node.function].name != "b") continue;
    EXPECT_EQ(node.calls, 2);
  }
}

// A visitor: every way round the cycle passes through visit and block.
constexpr std::string_view kVisitor =
    "main;visit;def;block 20\n"
    "main;visit;def;block;visit;if;block 20\n"
    "main;visit;def;block;visit;if;block;visit;leaf 200\n"
    "main;visit;def;block;visit;def;block;visit;if;block;visit;leaf 300\n"
    "main;visit;def;block;visit;leaf 260\n";

TEST(OverlappingCalls, AreNotLoweredAtASelectedFunction) {
  const Profile pstats = LikeCProfile(Read(kVisitor));
  for (const auto& [name, cost] : Costs{{"def", 800}, {"if", 520}}) {
    std::int64_t total = 0;
    for (const auto& [stack, self] : Shown(pstats, {.roots = {name}})) total += self;
    EXPECT_EQ(total, cost) << name;
  }
}

TEST(OverlappingCalls, EveryMemberOfAVisitorKeepsItsInclusiveCost) {
  const Profile pstats = LikeCProfile(Read(kVisitor));
  for (const auto& [name, cost] : InclusiveCosts(pstats)) {
    const Transforms::Patterns pattern = {"^" + name + "$"};
    for (const Transforms& transforms : {Transforms{.roots = {name}}, Transforms{.focus = pattern},
                                         Transforms{.leaves = {name}}}) {
      const Profile kept = Filtered(pstats, transforms);
      EXPECT_EQ(TotalOf(kept, MetricId{}), cost) << name;
      EXPECT_EQ(InclusiveCosts(kept)[name], cost) << name;
    }
    const Profile rest = Filtered(pstats, {.ignore = pattern, .allow_no_match = true});
    EXPECT_EQ(TotalOf(rest, MetricId{}), 800 - cost) << name;
  }
  EXPECT_EQ(InclusiveCosts(Filtered(pstats, {.focus = {"^if$"}}))["def"], 520);
  EXPECT_EQ(InclusiveCosts(Filtered(pstats, {.focus = {"leaf"}}))["visit"], 760);
}

}  // namespace fg::cycles_test
