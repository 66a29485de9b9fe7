#include <fmt/format.h>

#include <random>
#include <set>

#include "analysis/call_graph.h"
#include "analysis/filters/match.h"
#include "parsers/call_graphs/dot_graph.h"
#include "tests/parsers/fixtures.h"

namespace fg::call_graphs_test {

using testing::HasSubstr;
using testing::UnorderedElementsAre;

/// "caller>callee", with " xCOUNT" where calls were counted.
std::set<std::string> Calls(const Profile& profile) {
  const Edges& edges = profile.edges();
  const auto name = [&](NodeId node) { return profile.functions[edges.nodes[node].function].name; };
  std::set<std::string> calls;
  for (const Edges::Call& call : edges.calls) {
    calls.insert(name(call.caller) + ">" + name(call.callee) +
                 (call.count ? fmt::format(" x{}", *call.count) : ""));
  }
  return calls;
}

TEST(VtuneGprofCc, ReadsCyclesAndCountsEachCallOnce) {
  const Profile profile = ReadFixture("vtune-gprof-cc/report.txt");
  EXPECT_EQ(DefaultMetric(profile), (Metric{"CPU Time", "seconds", 6, false, MetricKind::kCpu}));
  EXPECT_EQ(SelfCosts(profile), (Costs{{"main", 500'000},
                                       {"eval", 1'000'000},
                                       {"apply", 2'000'000},
                                       {"operator new", 500'000}}));
  EXPECT_EQ(InclusiveCosts(profile).at("main"), 4'000'000);
  EXPECT_THAT(Calls(profile),
              UnorderedElementsAre("main>eval", "main>operator new", "eval>apply", "apply>eval"));
}

TEST(VtuneGprofCc, ReadsCsvAndNegativeChildren) {
  const Profile profile = Read(
      "Index,% CPU Time:Total,CPU Time:Self,CPU Time:Children,Name,Index\n"
      "[1],100.0,0.5,1.0,\"f<a, b>\",[1]\n,,1.0,-0.1,g <cycle 1>,[2]\n,,,,,\n"
      "[2],66.7,1.0,-0.1,g <cycle 1>,[2]\n",
      {}, {.strict = true});
  EXPECT_EQ(SelfCosts(profile), (Costs{{"f<a, b>", 500'000}, {"g", 1'000'000}}));
}

TEST(Dot, ReadsEgyptsCalls) {
  const Profile profile = ReadFixture("dot/egypt.dot");
  EXPECT_THAT(Calls(profile), UnorderedElementsAre("main>parse", "main>report", "parse>next_token",
                                                   "parse>parse", "report>compare"));
  EXPECT_EQ(profile.functions.size(), 6);
}

TEST(Dot, CanBeReRooted) {
  const ProcessResult result =
      RunTool({"fg-convert", "-t", "dot", "-z", "parse"}, Fixture("dot/egypt.dot"));
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("next_token"));
  EXPECT_THAT(result.out, testing::Not(HasSubstr("report")));
}

TEST(Dot, ALargeGraphLosesNothingByDefault) {
  std::string graph = "digraph {";
  for (int i = 0; i < 300; ++i) graph += fmt::format("main -> f{0}; f{0} -> leaf;", i);
  const ProcessResult result = RunTool({"fg-convert", "-t", "dot"}, graph + "}");
  EXPECT_EQ(Read(result.out).edges().calls.size(), 600) << result.err;
}

TEST(Dot, NamesNodesByTheirLabels) {
  EXPECT_THAT(Calls(Read(R"(/* calls */ strict digraph "Call graph" { n1 [label="{main|x}"];
      subgraph cluster { n2 [label="work\n12%"]; n3 [label="Grid::\lfill"] } n1 -> {n2 n3 n4} })")),
              UnorderedElementsAre("main>work", "main>Grid::fill", "main>n4"));
}

TEST(Dot, AFaultLeavesCgraphUsable) {
  EXPECT_THAT(ReadError("digraph {\na -> ;\nb -> c }"), HasSubstr("syntax error in line 2"));
  EXPECT_THAT(ReadError("digraph { a -> \"b"), HasSubstr("bad dot"));
  EXPECT_THAT(ReadError("graph { a -- b }"), HasSubstr("undirected"));
  EXPECT_THAT(Calls(Read("digraph { a -> b } digraph { b -> c }")),
              UnorderedElementsAre("a>b", "b>c"));
}

TEST(Dot, RefusesAFewLinesThatSpellMillionsOfCalls) {
  std::string nodes;
  for (int i = 0; i < 5000; ++i) nodes += fmt::format("n{} ", i);
  EXPECT_THAT(ReadError("digraph { subgraph s {" + nodes + "} subgraph s {} -> subgraph s {} }"),
              HasSubstr("limit"));
}

/// Plain statements, and with `damage`, pieces that may make the text anything else.
std::string RandomDot(std::mt19937& random, int damage) {
  const auto pick = [&](std::initializer_list<std::string_view> choices) {
    return std::string(choices.begin()[random() % choices.size()]);
  };
  const auto id = [&] {
    return pick({"a", "\"a\"", "b_2", "7", "0.5", "nodes", "\"node\"", "\"\"", "\"f<int, 2>\"",
                 "\"a -> b\"", R"("x\ny")", R"("\N")", R"("p\\q")", "\"{m|n}\"", "\"é // /*\""});
  };
  const auto attributes = [&] {
    return pick({"", " [style=solid]", "[]", " [label=" + id() + "]",
                 " [a=1, \"label\" = " + id() + "; key=2 label=" + id() + ",]"});
  };
  std::string text = pick({"digraph {", "// calls\nstrict DiGraph g {", "digraph \"g 1\"\n{"});
  for (auto count = random() % 12; count > 0; --count) {
    const std::string first = id();
    const std::string second = id();
    text += pick({" ", "\n", "\r\n\t", " /* a -> c */ "});
    text +=
        pick({first, fmt::format("{}->{}", first, second), fmt::format("{} -> {}", first, second)});
    text += attributes();
    text += pick({"", ";", "; rankdir=LR", " node [shape=box];", " Edge [label=e]"});
  }
  text += "\n}\n";
  for (; damage > 0; --damage) {
    const std::string piece =
        pick({"",  "\"", "\\", "\n", ";", ",", ".", "-", "->", "%",      "#",
              "+", ":",  "=",  "[",  "]", "{", "}", "1", "\f", " node ", "<b>"});
    const std::size_t at = random() % text.size();
    text.replace(at, random() % 2, piece);
  }
  return text;
}

TEST(Dot, ThePlainPathAndCgraphGiveTheSameProfile) {
  std::mt19937 random(5);
  int compared = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::string text = RandomDot(random, round % 3);
    const std::optional<DotGraph> plain = ReadPlainDotGraph(text);
    ASSERT_TRUE(plain || round % 3 != 0) << text;
    if (!plain || plain->nodes.empty()) continue;
    // A second graph, even an empty one, sends the text to cgraph.
    const std::string general = text + "\ndigraph {}";
    ASSERT_FALSE(ReadPlainDotGraph(general)) << text;
    ASSERT_EQ(ReadError(general, "dot"), "") << text;
    ASSERT_EQ(Emit(ViewOf(Read(text, "dot")), "native"),
              Emit(ViewOf(Read(general, "dot")), "native"))
        << text;
    ++compared;
  }
  EXPECT_GT(compared, 1000);
  EXPECT_TRUE(ReadPlainDotGraph(Fixture("dot/egypt.dot")));
}

TEST(Pstats, ReadsTimesAndCounts) {
  const Profile profile = ReadFixture("pstats/app.pstats");
  EXPECT_EQ(SelfCosts(profile), (Costs{{"main", 250'000'000},
                                       {"walk", 1'000'000'000},
                                       {"__init__:3", 125'000'000},
                                       {"__init__:6", 125'000'000},
                                       {"<built-in method builtins.sorted>", 500'000'000}}));
  EXPECT_EQ(InclusiveCosts(profile).at("walk"), 1'500'000'000);
  EXPECT_THAT(Calls(profile), testing::IsSupersetOf({"main>walk x1", "walk>walk x3"}));
}

TEST(Pstats, GlobsTakeGprof2dotsNames) {
  const Profile profile = ReadFixture("pstats/app.pstats");
  const auto matches = [&](const std::string& glob) {
    const FunctionSet found = MatchGlobs(profile, {&glob, 1});
    std::vector<std::string> names;
    for (const FunctionId id : found.ids()) {
      if (found[id]) names.push_back(profile.functions[id].name);
    }
    return names;
  };
  EXPECT_THAT(matches("app:6:__init__"), UnorderedElementsAre("__init__:6"));
  EXPECT_THAT(matches("app:*:__init__"), UnorderedElementsAre("__init__:3", "__init__:6"));
  EXPECT_THAT(matches("*:main"), UnorderedElementsAre("main"));
  EXPECT_THAT(matches("~:0:*"), UnorderedElementsAre("<built-in method builtins.sorted>"));
  EXPECT_THAT(matches("app:999:main"), testing::IsEmpty());
  EXPECT_THAT(matches("other:*:main"), testing::IsEmpty());
}

TEST(Pstats, ACutOrDeepFileIsAnError) {
  const std::string whole = Fixture("pstats/app.pstats");
  for (std::size_t size = 6; size < whole.size(); ++size) {
    ASSERT_THAT(ReadError(whole.substr(0, size)), HasSubstr("stops short")) << size;
  }
  EXPECT_THAT(ReadError("{" + Repeated(")\x03", 100'000)), HasSubstr("nest deeper"));
}

TEST(Dot, KeepsOverloadsApart) {
  EXPECT_THAT(
      Calls(Read(R"(digraph { "_Z1fi" [label="f"]; "_Z1fd" [label="f"]; "_Z1fi" -> "_Z1fd" })")),
      UnorderedElementsAre("_Z1fi>_Z1fd"));
}

TEST(VtuneGprofCc, TakesHeadingsInAnyCaseButOnlyInTheirOrder) {
  EXPECT_EQ(SelfCosts(Read("INDEX,% CPU TIME:TOTAL,CPU TIME:SELF,CPU TIME:CHILDREN,NAME,INDEX\n"
                           "[1],100.0,0.5,1.0,f,[1]\n")),
            (Costs{{"f", 500'000}}));
  EXPECT_THAT(ReadError("Index,% CPU Time:Total,CPU Time:Children,CPU Time:Self,Name,Index\n"),
              HasSubstr("in its order"));
}

}  // namespace fg::call_graphs_test
