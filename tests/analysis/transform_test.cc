#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "analysis/labels.h"
#include "base/errors.h"
#include "fgkit/filter.h"
#include "model/metrics.h"
#include "tests/analysis/calls_only.h"
#include "tests/support.h"

namespace fg::transform_test {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::string_view kProgram =
    "main;parse;lex 30\n"
    "main;parse;alloc;mmap 10\n"
    "main;draw;alloc;mmap 20\n"
    "main;draw 35\n"
    "main 5\n";

Costs Shown(Profile profile, const Transforms& transforms) {
  return StackCosts(*StacksOf(MakeView(std::move(profile), transforms)).profile);
}

Costs Shown(std::string_view input, const Transforms& transforms) {
  return Shown(Read(input, {}, {.detail = DetailFor(transforms)}), transforms);
}

/// The calls of kProgram say all that its stacks do, so both must give the same.
void ExpectOfBothBodies(const Transforms& transforms, const Costs& expected) {
  EXPECT_EQ(Shown(kProgram, transforms), expected) << "from stacks";
  EXPECT_EQ(Shown(CallsOnly(Read(kProgram)), transforms), expected) << "from calls";
}

TEST(Select, NamesakesAnswerToTheirPlainName) {
  constexpr std::string_view kNamesakes = "main;run:2 1\nmain;run:3:17 2\nmain;running 4\n";
  const Costs both = {{"run:2", 1}, {"run:3:17", 2}};
  EXPECT_EQ(Shown(kNamesakes, {.roots = {"run"}}), both);
  EXPECT_EQ(Shown(kNamesakes, {.show_from = {"^run$"}}), both);
}

TEST(Select, FocusKeepsWholeStacks) {
  ExpectOfBothBodies({.focus = {"par"}}, {{"main;parse;lex", 30}, {"main;parse;alloc;mmap", 10}});
  ExpectOfBothBodies({.focus = {"alloc"}},
                     {{"main;parse;alloc;mmap", 10}, {"main;draw;alloc;mmap", 20}});
}

TEST(Select, IgnoreDropsWholeStacks) {
  ExpectOfBothBodies({.ignore = {"mmap", "lex"}}, {{"main;draw", 35}, {"main", 5}});
}

TEST(Select, RootCutsOffCallers) {
  const Costs expected = {{"parse;lex", 30}, {"parse;alloc;mmap", 10}};
  ExpectOfBothBodies({.roots = {"pa*"}}, expected);
  ExpectOfBothBodies({.show_from = {"^pa"}}, expected);
  ExpectOfBothBodies({.roots = {"parse"}, .depth = 1}, {{"parse;lex", 30}, {"parse;alloc", 10}});
}

TEST(Select, RootKeepsOnlyWhatRanUnderIt) {
  EXPECT_EQ(Shown("A;m;x 50\nB;m;y 50\n", {.roots = {"A"}}), (Costs{{"A;m;x", 50}}));
}

TEST(Select, LeafCutsOffCallees) {
  ExpectOfBothBodies({.leaves = {"alloc"}}, {{"main;parse;alloc", 10}, {"main;draw;alloc", 20}});
  ExpectOfBothBodies({.leaves = {"alloc"}, .depth = 1}, {{"parse;alloc", 10}, {"draw;alloc", 20}});
}

TEST(Select, PruneFromKeepsOtherSamples) {
  ExpectOfBothBodies(
      {.prune_from = {"parse"}},
      {{"main;parse", 40}, {"main;draw;alloc;mmap", 20}, {"main;draw", 35}, {"main", 5}});
}

TEST(Select, DepthAloneCountsFromTheRoots) {
  ExpectOfBothBodies({.depth = 1}, {{"main;parse", 40}, {"main;draw", 55}, {"main", 5}});
}

TEST(Select, PercentagesKeepTheWholeUnlessRelative) {
  const View view = MakeView(Read(kProgram), {.focus = {"parse"}});
  EXPECT_EQ(view.whole, 100);
  EXPECT_THAT(Caption(view), Contains("40.0% of the whole profile"));
  EXPECT_THAT(Caption(view), Contains("focus: parse"));
  EXPECT_EQ(MakeView(Read(kProgram), {.focus = {"parse"}, .relative = true}).whole, 40);
}

TEST(Select, SharingCostsAmongCallersIsMarkedAsAnEstimate) {
  const Profile calls = CallsOnly(Read("A;m;x 50\nB;m;y 50\n"));
  EXPECT_TRUE(GraphOf(MakeView(calls, {.roots = {"A"}})).estimated);
  EXPECT_FALSE(GraphOf(MakeView(calls, {.roots = {"m"}})).estimated);
}

TEST(Select, CallsWithoutCostSurviveByTheirShape) {
  Profile calls = CallsOnly(Read("main;a;b;c 1\nmain;d 1\n"));
  Edges::Costs& costs = calls.edges().costs[MetricId{}];
  std::ranges::fill(costs.self, 0);
  std::ranges::fill(costs.calls, 0);
  EXPECT_EQ(Shown(calls, {.roots = {"a"}, .hide = {"b"}}), (Costs{{"a", 1}, {"a;c", 1}}));
}

TEST(Select, NoMatchNamesTheFlagAndASimilarFunction) {
  EXPECT_THAT([] { Shown(kProgram, {.focus = {"parze"}}); },
              ThrowsMessage<Error>(testing::AllOf(HasSubstr("--focus"), HasSubstr("mean parse"))));
  EXPECT_THAT([] { Shown(kProgram, {.ignore = {"main"}}); },
              ThrowsMessage<Error>(HasSubstr("no sample")));
  EXPECT_THAT(MakeView(Read(kProgram), {.hide = {"zzz"}}).profile->notes,
              ElementsAre(HasSubstr("--hide")));
  EXPECT_EQ(Shown(kProgram, {.focus = {"zzz"}, .allow_no_match = true}), Costs{});
}

TEST(Match, ArgumentsAreSearchedOnlyOnRequest) {
  constexpr std::string_view kInput =
      "main;put(std::string);std::copy<int>(int) 1\nmain;put(int) 2\n";
  EXPECT_EQ(Shown(kInput, {.hide = {"std::"}}),
            (Costs{{"main;put(std::string)", 1}, {"main;put(int)", 2}}));
  EXPECT_EQ(Shown(kInput, {.focus = {"put\\(int"}}), (Costs{{"main;put(int)", 2}}));
  EXPECT_EQ(Shown(kInput, {.roots = {"std::copy"}}), (Costs{{"std::copy<int>(int)", 1}}));
  EXPECT_EQ(Shown(kInput, {.roots = {"copy"}}), (Costs{{"std::copy<int>(int)", 1}}));
}

TEST(Match, JavaSignaturesAreNotSearched) {
  EXPECT_EQ(Shown("int J.fib(java.lang.String);void java.lang.Thread.run() 1\n",
                  {.hide = {"java\\.lang"}}),
            (Costs{{"int J.fib(java.lang.String)", 1}}));
}

TEST(Hide, CostGoesToTheNearestCallerThatStays) {
  ExpectOfBothBodies({.hide = {"alloc|lex"}}, {{"main;parse", 30},
                                               {"main;parse;mmap", 10},
                                               {"main;draw;mmap", 20},
                                               {"main;draw", 35},
                                               {"main", 5}});
  ExpectOfBothBodies({.show = {"parse|draw"}}, {{"parse", 40}, {"draw", 55}, {"[hidden]", 5}});
}

TEST(Hide, ManyCallersOfALongHiddenChainKeepTheirTotals) {
  constexpr int kSize = 3000;
  ProfileBuilder builder;
  const MetricId metric = builder.AddMetric({.name = "Ir", .unit = "events"});
  EdgesBuilder& edges = builder.edges();
  const auto node = [&](const std::string& kind, int number) {
    return edges.AddNode(builder.AddFunction(kind + std::to_string(number)));
  };
  Costs expected;
  for (int i = 0; i < kSize; ++i) {
    edges.AddCallCost(edges.AddCall(node("own", i), node("lib", 0), 1), metric, kSize);
    edges.AddSelfCost(node("lib", i), metric, kSize);
    if (i > 0) {
      edges.AddCallCost(edges.AddCall(node("lib", i - 1), node("lib", i), 1), metric,
                        kSize * (kSize - i));
    }
    expected["own" + std::to_string(i)] = kSize;
  }
  EXPECT_EQ(SelfCosts(*MakeView(std::move(builder).Finish(), {.hide = {"lib"}}).profile), expected);
}

TEST(Hide, MyCodeNeedsNoPattern) {
  constexpr std::string_view kHeap =
      "_start;__libc_start_main;main;load;std::string::_M_construct<char*>;operator new;malloc 74\n"
      "clone3;start_thread;std::thread::_M_run;work;std::sort<Key*>;by_size 20\n"
      "main;write_all;entry_SYSCALL_64;ksys_write 5\n"
      "_dl_start 1\n";
  EXPECT_EQ(
      Shown(kHeap, {.my_code = true}),
      (Costs{{"main;load", 74}, {"work;by_size", 20}, {"main;write_all", 5}, {"[other code]", 1}}));
}

TEST(Fold, DirectAndMutualRecursion) {
  constexpr std::string_view kInput = "a;b;b;b;c 1\na;b;c;b;d 2\n";
  EXPECT_EQ(Shown(kInput, {.recursion = RecursionFolding::kDirect}),
            (Costs{{"a;b;c", 1}, {"a;b;c;b;d", 2}}));
  EXPECT_EQ(Shown(kInput, {.recursion = RecursionFolding::kAll}),
            (Costs{{"a;b;c", 1}, {"a;b;d", 2}}));
  EXPECT_EQ(Shown(CallsOnly(Read("a;b;b;b;c 1\n")), {.recursion = RecursionFolding::kDirect}),
            (Costs{{"a;b;c", 1}}));
}

constexpr std::string_view kPerf =
    "demo 10/10 1.000000: 1 cpu-clock:\n"
    "\t20 clamp+0x1 (inlined)\n\t20 mix+0x1 (/opt/app)\n\t10 main+0x1 (/opt/app)\n\n"
    "pool 1 10/11 2.000000: 2 cpu-clock:\n"
    "\t40 memcpy+0x1 (/lib/libc.so.6)\n\t30 _Z4workv+0x1 (/opt/app)\n\n"
    "other 20/20 3.000000: 4 cpu-clock:\n"
    "\t50 idle+0x1 (/opt/other)\n\n";

TEST(Threads, SelectByIdOrName) {
  const Costs of_demo = {{"main;mix;clamp", 1}, {"work();memcpy", 2}};
  EXPECT_EQ(Shown(kPerf, {.processes = {"10"}}), of_demo);
  EXPECT_EQ(Shown(kPerf, {.processes = {"demo"}}), of_demo);
  EXPECT_EQ(Shown(kPerf, {.threads = {"11,20"}}), (Costs{{"work();memcpy", 2}, {"idle", 4}}));
  EXPECT_EQ(Shown(kPerf, {.threads = {"^pool"}}), (Costs{{"work();memcpy", 2}}));
  EXPECT_THAT([] { Shown(kPerf, {.threads = {"99"}}); },
              ThrowsMessage<Error>(HasSubstr("pool 1 (11)")));
}

TEST(Threads, SplitNamesRootsAsStackcollapseDoes) {
  EXPECT_EQ(Shown(kPerf, {.depth = 0, .split = ThreadSplit::kThread}),
            (Costs{{"demo-10/10;main", 1}, {"pool_1-10/11;work()", 2}, {"other-20/20;idle", 4}}));
  EXPECT_EQ(Shown(kPerf, {.focus = {"idle"}, .split = ThreadSplit::kProcess}),
            (Costs{{"other-20;idle", 4}}));
}

TEST(Threads, AProcessHasOneRootUnlessNamesAreAskedFor) {
  EXPECT_EQ(Shown(kPerf, {.depth = 0, .split = ThreadSplit::kProcess}),
            (Costs{{"demo-10;main", 1}, {"demo-10;work()", 2}, {"other-20;idle", 4}}));
  EXPECT_EQ(Shown(kPerf, {.depth = 0, .split = ThreadSplit::kNameAndPid}),
            (Costs{{"demo-10;main", 1}, {"pool_1-10;work()", 2}, {"other-20;idle", 4}}));
}

TEST(Threads, SelectingAProcessWithoutPidsIsNoted) {
  const Profile profile = Read("a 10 1.000: 1 e:\n\t1 f (/a)\n\nb 11 2.000: 1 e:\n\t1 g (/a)\n");
  EXPECT_THAT(MakeView(profile, {.processes = {"10"}}).profile->notes,
              Contains(HasSubstr("-F +pid")));
  EXPECT_THAT(MakeView(Read(kPerf), {.processes = {"10"}}).profile->notes, testing::IsEmpty());
}

TEST(Time, OffCpuSumsDoNotMoveTheWindow) {
  constexpr std::string_view kOffCpu =
      "a 7 50.000000: 1 cycles:\n\t1 early (/a)\n\na 7 51.000000: 2 cycles:\n\t1 late (/a)\n\n"
      "a 7 18446744069.414584: 7000 offcpu-time:\n\t1 read (/a)\n";
  EXPECT_EQ(Shown(kOffCpu, {.from = TimeBound{.nanoseconds = 500'000'000}}), (Costs{{"late", 2}}));
  EXPECT_EQ(Read(kOffCpu).metrics[MetricId{1}].unit, "nanoseconds");
}

TEST(Threads, LabelsSelectAndSplit) {
  Profile profile = Read("a 1\nb 2\nc 4\n");
  std::vector<Sample>& samples = profile.stacks().samples;
  samples[0].thread = profile.threads.Add({.labels = {{"bytes", "512"}, {"route", "/home"}}});
  samples[1].thread = profile.threads.Add({.labels = {{"bytes", "4096"}, {"route", "/cart"}}});
  EXPECT_EQ(Shown(profile, {.tag_focus = {"route=ca"}}), (Costs{{"b", 2}}));
  EXPECT_EQ(Shown(profile, {.tag_focus = {"bytes=:1kb"}}), (Costs{{"a", 1}}));
  EXPECT_EQ(Shown(profile, {.tag_ignore = {"home"}}), (Costs{{"b", 2}, {"c", 4}}));
  EXPECT_EQ(Shown(profile, {.tag_roots = {"route"}}),
            (Costs{{"route=/home;a", 1}, {"route=/cart;b", 2}, {"route=(none);c", 4}}));
}

TEST(Time, WindowIncludesItsStartAndNotItsEnd) {
  const Costs second = {{"work();memcpy", 2}};
  constexpr std::int64_t kSecond = 1'000'000'000;
  EXPECT_EQ(Shown(kPerf, {.from = TimeBound{.nanoseconds = kSecond},
                          .to = TimeBound{.nanoseconds = 2 * kSecond}}),
            second);
  EXPECT_EQ(Shown(kPerf, {.from = TimeBound{.kind = TimeBound::Kind::kShare, .percent = 25},
                          .to = TimeBound{TimeBound::Kind::kClock, 3 * kSecond}}),
            second);
  EXPECT_THAT([] { Shown(kProgram, {.from = TimeBound{}}); },
              ThrowsMessage<Error>(HasSubstr("does not record")));
}

TEST(Time, AStretchIsCutInProportion) {
  Profile profile = Read("a 100\n");
  profile.stacks().timeline = {{profile.stacks().samples[0], 1000, 100}};
  EXPECT_EQ(Shown(profile, {.from = TimeBound{.nanoseconds = 70}}), (Costs{{"a", 30}}));
}

TEST(Group, ByModuleAndWithoutInlinedFrames) {
  EXPECT_EQ(Shown(kPerf, {.grouping = Grouping::kModule}),
            (Costs{{"app", 1}, {"app;libc.so.6", 2}, {"other", 4}}));
  EXPECT_EQ(Shown(kPerf, {.focus = {"main"}, .inlined_frames = false}), (Costs{{"main;mix", 1}}));
  EXPECT_EQ(Shown(kPerf, {.focus = {"libc"}, .paths = {"/opt/"}}), (Costs{{"work()", 2}}));
}

TEST(Group, ModulesOfCallsCountMutualCallsOnce) {
  Profile stacks = Read("main;f;g 10\nmain;g;f 10\nmain;f;f 5\nmain 75\n");
  const ModuleId library = stacks.modules.Add({"libfg.so"});
  for (Function& function : stacks.functions) {
    if (function.name != "main") function.module = library;
  }
  const View view = MakeView(CallsOnly(stacks), {.grouping = Grouping::kModule});
  EXPECT_EQ(InclusiveCosts(*view.profile)["libfg.so"], 25);
}

TEST(Group, ByLineAndFile) {
  ProfileBuilder builder;
  const MetricId metric = builder.AddMetric({.name = "Ir", .unit = "events"});
  const FileId file = builder.AddFile("src/mix.cc");
  const FunctionId mix = builder.AddFunction("mix(int)", kNoModule, file);
  for (const std::uint32_t line : {3U, 4U}) {
    const FrameId frame = builder.AddFrame({.function = mix, .file = file, .line = line});
    builder.AddSample(
        {.stack = builder.AddStack(kRootStack, frame), .metric = metric, .value = line});
  }
  const Profile stacks = std::move(builder).Finish();
  for (const Profile& profile : {stacks, CallsOnly(stacks)}) {
    EXPECT_EQ(SelfCosts(*MakeView(profile, {.grouping = Grouping::kLine}).profile),
              (Costs{{"mix(int) (mix.cc:3)", 3}, {"mix(int) (mix.cc:4)", 4}}));
    EXPECT_EQ(Shown(profile, {.grouping = Grouping::kFile}), (Costs{{"src/mix.cc", 7}}));
  }
  EXPECT_EQ(StyleName("mix(int) (mix.cc:3)", NameStyle::kNoArguments), "mix (mix.cc:3)");
}

TEST(Group, ByFunctionJoinsTheLinesOfFoldedNames) {
  EXPECT_EQ(Shown("run (a.py:1) 1\nrun (a.py:2) 2\n", {.grouping = Grouping::kFunction}),
            (Costs{{"run (a.py)", 3}}));
}

TEST(Names, SymbolsOfOneFunctionBecomeOneNode) {
  const Profile stacks = Read("main;_ZN1AC1Ev;_ZN1AC2Ev 1\nmain;_ZN1AC2Ev 2\n");
  for (const Profile& profile : {stacks, CallsOnly(stacks)}) {
    EXPECT_EQ(InclusiveCosts(*MakeView(profile, {}).profile), (Costs{{"main", 3}, {"A::A()", 3}}));
  }
  EXPECT_EQ(Shown("_Z1fv 1\n", {.demangle = false}), (Costs{{"_Z1fv", 1}}));
}

TEST(Names, JitTiersOfOneFunctionBecomeOneNode) {
  EXPECT_EQ(Shown("node 1 1.0: 1 cpu-clock:\n\t10 JS:*fib a.js:1+0x1 (/tmp/perf-1.map)\n\n"
                  "node 1 1.1: 1 cpu-clock:\n\t90 JS:^fib a.js:1+0x1 (/tmp/perf-1.map)\n\n",
                  {}),
            (Costs{{"JS:fib a.js:1", 2}}));
}

TEST(Names, UnrelatedInlinedOperatorsFormNoCycle) {
  const View view = MakeView(Read("demo 1 1.0: 1 cpu-clock:\n"
                                  "\t20 operator()+0x1 (inlined)\n\t20 sort_keys+0x1 (/opt/app)\n"
                                  "\t10 operator()+0x1 (inlined)\n\t10 main+0x1 (/opt/app)\n\n"),
                             {});
  std::vector<FunctionId> functions;
  for (const CallGraph::Node& node : GraphOf(view).nodes) functions.push_back(node.function);
  EXPECT_THAT(DistinctLabels(view, functions),
              testing::UnorderedElementsAre("main", "operator() in main", "sort_keys",
                                            "operator() in sort_keys"));
}

TEST(Labels, LookalikesGetBackWhatTellsThemApart) {
  const std::string padding(60, 'x');
  Profile profile = Read(
      "M<float>::mul(int);M<double>::mul(int);put(int);put(char);alone<int>(int);"
      "f<" +
      padding + ", one>;f<" + padding + ", two> 1\n");
  const FileId file = profile.files.Add("src/b.c");
  profile.functions.Add({.name = "init", .module = profile.modules.Add({"/lib/liba.so"})});
  profile.functions.Add({.name = "init", .file = file});
  profile.functions.Add({.name = "init"});
  profile.functions.Add({.name = "init"});
  std::vector<FunctionId> functions;
  for (const FunctionId id : profile.functions.ids()) functions.push_back(id);

  EXPECT_THAT(
      DistinctLabels(MakeView(profile, {.name_style = NameStyle::kShort}), functions),
      ElementsAre("M<float>::mul", "M<double>::mul", "put(int)", "put(char)", "alone", "f […one…]",
                  "f […two…]", "init [liba.so]", "init (b.c)", "init", "init #2"));
}

TEST(Labels, FoldedNamesAreShortenedOnlyOnRequest) {
  EXPECT_EQ(FunctionLabel(MakeView(Read("put(int) 1\n"), {}), FunctionId{}), "put(int)");
  EXPECT_EQ(FunctionLabel(MakeView(Read("put(int) 1\n"), {.name_style = NameStyle::kShort}),
                          FunctionId{}),
            "put");
}

/// Each call as "caller>callee", with "~" for a bridge.
Costs CallCosts(const View& view) {
  const CallGraph graph = GraphOf(view);
  const auto name = [&](std::uint32_t node) {
    return view.profile->functions[graph.nodes[node].function].name;
  };
  Costs costs;
  for (const CallGraph::Call& call : graph.calls) {
    costs[name(call.caller) + (call.bridged ? "~" : ">") + name(call.callee)] =
        call.cost.value_or(-1);
  }
  return costs;
}

TEST(Prune, StacksGiveTheCostToTheNearestCallerThatStays) {
  ExpectOfBothBodies({.node_threshold = 40}, {{"main;parse", 40}, {"main;draw", 55}, {"main", 5}});
  ExpectOfBothBodies({.edge_threshold = 15}, {{"main;parse;lex", 30},
                                              {"main;parse", 10},
                                              {"main;draw;alloc;mmap", 20},
                                              {"main;draw", 35},
                                              {"main", 5}});
  EXPECT_EQ(Shown("a 90\nb 10\n", {.node_threshold = 20}), (Costs{{"a", 90}, {"[pruned]", 10}}));
}

TEST(Prune, GraphsBridgeTheGap) {
  const Profile stacks = Read("main;a;x;spin 15\nmain;b;spin 15\nmain;spin 5\nmain;draw 65\n");
  for (const Profile& profile : {stacks, CallsOnly(stacks)}) {
    const View view = MakeView(profile, {.node_threshold = 20});
    EXPECT_EQ(CallCosts(view), (Costs{{"main>draw", 65}, {"main>spin", 5}, {"main~spin", 30}}));
    EXPECT_EQ(GraphOf(view).total, 100);
  }
}

TEST(Prune, AFunctionKeepsItsHeaviestCallerUnlessCallsArePrunedHarder) {
  const Profile profile = Read("r;a;x 6\nr;b;x 7\nr;c;x 8\nr;a 24\nr;b 23\nr;c 32\n");
  EXPECT_THAT(CallCosts(MakeView(profile, {.node_threshold = 20, .edge_threshold = 10})),
              Contains(testing::Pair("c>x", 8)));
  EXPECT_EQ(CallCosts(MakeView(profile, {.edge_threshold = 10})),
            (Costs{{"r>a", 30}, {"r>b", 30}, {"r>c", 40}}));
}

TEST(Prune, NodeCountDropsFunctionsThatOnlyPassCostOn) {
  EXPECT_EQ(CallCosts(MakeView(Read("s;t;u;main;a 60\ns;t;u;main;b 40\n"), {.node_count = 3})),
            (Costs{{"main>a", 60}, {"main>b", 40}}));
}

TEST(Prune, DefaultThresholdsFollowTheFilter) {
  View view = MakeView(Read("big 9990\nsmall;leaf 10\n"), {.focus = {"small"}});
  view.thresholds = {.node = 0.5, .edge = 0.1};
  EXPECT_EQ(CallCosts(view), (Costs{{"small>leaf", 10}}));
}

TEST(MakeView, WithNothingAskedChangesNothing) {
  Profile profile = Read(kProgram);
  const Sample* samples = profile.stacks().samples.data();
  const View view = MakeView(std::move(profile), {});
  EXPECT_EQ(view.profile->stacks().samples.data(), samples);
  EXPECT_EQ(StacksOf(view).profile, view.profile);
}

}  // namespace fg::transform_test
