#include "analysis/estimates/unfold.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "analysis/call_graph.h"
#include "base/apportion.h"
#include "base/limits.h"
#include "model/builder.h"
#include "model/edges_builder.h"
#include "model/metrics.h"
#include "tests/analysis/calls_only.h"
#include "tests/support.h"

namespace fg::unfold_test {

using testing::ElementsAre;

constexpr MetricId kMetric{0};
constexpr std::nullopt_t kUnknown = std::nullopt;

struct Call {
  std::string caller;
  std::string callee;
  std::optional<std::int64_t> cost;
  std::optional<std::int64_t> count = 1;
};

/// In a name, "f'" is a deeper level of f, and "f~" another variant of it.
Profile MakeGraph(const Costs& self, const std::vector<Call>& calls) {
  ProfileBuilder out;
  out.AddMetric({.name = "cost", .unit = "count"});
  const auto node = [&out](const std::string& name) {
    return out.edges().AddNode(out.AddFunction(name.substr(0, name.find_first_of("'~"))),
                               name.ends_with('\'') ? 1 : 0, name.ends_with('~') ? 1 : 0);
  };
  for (const auto& [name, cost] : self) out.edges().AddSelfCost(node(name), kMetric, cost);
  for (const Call& call : calls) {
    const NodeId caller = node(call.caller);
    const CallId id = out.edges().AddCall(caller, node(call.callee), call.count);
    if (call.cost) out.edges().AddCallCost(id, kMetric, *call.cost);
  }
  return std::move(out).Finish();
}

Costs Unfolded(const Profile& graph) { return StackCosts(Unfold(graph, kMetric)); }

std::string Name(std::uint64_t number) { return "f" + std::to_string(number); }

/// Calls lead anywhere, or with `acyclic` only to higher numbers. Costs are those of a real run.
Profile RandomGraph(std::mt19937_64& random, int functions, std::int64_t most, bool acyclic) {
  Costs self;
  std::vector<Call> calls;
  for (int stack = 0; stack < 3 * functions; ++stack) {
    const auto cost = static_cast<std::int64_t>(random() % most + 1);
    std::uint64_t at = 0;
    for (std::uint64_t depth = random() % 10; depth > 0; --depth) {
      const std::uint64_t next =
          acyclic ? at + 1 + random() % (functions / 5) : random() % functions;
      calls.push_back({Name(at), Name(next), cost});
      at = next;
    }
    self[Name(at)] += cost;
  }
  return MakeGraph(self, calls);
}

TEST(Apportion, SharesAddUpExactly) {
  EXPECT_THAT(Apportion(10, {{1, 1, 1}}), ElementsAre(4, 3, 3));
  EXPECT_THAT(Apportion(5, {{0, 0}}), ElementsAre(3, 2));
  EXPECT_THAT(Apportion(1, {{2, 0, 3}}), ElementsAre(0, 0, 1));
  EXPECT_THAT(Apportion(INT64_MAX, {{INT64_MAX, INT64_MAX}}),
              ElementsAre(INT64_MAX / 2 + 1, INT64_MAX / 2));
}

TEST(Unfold, SharedCalleeIsSplitByTheCostOfItsCalls) {
  const Profile graph = MakeGraph({{"scan", 40}, {"leaf", 60}}, {{"main", "a", 75},
                                                                 {"main", "b", 25},
                                                                 {"a", "scan", 75},
                                                                 {"b", "scan", 25},
                                                                 {"scan", "leaf", 60}});
  EXPECT_EQ(Unfolded(graph), (Costs{{"main;a;scan", 30},
                                    {"main;a;scan;leaf", 45},
                                    {"main;b;scan", 10},
                                    {"main;b;scan;leaf", 15}}));
  EXPECT_TRUE(Unfold(graph, kMetric).info.estimated);
  EXPECT_FALSE(BuildCallGraph(graph, kMetric).estimated);
}

TEST(Unfold, CycleKeepsEachSelfCostAndIsAnEstimate) {
  const Profile graph =
      MakeGraph({{"eval", 6}, {"apply", 4}},
                {{"main", "eval", 10}, {"eval", "apply", 7}, {"apply", "eval", 3}});
  EXPECT_EQ(Unfolded(graph), (Costs{{"main;eval", 6}, {"main;eval;apply", 4}}));
  EXPECT_EQ(InclusiveCosts(graph), (Costs{{"main", 10}, {"eval", 10}, {"apply", 4}}));
  EXPECT_TRUE(BuildCallGraph(graph, kMetric).estimated);
}

TEST(Unfold, CostThatNoCallerExplainsIsARoots) {
  EXPECT_EQ(Unfolded(MakeGraph({{"handler", 10}}, {{"main", "handler", 4}})),
            (Costs{{"handler", 6}, {"main;handler", 4}}));
}

TEST(Unfold, CycleWithNoOutsideCallerIsKept) {
  const Profile graph =
      MakeGraph({{"a", 30}, {"b", 7}}, {{"a", "b", kUnknown, 9}, {"b", "a", kUnknown, 8}});
  EXPECT_EQ(Unfolded(graph), (Costs{{"a", 30}, {"a;b", 7}}));
  EXPECT_EQ(InclusiveCosts(graph), (Costs{{"a", 37}, {"b", 7}}));
}

TEST(Unfold, CountsStandInForCostsAlongTheMostCalledTree) {
  const Profile graph = MakeGraph({{"a", 10}, {"b", 20}, {"c", 30}}, {{"main", "a", kUnknown, 1},
                                                                      {"a", "b", kUnknown, 50},
                                                                      {"a", "c", kUnknown, 2},
                                                                      {"b", "c", kUnknown, 40},
                                                                      {"c", "a", kUnknown, 5}});
  EXPECT_EQ(Unfolded(graph), (Costs{{"main;a", 10}, {"main;a;b", 20}, {"main;a;b;c", 30}}));
  EXPECT_EQ(CallCosts(graph), (Costs{{"main>a", 60}}));
}

TEST(Unfold, EachEntryToACycleGetsItsShareOfCalls) {
  const Profile graph = MakeGraph({{"even", 20}, {"odd", 80}}, {{"x", "even", kUnknown, 3},
                                                                {"y", "odd", kUnknown, 1},
                                                                {"even", "odd", kUnknown, 9},
                                                                {"odd", "even", kUnknown, 9}});
  EXPECT_EQ(Unfolded(graph), (Costs{{"x;even", 20}, {"x;even;odd", 55}, {"y;odd", 25}}));
}

TEST(Unfold, LevelsOfRecursionAreJoinedAfterwards) {
  const Profile graph =
      MakeGraph({{"walk", 100}, {"walk'", 400}, {"leaf", 400}}, {{"main", "walk", 900},
                                                                 {"walk", "walk'", 800},
                                                                 {"walk'", "walk'", 1800},
                                                                 {"walk'", "leaf", 400}});
  EXPECT_EQ(Unfolded(graph),
            (Costs{{"main;walk", 100}, {"main;walk;walk", 400}, {"main;walk;walk;leaf", 400}}));
  EXPECT_EQ(InclusiveCosts(graph), (Costs{{"main", 900}, {"walk", 900}, {"leaf", 400}}));
  EXPECT_EQ(CallCosts(graph), (Costs{{"main>walk", 900}, {"walk>walk", 800}, {"walk>leaf", 400}}));
  EXPECT_FALSE(BuildCallGraph(graph, kMetric).estimated);
}

TEST(Unfold, NegativeSelfCostIsKept) {
  const Profile graph =
      MakeGraph({{"grow", 50}, {"shrink", -20}}, {{"main", "grow", 50}, {"main", "shrink", -20}});
  EXPECT_EQ(SelfCosts(Unfold(graph, kMetric)), SelfCosts(graph));
  EXPECT_EQ(InclusiveCosts(graph), (Costs{{"main", 30}, {"grow", 50}, {"shrink", -20}}));
}

TEST(Unfold, GraphWithNoCostsIsWeighedByCallsOrElseByFunctions) {
  Profile counted = MakeGraph({}, {{"main", "a", kUnknown, 2}, {"a", "b", kUnknown, 30}});
  ASSERT_TRUE(HasOnlyCalls(counted, kMetric));
  EXPECT_EQ(StackCosts(Unfold(counted, AddCallsMetric(counted)), "calls"),
            (Costs{{"main;a", 2}, {"main;a;b", 30}}));

  Profile uncounted = MakeGraph({}, {{"main", "a", kUnknown, kUnknown}});
  EXPECT_EQ(StackCosts(Unfold(uncounted, AddCallsMetric(uncounted)), "functions"),
            (Costs{{"main", 1}, {"main;a", 1}}));
}

TEST(Unfold, LadderWithEndlessPathsGivesFewStacks) {
  constexpr int kRungs = 100;
  constexpr std::int64_t kCost = 1'000'000'000;
  std::vector<Call> calls;
  for (int rung = 0; rung < kRungs; ++rung) {
    for (const std::string side : {"left", "right"}) {
      calls.push_back({Name(rung), side + Name(rung), kCost / 2});
      calls.push_back({side + Name(rung), Name(rung + 1), kCost / 2});
    }
  }
  const Profile stacks = Unfold(MakeGraph({{Name(kRungs), kCost}}, calls), kMetric);
  EXPECT_LE(stacks.stacks().samples.size(), 10'000U);
  EXPECT_EQ(TotalOf(stacks, kMetric), kCost);
  EXPECT_NEAR(InclusiveCosts(stacks)["leftf7"], kCost / 2.0, kCost / 1000.0);
}

TEST(Unfold, LongChainIsUnfoldedUpToTheDepthLimit) {
  const auto chain = [](std::size_t length) {
    Costs self = {{Name(0), 1000}};
    std::vector<Call> calls;
    for (std::size_t i = 1; i < length; ++i) {
      self[Name(i)] = 1000;
      calls.push_back({Name(i - 1), Name(i), kUnknown});
    }
    return MakeGraph(self, calls);
  };
  EXPECT_EQ(Unfold(chain(kMaxStackDepth), kMetric).stacks().samples.size(), kMaxStackDepth);
  EXPECT_THROW(Unfold(chain(kMaxStackDepth + 1), kMetric), Error);
}

TEST(Unfold, AnyGraphKeepsItsSelfCostsAndUsesOnlyItsCalls) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 30; ++round) {
    const Profile graph = RandomGraph(random, 5 + 4 * round, round % 2 == 0 ? 9 : 1LL << 50, false);
    const Profile stacks = Unfold(graph, kMetric);
    EXPECT_EQ(SelfCosts(stacks), SelfCosts(graph));
    EXPECT_LE(stacks.stacks().samples.size(), graph.functions.size() + 10'000);
    const Costs recorded = CallCosts(graph);
    for (const auto& [call, cost] : CallCosts(stacks)) EXPECT_TRUE(recorded.contains(call)) << call;
    for (const auto& [name, cost] : InclusiveCosts(graph)) EXPECT_LE(cost, TotalOf(graph, kMetric));
  }
}

TEST(Unfold, WithoutCyclesInclusiveCostsSurvive) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 5; ++round) {
    const Profile graph = RandomGraph(random, 200, 1'000'000, true);
    Costs unfolded = InclusiveCosts(Unfold(graph, kMetric));
    for (const auto& [name, cost] : InclusiveCosts(graph)) {
      EXPECT_NEAR(unfolded[name], cost, TotalOf(graph, kMetric) / 500.0) << name;
    }
  }
}

