#include <fmt/format.h>

#include "fgkit/parser.h"
#include "model/metrics.h"
#include "symbols/object_file.h"
#include "tests/parsers/fixtures.h"

namespace fg::firefox_test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

std::string With(std::string text, std::string_view old, std::string_view replacement) {
  return text.replace(text.find(old), old.size(), replacement);
}

std::vector<std::int64_t> TimesOf(const Profile& profile) {
  std::vector<std::int64_t> times;
  for (const Moment& moment : profile.stacks().timeline) {
    if (moment.sample.metric == profile.info.default_metric) times.push_back(moment.time);
  }
  return times;
}

Costs CostsByCategory(const Profile& profile) {
  Costs costs;
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric != profile.info.default_metric) continue;
    const auto& labels = profile.threads[sample.thread].labels;
    costs[labels.empty() ? "" : labels[0].second] += sample.value;
  }
  return costs;
}

/// One thread with one sample, whose stack is these locations.
std::string Gecko(const std::vector<std::string>& locations, std::string_view libs = "[]") {
  std::vector<std::string> stacks;
  std::vector<std::string> frames;
  for (std::size_t i = 0; i < locations.size(); ++i) {
    stacks.push_back(fmt::format("[{},{}]", i == 0 ? "null" : std::to_string(i - 1), i));
    frames.push_back(fmt::format("[{}]", i));
  }
  return fmt::format(R"({{"meta":{{"version":24}},"libs":{},"threads":[{{"stringTable":["{}"],)"
                     R"("samples":{{"schema":{{"stack":0}},"data":[[{}]]}},)"
                     R"("stackTable":{{"schema":{{"prefix":0,"frame":1}},"data":[{}]}},)"
                     R"("frameTable":{{"schema":{{"location":0}},"data":[{}]}}}}]}})",
                     libs, Join(locations, "\",\""), locations.size() - 1, Join(stacks, ","),
                     Join(frames, ","));
}

TEST(Firefox, ReadsGeckoWithItsChildProcesses) {
  const Profile profile = ReadFixture("firefox/gecko.json", {.timeline = true});
  EXPECT_EQ(StackCosts(profile), (Costs{{"(root);main;run:12", 2},
                                        {"(root);main;run:30", 1},
                                        {"(root);main;PollWrapper", 1},
                                        {"(root);main;[app]", 1},
                                        {"schedule", 1}}));
  EXPECT_EQ(SampleCountOf(profile, profile.info.default_metric), 6);
  EXPECT_THAT(TimesOf(profile),
              ElementsAre(1'500'000, 2'500'000, 3'500'000, 4'500'000, 5'500'000, 101'000'000));
  EXPECT_EQ(SelfCosts(profile, "cpu"),
            (Costs{{"run:12", 900'000}, {"run:30", 1'000'000}, {"[app]", 100'000}}));
  EXPECT_EQ(CostsByCategory(profile),
            (Costs{{"JavaScript", 3}, {"Idle", 1}, {"Other", 1}, {"", 1}}));
  EXPECT_EQ(ModuleOf(profile, "main"), "/opt/demo/app");
  EXPECT_EQ(profile.files[FunctionNamed(profile, "run:30").file], "/srv/a.js");
  EXPECT_EQ(profile.threads[profile.stacks().timeline.back().sample.thread],
            (Thread{.name = "Worker", .pid = 20, .tid = 21}));
  EXPECT_EQ(profile.info.start_time, 1'700'000'000'000'500'000);
}

TEST(Firefox, MarkersAreMarksOrAllocations) {
  const Profile profile = ReadFixture("firefox/gecko.json", {.timeline = true});
  Costs marks;
  for (const Mark& mark : profile.activity.marks) marks[mark.name] += mark.time;
  EXPECT_EQ(marks, (Costs{{"Paint", 2'000'000}, {"ready", 4'000'000}}));
  EXPECT_EQ(SelfCosts(profile, "native-allocations"), (Costs{{"run:12", 64}, {"run:30", 16}}));
  EXPECT_EQ(SelfCosts(profile, "native-deallocations"), (Costs{{"main", 64}}));
  EXPECT_EQ(SelfCosts(profile, "native-retained"), (Costs{{"run:30", 16}}));
}

