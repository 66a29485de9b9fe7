#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/limits.h"
#include "model/merge.h"
#include "model/metrics.h"
#include "model/names/namesakes.h"
#include "tests/parsers/fixtures.h"

namespace fg::json_test {

using testing::HasSubstr;

std::string Event(char phase, std::string_view name, int time, int duration = 0) {
  return fmt::format(R"({{"ph":"{}","name":"{}","pid":1,"tid":1,"ts":{},"dur":{}}})", phase, name,
                     time, duration);
}

Profile ReadEvents(const std::vector<std::string>& events) {
  return Read("[" + Join(events, ",") + "]");
}

TEST(Chrome, NestsAnUnorderedUnfinishedList) {
  const Profile profile = ReadFixture("chrome/unordered.json");
  EXPECT_EQ(StackCosts(profile), (Costs{{"main", 2'000},
                                        {"main;parse", 4'500},
                                        {"main;parse;lex", 3'500},
                                        {"say \"hi\"", 2'000}}));
  EXPECT_EQ(TotalOf(profile, FindMetric(profile, "calls")), 4);
  EXPECT_EQ(profile.threads[ThreadId{2}], (Thread{.name = "worker", .pid = 1, .tid = 2}));
  EXPECT_EQ(NotesOf(profile), "");
}

TEST(Chrome, AnyOrderOfEventsGivesTheSameCosts) {
  std::mt19937 random(7);
  for (int round = 0; round < 30; ++round) {
    struct Open {
      std::string name;
      std::string stack;
      int start;
    };
    std::vector<Open> open = {{"main", "main", 0}};
    std::vector<std::string> events;
    Costs expected;
    for (int time = 1; !open.empty(); ++time) {
      const Open top = open.back();
      expected[top.stack] += 1000;
      if (time < 40 && (open.size() == 1 || random() % 2 == 0)) {
        const std::string name(1, static_cast<char>('a' + random() % 3));
        open.push_back({name, top.stack + ";" + name, time});
        continue;
      }
      open.pop_back();
      const bool whole = random() % 2 == 0;
      events.push_back(Event(whole ? 'X' : 'B', top.name, top.start, time - top.start));
      if (!whole) events.push_back(Event('E', top.name, time));
    }
    std::ranges::shuffle(events, random);
    ASSERT_EQ(StackCosts(ReadEvents(events)), expected) << Join(events, "\n");
  }
}

TEST(Chrome, AFileCutAtAnyByteGivesItsWholeEvents) {
  const std::string first = R"({"traceEvents":[)" + Event('X', "a", 0, 5);
  const std::string whole = first + "," + Event('X', "b", 10, 5);
  for (std::size_t size = first.size(); size < whole.size(); ++size) {
    const Profile profile = Read(whole.substr(0, size));
    ASSERT_EQ(StackCosts(profile), (Costs{{"a", 5'000}})) << size;
    ASSERT_THAT(NotesOf(profile), HasSubstr("stops short"));
  }
}

TEST(Chrome, AnEndWithNoBeginningClosesNothing) {
  const Profile profile = ReadEvents({Event('B', "main", 0), Event('E', "linux:schedule", 2),
                                      Event('E', "linux:schedule", 3), Event('E', "main", 10)});
  EXPECT_EQ(StackCosts(profile), (Costs{{"main", 10'000}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("2 ends with no beginning"));
}

TEST(Chrome, EndsMayHaveAnyName) {
  EXPECT_EQ(StackCosts(ReadEvents({Event('B', "a", 0), Event('E', "end", 2), Event('B', "b", 3),
                                   Event('E', "end", 4)})),
            (Costs{{"a", 2'000}, {"b", 1'000}}));
}

TEST(Chrome, AnOpenSpanLastsUntilTheTraceEnds) {
  const Profile profile = ReadEvents({Event('B', "main", 0), Event('X', "work", 4, 6)});
  EXPECT_EQ(StackCosts(profile), (Costs{{"main", 4'000}, {"main;work", 6'000}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("1 span with no end"));
}

TEST(Chrome, OverlappingSpansCountTheirTimeOnce) {
  const Profile profile = ReadEvents({Event('X', "a", 0, 10), Event('X', "b", 5, 10)});
  EXPECT_EQ(StackCosts(profile), (Costs{{"a", 5'000}, {"b", 10'000}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("overlaps"));
}

TEST(Chrome, TheOrderOfWritingSettlesWhichOfTwoEqualSpansIsOuter) {
  const Costs expected = {{"main", 8'000}, {"main;outer;inner", 2'000}};
  const std::string main = Event('X', "main", 0, 10);
  const std::string outer = Event('X', "outer", 1, 2);
  const std::string inner = Event('X', "inner", 1, 2);
  EXPECT_EQ(StackCosts(ReadEvents({main, outer, inner})), expected);
  EXPECT_EQ(StackCosts(ReadEvents({inner, outer, main})), expected);
}

TEST(Chrome, KeepsPyTorchsNanosecondsAndLeavesOutItsSummary) {
  const Profile profile = ReadFixture("chrome/pytorch.json");
  EXPECT_EQ(
      StackCosts(profile),
      (Costs{{"aten::linear", 10'001}, {"aten::linear;aten::addmm", 40'000}, {"sgemm", 25'000}}));
  EXPECT_EQ(profile.threads[ThreadId{1}].name, "stream 7");
}

TEST(Chrome, SamplesAreAMetricOfTheirOwn) {
  EXPECT_EQ(StackCosts(ReadFixture("chrome/samples.json")), (Costs{{"main", 1}, {"main;work", 2}}));
  const Profile devtools = ReadFixture("chrome/devtools.json");
  EXPECT_EQ(StackCosts(devtools), (Costs{{"RunTask", 50'000}}));
  EXPECT_EQ(StackCosts(devtools, "js-time"), (Costs{{"main", 10'000}, {"main;work", 20'000}}));
}

TEST(Chrome, ReadsWhatPySpyRecorded) {
  EXPECT_EQ(SelfCosts(ReadFixture("chrome/py-spy.json")), (Costs{{"spin", 133'214'000}}));
}

TEST(Json, FaultsAreNamedWithTheirByte) {
  EXPECT_THAT(ReadError(R"([{"ph":"X"} {"ph":"X"}])"), HasSubstr("byte 12: bad JSON"));
  EXPECT_THAT(ReadError(R"([{"ph":"X","ts":"soon"}])"), HasSubstr("no valid time"));
  EXPECT_THAT(ReadError(R"({"nodes":[{"callFrame":{}})"), HasSubstr("stops before its end"));
  EXPECT_THAT(ReadError(R"({"traceEvents":)" + std::string(kMaxNesting, '[')),
              HasSubstr("nests deeper than the limit"));
}

TEST(Json, ValuesAreTheSameWhereverABlockEnds) {
  const std::string tail =
      R"({"name":"a","file":"long name.py"},{"line":12,"name":"b\u0021","col":1e2}]},"profiles":[)"
      R"({"samples":[[0,1,1,0],[ 1 , 0 ,1 ],[0,"1",0]],"weights":[10,2.5e1,300.0],"unit":"bytes"}]})";
  const std::string head = R"({"shared":{"frames":[)";
  for (std::size_t split = 0; split <= tail.size(); ++split) {
    const std::string spaces((64 << 10) - head.size() - split, ' ');
    ASSERT_EQ(StackCosts(Read(fmt::format("{}{}{}", head, spaces, tail))),
              (Costs{{"a;b!;b!;a", 10}, {"b!;a;b!", 25}, {"a;b!;a", 300}}))
        << split;
  }
}

TEST(Json, WholeNumbersOfEveryLengthKeepTheirValue) {
  std::int64_t id = 0;
  for (int digits = 1; digits <= 12; ++digits) {
    id = id * 10 + (10 - digits % 10) % 10;
    EXPECT_EQ(
        StackCosts(Read(
            fmt::format(
                R"({{"nodes":[{{"id":{0},"callFrame":{{"functionName":"a"}}}}],"samples":[{0},{0},{0}]}})",
                id),
            {}, {.strict = true})),
        (Costs{{"a", 3}}))
        << id;
  }
}

TEST(Json, ABadValueIsRefusedAfterAGoodOne) {
  for (const std::string bad : {"01", "1.", "-", "1x", "1 2", ",", "\"a\tb\"", "\"a\":1"}) {
    for (const std::string start :
         {R"("samples":[1,)", R"("other":[1,)", R"("other":[{"a":1,"b":)"}) {
      EXPECT_THAT(ReadError(fmt::format("{{{}{}]}}", start, bad), "cpuprofile"),
                  testing::ContainsRegex("bad JSON|whole number"))
          << start << bad;
    }
  }
}

TEST(CpuProfile, SamplesMayComeInAnyOrderOfTime) {
  std::string samples = "1";
  std::string deltas = "100";
  for (int i = 1; i < 100; ++i) {
    samples += i < 90 ? ",1" : ",2";
    deltas += i < 90 ? ",-1" : ",-2";
  }
  EXPECT_EQ(StackCosts(Read(fmt::format(
                R"({{"nodes":[{{"id":1,"callFrame":{{"functionName":"a"}}}},
      {{"id":2,"callFrame":{{"functionName":"b"}}}}],"endTime":101,"samples":[{}],"timeDeltas":[{}]}})",
                samples, deltas))),
            (Costs{{"a", 90'000}, {"b", 20'000}}));
}

TEST(CpuProfile, ASampleLastsUntilTheNextInTime) {
  const Profile profile = ReadFixture("cpuprofile/node.cpuprofile");
  EXPECT_EQ(StackCosts(profile), (Costs{{"(anonymous app.js:1)", 1'000'000},
                                        {"(anonymous app.js:1);work", 2'000'000},
                                        {"(garbage collector)", 1'500'000}}));
  EXPECT_EQ(SampleCountOf(profile, MetricId{0}), 4);
  EXPECT_EQ(profile.files[FunctionNamed(profile, "work").file], "/src/app.js");
}

TEST(CpuProfile, ReadsNestedProfiles) {
  EXPECT_EQ(StackCosts(ReadFixture("cpuprofile/node.heapprofile")),
            (Costs{{"main", 64}, {"main;grow", 4096}}));
  const std::string tree = R"json({"head":{"functionName":"(root)","id":1,"children":[
      {"functionName":"a","id":2,"hitCount":2,"children":[]}]})json";
  EXPECT_EQ(StackCosts(Read(tree + "}")), (Costs{{"a", 2}}));
  EXPECT_EQ(StackCosts(Read(tree + R"(,"samples":[2,2],"timestamps":[10,11,13]})")),
            (Costs{{"a", 3'000}}));
}

TEST(CpuProfile, IdsMayBeAnyNumbers) {
  EXPECT_EQ(StackCosts(Read(
                R"({"nodes":[{"id":9000000000,"callFrame":{"functionName":"a"},"children":[-4]},
      {"id":-4,"callFrame":{"functionName":"b"}}],"samples":[-4,9000000000,-4]})")),
            (Costs{{"a", 1}, {"a;b", 2}}));
}

TEST(CpuProfile, ALoopOfParentsIsADamagedRecord) {
  EXPECT_THAT(ReadError(R"({"nodes":[{"id":1,"callFrame":{},"children":[2]},
      {"id":2,"callFrame":{},"children":[1]}],"samples":[1],"timeDeltas":[1]})"),
              HasSubstr("is not in the tree"));
}

/// A node of V8's in app.js, whose line and column count from zero.
std::string Node(int id, std::string_view name, int line, int column) {
  return fmt::format(R"({{"id":{},"callFrame":{{"functionName":"{}","url":"file:///app.js",)"
                     R"("lineNumber":{},"columnNumber":{}}}}})",
                     id, name, line, column);
}

Profile ReadNodes(const std::vector<std::string>& nodes, std::string_view samples) {
  return Read(fmt::format(R"({{"nodes":[{}],"samples":[{}]}})", Join(nodes, ","), samples));
}

TEST(CpuProfile, NamesakesStayApart) {
  EXPECT_EQ(
      StackCosts(ReadNodes({Node(1, "", 0, 0), Node(2, "", 0, 20), Node(3, "", 0, 82),
                            Node(4, "run", 1, 16), Node(5, "run", 2, 16), Node(6, "run", 2, 50),
                            Node(7, "one", 3, 0), Node(8, "one", 3, 0)},
                           "1,2,3,4,5,6,7,8")),
      (Costs{{"(anonymous app.js:1)", 1},
             {"(anonymous app.js:1:21)", 1},
             {"(anonymous app.js:1:83)", 1},
             {"run:2", 1},
             {"run:3:17", 1},
             {"run:3:51", 1},
             {"one", 2}}));
}

TEST(CpuProfile, ASumHasOneNameForANamesakeThatOneFileSawAlone) {
  ProfileBuilder builder;
  AddProfile(ReadNodes({Node(1, "run", 4, 0)}, "1,1"), builder);
  AddProfile(ReadNodes({Node(1, "run", 4, 0), Node(2, "run", 8, 0)}, "1,2"), builder);
  Profile sum = std::move(builder).Finish();
  AgreeOnNamesakes({&sum, 1});
  EXPECT_EQ(StackCosts(sum), (Costs{{"run:5", 3}, {"run:9", 1}}));
}

TEST(Chrome, NamesakesInSeparateChunksStayApart) {
  const auto chunk = [](int id) {
    return fmt::format(R"({{"ph":"P","name":"ProfileChunk","id":"1","pid":1,"tid":1,"args":)"
                       R"({{"data":{{"cpuProfile":{{"nodes":[{}],"samples":[{}]}}}}}}}})",
                       Node(id, "run", id, 0), id);
  };
  EXPECT_EQ(StackCosts(ReadEvents({chunk(1), chunk(2)})), (Costs{{"run:2", 1}, {"run:3", 1}}));
}

TEST(Speedscope, OnlyFramesWithColumnsAreNamesakes) {
  EXPECT_EQ(StackCosts(Read(R"({"shared":{"frames":[
      {"name":"run","file":"a.js","line":1,"col":0},{"name":"run","file":"a.js","line":2,"col":9},
      {"name":"f","file":"a.py","line":1,"col":null},{"name":"f","file":"a.py","line":2}]},
      "profiles":[{"samples":[[0],[1],[2],[3]],"weights":[1,2,4,8]}]})")),
            (Costs{{"run:1", 1}, {"run:2", 2}, {"f", 12}}));
}

TEST(Speedscope, AddsProfilesOfOneUnitAndKeepsOthersApart) {
  const Profile profile = ReadFixture("speedscope/mixed.json");
  EXPECT_EQ(StackCosts(profile), (Costs{{"main", 5'000'000},
                                        {"main;work", 20'000'000},
                                        {"serve", 2'500'000},
                                        {"serve;work", 2'500'000}}));
  EXPECT_EQ(StackCosts(profile, "bytes"), (Costs{{"main", 64}}));
}

TEST(Speedscope, ReadsWhatPySpyRecorded) {
  EXPECT_EQ(StackCosts(ReadFixture("speedscope/py-spy.json")),
            (Costs{{"<module>;main;rec;rec;rec;spin", 50'000'000},
                   {"<module>;main;rec;rec;spin", 10'000'000},
                   {"<module>;main;rec;spin", 10'000'000}}));
}

TEST(Speedscope, RefusesWhatTheFormatForbids) {
  const auto error = [](const std::string& profile) {
    return ReadError(R"({"shared":{"frames":[{"name":"a"}]},"profiles":[{)" + profile + "}]}");
  };
  EXPECT_THAT(error(R"("samples":[[0],[0]],"weights":[1])"), HasSubstr("2 samples but 1 weights"));
  EXPECT_THAT(error(R"("samples":[[1]],"weights":[1])"), HasSubstr("not listed"));
  EXPECT_THAT(error(R"("events":[{"type":"C","frame":0,"at":1}])"), HasSubstr("not the innermost"));
}

TEST(Gprof2dotJson, EachCostIsAMetric) {
  const Profile profile = ReadFixture("gprof2dot-json/costs.json");
  EXPECT_EQ(StackCosts(profile), (Costs{{"main", 16}, {"main;grow", 1024}}));
  EXPECT_EQ(profile.metrics[MetricId{1}], (Metric{"Time", "milliseconds", 2}));
  EXPECT_EQ(StackCosts(profile, "Time"), (Costs{{"main", 100}, {"main;grow", 25}}));
  EXPECT_EQ(ModuleOf(profile, "grow"), "libbuffer.so");
}

TEST(Gprof2dotJson, ANullMovesNoCostToAnotherColumn) {
  const std::string start =
      R"({"version":0.0,"functions":[{"name":"a"}],"events":[{"callchain":[0.0],)";
  EXPECT_EQ(StackCosts(Read(start + R"("cost":[4.0,7]}]})")), (Costs{{"a", 4}}));
  EXPECT_THAT(ReadError(start + R"("cost":[null,7]}]})"),
              HasSubstr("must be a number, not \"null\""));
}

TEST(Chrome, NegativeDurationIsNoTime) {
  const Profile profile = ReadEvents(
      {Event('X', "tick", 20, -2), Event('X', "step", 30, 40), Event('X', "run", 0, 100)});
  EXPECT_EQ(StackCosts(profile), (Costs{{"run", 60'000}, {"run;step", 40'000}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("1 span with a negative duration"));
}

TEST(Chrome, ClangsHeadersAndTheDeclarationsThatCrossThemKeepTheirTime) {
  const auto source = [](std::string_view file, int start, int end) {
    constexpr std::string_view kSame = R"("pid":1,"tid":1,"id":0,"cat":"Source","name":"Source")";
    return fmt::format(
        R"({{{0},"ph":"b","ts":{1},"args":{{"detail":"{3}"}}}},{{{0},"ph":"e","ts":{2}}})", kSame,
        start, end, file);
  };
  const Profile profile =
      Read(fmt::format(R"({{"traceEvents":[{},{},{},{},{}],"beginningOfTime":1700000000000000}})",
                       source("in.h", 20, 40), source("a.h", 10, 60), Event('X', "Parse", 50, 30),
                       source("b.h", 70, 90), Event('X', "Frontend", 0, 100)));
  EXPECT_EQ(InclusiveCosts(profile), (Costs{{"Frontend", 100'000},
                                            {"Source", 70'000},
                                            {"a.h", 50'000},
                                            {"in.h", 20'000},
                                            {"b.h", 20'000},
                                            {"Parse", 30'000}}));
  EXPECT_EQ(NotesOf(profile), "");
  EXPECT_EQ(profile.info.start_time, 1'700'000'000'000'000'000);
}

TEST(Chrome, KeepsInstantsAndCountersWithTheTimeline) {
  const std::string text =
      "[" + Event('X', "run", 0, 100) + "," + Event('i', "flush", 7) +
      R"(,{"args":{"used":1.5,"value":-3},"ph":"C","name":"queue","pid":1,"tid":1,"ts":9}])";
  const Profile profile = Read(text, "", {.detail = {.timeline = true}});
  const ThreadId thread = profile.stacks().samples[0].thread;
  EXPECT_EQ(profile.activity.marks, (std::vector<Mark>{{thread, "flush", 7000}}));
  EXPECT_EQ(profile.activity.counters,
            (std::vector<CounterReading>{{thread, "queue used", "count", 9000, 15, 1},
                                         {thread, "queue", "count", 9000, -3, 0}}));
  EXPECT_EQ(DefaultMetric(profile).kind, MetricKind::kWall);
  EXPECT_EQ(Read(text).activity, Activity{});
}

TEST(CpuProfile, KnowsItsLanguageAndKind) {
  const Profile profile =
      Read(R"({"nodes":[{"id":1,"callFrame":{"functionName":"read","url":"node:fs"}}],
      "startTime":0,"endTime":9,"samples":[1],"timeDeltas":[1]})");
  EXPECT_EQ(FunctionNamed(profile, "read").language, Language::kJavaScript);
  EXPECT_EQ(DefaultMetric(profile).kind, MetricKind::kCpu);
}

}  // namespace fg::json_test