TEST(GraphOfEdges, OutermostLevelsAreExactEvenInACycle) {
  // The stacks main;a;b 10 and main;b;a 20, and main;r;r 5.
  const Profile graph = MakeGraph({{"b", 10}, {"a", 20}, {"r'", 5}}, {{"main", "a", 10},
                                                                      {"a", "b", 10},
                                                                      {"main", "b", 20},
                                                                      {"b", "a", 20},
                                                                      {"main", "r", 5},
                                                                      {"r", "r'", 5}});
  EXPECT_EQ(InclusiveCosts(graph), (Costs{{"main", 35}, {"a", 30}, {"b", 30}, {"r", 5}}));
}

TEST(GraphOfEdges, NestedVariantsCountOnce) {
  const Profile graph = MakeGraph({{"main", 100}, {"f", 6}, {"f~", 2}, {"g", 1}},
                                  {{"main", "f", 9}, {"f", "g", 3}, {"g", "f~", 2}});
  EXPECT_EQ(InclusiveCosts(graph), (Costs{{"main", 109}, {"f", 9}, {"g", 3}}));
}

TEST(GraphOfStacks, EachFunctionAndCallCountsOnceAStack) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 30; ++round) {
    std::string folded;
    Costs inclusive;
    Costs calls;
    for (int line = 0; line < 40; ++line) {
      const auto cost = static_cast<std::int64_t>(random() % 100 + 1);
      std::string caller = "main";
      std::set<std::string> functions = {caller};
      std::set<std::string> pairs;
      folded += caller;
      for (std::uint64_t depth = random() % 9; depth > 0; --depth) {
        const std::string callee = Name(random() % 4);
        functions.insert(callee);
        pairs.insert(caller.append(">").append(callee));
        folded += ";" + callee;
        caller = callee;
      }
      folded += " " + std::to_string(cost) + "\n";
      for (const std::string& function : functions) inclusive[function] += cost;
      for (const std::string& pair : pairs) calls[pair] += cost;
    }
    const Profile profile = Read(folded, "folded");
    EXPECT_EQ(InclusiveCosts(profile), inclusive);
    EXPECT_EQ(CallCosts(profile), calls);
  }
}

TEST(GraphOfStacks, CallsOfLightFunctionsCanBeLeftOut) {
  const CallGraph graph = BuildCallGraphToPrune(Read("a;b 9\na;c 1\n", "folded"), kMetric, 5);
  EXPECT_EQ(graph.nodes.size(), 3U);
  ASSERT_EQ(graph.calls.size(), 1U);
  EXPECT_EQ(graph.calls[0].cost, 9);
}

}  // namespace fg::unfold_test