TEST(Firefox, OldAndNewProcessedVersionsAgree) {
  for (const char* name : {"firefox/processed-49.json", "firefox/processed-75.json"}) {
    SCOPED_TRACE(name);
    const Profile profile = ReadFixture(name, {.timeline = true, .lines = true});
    EXPECT_EQ(StackCosts(profile),
              (Costs{{"main", 1}, {"main;work(int)", 2}, {"main;work(int);step", 3}}));
    EXPECT_THAT(TimesOf(profile), ElementsAre(1'000'000, 3'000'000, 6'000'000));
    EXPECT_EQ(CostsByCategory(profile), (Costs{{"User", 6}}));
    EXPECT_EQ(ModuleOf(profile, "step"), "/opt/demo/app");
    EXPECT_EQ(profile.files[FunctionNamed(profile, "main").file], "app.cc");
    EXPECT_EQ(FunctionNamed(profile, "step").file, kNoFile);
    const Sample& inlined = profile.stacks().timeline[1].sample;
    const Frame& frame = profile.frames[profile.stacks().nodes[inlined.stack].frame];
    EXPECT_TRUE(frame.inlined);
    EXPECT_EQ(frame.line, 2);
    EXPECT_EQ(profile.threads[inlined.thread].pid, 30);
  }
}

TEST(Firefox, EachTypeOfWeightIsAMetric) {
  const Profile profile = ReadFixture("firefox/processed-75.json");
  EXPECT_EQ(StackCosts(profile, "time"), (Costs{{"main;label", 125'000}}));
  EXPECT_EQ(ModuleOf(profile, "label"), "");
  EXPECT_EQ(SelfCosts(profile, "native-retained"), (Costs{{"step", 50}}));

  const Profile diff =
      Read(With(Fixture("firefox/processed-49.json"), "[2, 3, 1]", "[2.5, -3, 1]"));
  EXPECT_EQ(DefaultMetric(diff).decimals, 1);
  EXPECT_EQ(SelfCosts(diff), (Costs{{"work(int)", 25}, {"step", -30}, {"main", 10}}));
}

TEST(Firefox, ReadsEverySpellingOfALocation) {
  const Profile profile =
      Read(Gecko({"a(int) (in lib.so) (a.c:3)", "b (in /x (deleted))", "[unknown] (in [unknown])",
                  "https://h.example:80/s.js:7", "get c (s.js:1:2)", "Layout (flush)", "0x10"}));
  EXPECT_EQ(StackCosts(profile),
            (Costs{{"a(int);b;[unknown];(root scope);get c;Layout (flush);[unknown]", 1}}));
  EXPECT_EQ(ModuleOf(profile, "a(int)"), "lib.so");
  EXPECT_EQ(ModuleOf(profile, "b"), "/x (deleted)");
  EXPECT_EQ(profile.files[FunctionNamed(profile, "(root scope)").file],
            "https://h.example:80/s.js");
}

TEST(Firefox, AWholeNumberMayHaveAPoint) {
  const std::string text = With(Gecko({"f", "g"}), R"("frame":1)", R"("frame":1.0)");
  EXPECT_EQ(StackCosts(Read(With(text, "[0,1]", "[0.0,1.0]"))), (Costs{{"f;g", 1}}));
}

TEST(Firefox, ReadsTheJsonInStringsOfOldVersions) {
  std::string child;
  for (const char c : Gecko({"0x11"}, R"("[{\"name\":\"/no/child\",\"start\":16,\"end\":32}]")")) {
    if (c == '"' || c == '\\') child += '\\';
    child += c;
  }
  const std::string parent =
      With(Gecko({"f"}), R"("threads":[)", R"("threads":[")" + child + "\",");
  EXPECT_EQ(StackCosts(Read(parent)), (Costs{{"f", 1}, {"[child]", 1}}));
}

TEST(Firefox, NamesAddressesFromTheRecordedBuildOnly) {
  const TempDir dir;
  dir.Write("a.c", "void first(void) {} void second(void) {} int main(void) {}");
  ASSERT_EQ(
      dir.Shell("cc -no-pie -Wl,--build-id=0x0102030405060708090a0b0c0d0e0f10 a.c -o a").status, 0);
  const auto object = ObjectFile::Open(dir.Path("a"));
  const std::string second = fmt::format(
      "{:#x}", 0x10000 + *object->FindSymbolValue("second") - object->segments()[0].address);
  const auto read = [&](std::string_view id) {
    return Read(Gecko(
        {second, second},
        fmt::format(R"([{{"path":"{}","start":65536,"end":9999999,{}}}])", dir.Path("a"), id)));
  };
  // A caller's address is the one after its call.
  EXPECT_EQ(StackCosts(read(R"("codeId":"0102030405060708090A0B0C0D0E0F10")")),
            (Costs{{"first;second", 1}}));
  EXPECT_EQ(StackCosts(read(R"("breakpadId":"0403020106050807090A0B0C0D0E0F100")")),
            (Costs{{"first;second", 1}}));
  for (const char* other : {R"("codeId":"ff02030405060708090a0b0c0d0e0f10")",
                            R"("breakpadId":"FF03020106050807090A0B0C0D0E0F100")"}) {
    const Profile profile = read(other);
    EXPECT_EQ(StackCosts(profile), (Costs{{"[a];[a]", 1}}));
    EXPECT_THAT(NotesOf(profile), HasSubstr("not the build that was recorded"));
  }
}

TEST(Firefox, CountsWhatItLeavesOut) {
  const std::string whole = Fixture("firefox/processed-49.json");
  const Profile stackless = Read(With(whole, "[1, 2, 0]", "[1, null, 0]"));
  EXPECT_THAT(NotesOf(stackless), HasSubstr("1 sample with no stack"));
  for (const auto& [old, damage] : {std::pair{"[1, 2, 0]", "[1, 7, 0]"},
                                    {"[null, 0, 1]", "[null, 0, 2]"},
                                    {R"("frame": [0, 1, 2])", R"("frame": [0, 1])"},
                                    {"[2, 3, 1]", R"([2, "x", 1])"},
                                    {R"("name": [0, 1, 2])", R"("name": [0, 1, 9])"},
                                    {"[1, 3, 6]", "[1, {}, 6]"}}) {
    const Profile profile = Read(With(whole, old, damage));
    EXPECT_EQ(StackCosts(profile), (Costs{{"main", 1}, {"main;work(int)", 2}})) << damage;
    EXPECT_THAT(NotesOf(profile), HasSubstr("skipped")) << damage;
  }
}

TEST(Firefox, ALaterVersionIsReadOnlyIfItsTablesAreKnown) {
  const std::string later = With(Fixture("firefox/processed-75.json"), ": 75", ": 90");
  const Profile profile = Read(later);
  EXPECT_THAT(SelfCosts(profile), testing::Contains(Pair("step", 3)));
  EXPECT_THAT(NotesOf(profile), HasSubstr("version 90"));
  for (const auto& [old, changed] : {std::pair{R"("weight":)", R"("weightDeltas":)"},
                                     {"prefixOffset", "parent"},
                                     {"[2, 3, 1]", "[1, 2, 1, 3, 1, 1]"},
                                     {R"("func":)", R"("function":)"},
                                     {R"("samples":)", R"("rows":)"},
                                     {"[1, 2, 0]", "[1, 1, -2]"}}) {
    EXPECT_THAT(ReadError(With(later, old, changed)), HasSubstr("version 90")) << changed;
  }
}

TEST(Firefox, RefusesItsOtherFormsByName) {
  EXPECT_THAT(ReadError(R"({"format":"profileJSONWithSymbolicationTable,1","profileJSON":[]})"),
              HasSubstr("Cleopatra"));
  EXPECT_THAT(ReadError(std::string("\xDC\xDFJSLB\1\0\1\0\0\0", 12)), HasSubstr("JSLB"));
}

TEST(Firefox, IsDetectedWhicheverMemberFillsTheHead) {
  const std::string numbers = Repeated("1,", kSniffBytes / 2);
  for (const char* start :
       {R"({"counters":[{"category":"Memory","samples":{"count":[)",
        R"({"libs":[{"arch":null,"breakpadId":"0"},)", R"({"shared":{"frameTable":{"address":[)",
        R"({"shared":{"stringArray":[)", R"({"threads":[{"markers":{"data":[)",
        R"({"threads":[{"name":"a","samples":{"timeDeltas":[)", R"({"processes":[{"threads":[)",
        R"({"pages":[{"innerWindowID":1},)", R"({"profilerOverhead":[{"samples":{"time":[)",
        R"({"meta":{"categories":[)", R"({"sources":{"data":[)"}) {
    const Parser* parser = DetectParser(start + numbers);
    EXPECT_EQ(parser != nullptr ? parser->name : "", "firefox") << start;
  }
  EXPECT_EQ(DetectParser(R"({"meta":{"version":1},"threads":[{"id":1}]})"), nullptr);
}

}  // namespace fg::firefox_test
