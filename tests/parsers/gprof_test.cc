#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

#include "analysis/estimates/call_site_costs.h"
#include "analysis/estimates/unfold.h"
#include "fgkit/filter.h"
#include "tests/parsers/known_calls.h"

namespace fg::gprof_test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::StartsWith;

constexpr std::int64_t kTick = 10'000;  // 0.01 seconds, in microseconds.

TEST(Gprof, StatedCostsStandAndRoundingMakesNoRoots) {
  const Profile profile = Read(R"(
index % time    self  children    called     name
                0.00    0.00       1/3           a [2]
                0.00    0.00       1/3           b [3]
                0.00    0.00       1/3           c [4]
[1]     16.7    0.01    0.00       3         leaf [1]
-----------------------------------------------
[2]     90.0    0.05    0.00                 a [2]
                0.00    0.00       1/3           leaf [1]
-----------------------------------------------
)");
  EXPECT_EQ(InclusiveCosts(profile), (Costs{{"a", 5 * kTick}, {"leaf", kTick}}));
  EXPECT_THAT(StackCosts(Unfold(profile, MetricId{0})),
              ElementsAre(Key("a"), Key("a;leaf"), Key("b;leaf"), Key("c;leaf")));
}

TEST(Gprof, FlatProfileAloneEstimatesInclusiveCostsFromTimePerCall) {
  const Profile profile = Read(R"(
 time   seconds   seconds    calls  us/call  us/call  name
 50.00      0.05     0.05      200   250.00   300.00  fill
 30.00      0.08     0.03   900000     0.03     0.03  hash
 20.00      0.10     0.02                             main
  0.00      0.10     0.00      100     0.00   600.00  load
)");
  Costs expected = {{"fill", 6 * kTick}, {"hash", 3 * kTick}, {"load", 6 * kTick}};
  for (const Transforms& without_main :
       {Transforms{.ignore = {"main"}}, Transforms{.hide = {"main"}}}) {
    const View view = MakeView(profile, without_main);
    EXPECT_THAT(InclusiveCosts(*view.profile), testing::IsSupersetOf(expected));
    for (const CallGraph::Node& node : GraphOf(view).nodes) EXPECT_TRUE(node.estimated);
  }
  expected["main"] = 2 * kTick;
  EXPECT_EQ(InclusiveCosts(profile), expected);
  EXPECT_THAT(profile.notes, ElementsAre(HasSubstr("no call graph")));
}

TEST(Gprof, StaticFunctionsOfOneNameMakeNoCycle) {
  const Profile profile = Read(R"(
index % time    self  children    called     name
[1]    100.0    0.06    0.03                 helper [1]
                0.01    0.02       1/1           bridge [2]
-----------------------------------------------
[2]     33.3    0.01    0.02       1         bridge [2]
                0.02    0.00       1/1           helper [12345]
-----------------------------------------------
[12345  22.2    0.02    0.00       1         helper [12345]
-----------------------------------------------
)");
  EXPECT_EQ(StackCosts(Unfold(profile, MetricId{0})), (Costs{{"helper", 6 * kTick},
                                                             {"helper;bridge", kTick},
                                                             {"helper;bridge;helper", 2 * kTick}}));
}

TEST(Gprof, TranslatedReportWithDecimalCommas) {
  const Profile profile = Read(R"(
Index % Zeit   Selb. Kinder      aufgerufen Name
[1]    100,0    0,03    0,00       1+2       <Zyklus 1 als Ganzes> [1]
                0,01    0,00       1             b <Zyklus 1> [3]
-----------------------------------------------
[2]     66,7    0,02    0,00       2         a <Zyklus 1> [2]
                                   1             b <Zyklus 1> [3]
-----------------------------------------------
[3]     33,3    0,01    0,00       1         b <Zyklus 1> [3]
                                   1             a <Zyklus 1> [2]
-----------------------------------------------
)");
  EXPECT_EQ(SelfCosts(profile), (Costs{{"a", 2 * kTick}, {"b", kTick}}));
  EXPECT_EQ(CallCounts(profile), (Costs{{"a>b", 1}, {"b>a", 1}}));
}

TEST(Gprof, OtherUnitsAreMultipliedOut) {
  const Profile profile = Read(R"(
  %      cycles     cycles    calls     /call      /call  name
           (K)        (K)                (K)        (K)
75.00      30.01      30.01        2     15.00      15.00  operator< <int, 3>
25.00      40.01      10.00                                reset
)");
  EXPECT_EQ(SelfCosts(profile), (Costs{{"operator< <int, 3>", 30'010}, {"reset", 10'000}}));
  EXPECT_EQ(profile.metrics[MetricId{0}].unit, "cycles");
}

TEST(Gprof, DamagedRowIsReported) {
  const Profile profile =
      Read("Each sample counts as 0.01 seconds.\n 50.00 0.01 0.01 main\n 50.00 0.02 0.01 7 1.0\n");
  EXPECT_EQ(Total(profile), kTick);
  EXPECT_THAT(profile.notes, ElementsAre(HasSubstr(":3:")));
  EXPECT_THAT(ReadError("Each sample counts as 0.01 seconds.\n no time accumulated\n"),
              HasSubstr("no time"));
}

class RealGprof : public testing::Test {
 protected:
  void Record(const std::string& flags, const std::string& spins) {
    BuildCalls(dir_, "calls", "-pg " + flags);
    Succeed(dir_, "./calls " + spins);
  }

  Profile Report(const std::string& arguments) const {
    return Read(Succeed(dir_, "gprof " + arguments), "", {.strict = true});
  }

  Profile Gmon(const std::string& file = "gmon.out", Detail detail = {}) const {
    return ReadPath(dir_.Path(file), {.detail = detail, .binary = dir_.Path("calls")});
  }

  std::string GmonError(const std::string& binary) const {
    return ReadError(Succeed(dir_, "cat gmon.out"), "", {.binary = binary});
  }

  TempDir dir_;
};

TEST_F(RealGprof, EveryLayoutGivesTheSameNumbers) {
  Record("-O1", "1000000");
  const Profile full = Report("calls");
  ExpectKnownCalls(full);
  ASSERT_GT(Total(full), 0);
  EXPECT_THAT(full.notes, IsEmpty());
  for (const std::string flags : {"-b", "-T", "-q", "-z -c"}) {
    SCOPED_TRACE(flags);
    const Profile other = Report(flags + " calls");
    ExpectKnownCalls(other);
    EXPECT_EQ(SelfCosts(other), SelfCosts(full));
  }
  EXPECT_EQ(SelfCosts(Report("-p calls")), SelfCosts(full));
  for (const auto& [stack, cost] : StackCosts(Unfold(full, MetricId{0}))) {
    EXPECT_THAT(stack, StartsWith("main"));
  }
}

TEST_F(RealGprof, WithNoTimePicturesShowCalls) {
  Record("-O0", "0");
  // An empty histogram, whatever the clock happened to do.
  Succeed(dir_, R"(bins=$(od -An -tu4 -j37 -N4 gmon.out) &&
                   dd if=/dev/zero of=gmon.out bs=1 seek=61 count=$((2 * bins)) conv=notrunc)");
  for (const Profile& profile : {Report("calls"), Gmon()}) {
    ExpectKnownCalls(profile);
    EXPECT_EQ(Total(profile), 0);
    EXPECT_THAT(profile.notes, ElementsAre(HasSubstr("saw no time")));
    EXPECT_EQ(StackCosts(*StacksOf(ViewOf(profile)).profile)["main;Parse;Scan"], 30);
  }
  EXPECT_EQ(StackCosts(*StacksOf(ViewOf(Report("-p calls"))).profile)["Scan"], 40);
}

TEST_F(RealGprof, GmonAgreesWithGprof) {
  for (const std::string flags : {"-O0 -fPIE -pie", "-O1 -no-pie", "-O1 -static"}) {
    SCOPED_TRACE(flags);
    Record(flags, "500000");
    const Profile report = Report("calls");
    const Profile gmon = Gmon();
    ExpectKnownCalls(gmon);
    EXPECT_EQ(CallCounts(gmon), CallCounts(report));
    Costs self = SelfCosts(gmon);
    for (const auto& [name, cost] : SelfCosts(report)) {
      EXPECT_NEAR(self[name] / 1000.0, cost, kTick + cost / 50.0) << name;
    }
  }
}

TEST_F(RealGprof, ClonedFunctionKeepsItsTimeAndItsLines) {
  Record("-O2", "2000000");
  const Profile profile = Gmon("gmon.out", {.lines = true});
  EXPECT_THAT(SelfCosts(profile), testing::Contains(Key(StartsWith("Cloned."))));
  std::int64_t on_lines = 0;
  for (const Edges::FrameCost& cost : profile.edges().frame_costs) {
    if (profile.frames[cost.frame].line != 0) on_lines += cost.value;
  }
  EXPECT_GT(on_lines, Total(profile) * 9 / 10);
}

TEST_F(RealGprof, ACallersCostIsOnTheLinesOfItsCalls) {
  dir_.Write(
      "a.c",
      "#include <time.h>\nvolatile int sink;\n"
      "void Work(void) {\n"
      "  for (clock_t end = clock() + 40000; clock() < end;) for (int i = 1e6; --i;) ++sink;\n"
      "}\nint main(void) {\n  Work();\n  sink = sink * sink + sink / 7;\n"
      "  for (int i = 0; i < 3; ++i)\n    Work();\n}\n");
  Succeed(dir_, "gcc -pg -g a.c -o calls && ./calls");
  Profile profile = Gmon("gmon.out", {.lines = true});
  EstimateCallSiteCosts(profile);
  std::map<std::uint32_t, std::int64_t> lines;
  for (const Edges::FrameCost& cost : profile.edges().call_site_costs) {
    lines[profile.frames[cost.frame].line] += cost.value;
  }
  const std::int64_t work = SelfCosts(profile)["Work"];
  EXPECT_EQ(lines, (decltype(lines){{7, work / 4}, {10, work * 3 / 4}}));
  EXPECT_THAT(Succeed(dir_, "fg-convert gmon.out --binary calls --list main"),
              testing::ContainsRegex("s +10 +Work"));

  EXPECT_THAT(profile.notes, testing::IsEmpty());
  Succeed(dir_, "touch -d '1 minute' calls");
  EXPECT_THAT(Gmon().notes, testing::ElementsAre(HasSubstr("newer than the profile")));
}

TEST_F(RealGprof, SeveralFilesAreSummedAsGprofSumsThem) {
  Record("-O1", "300000");
  Succeed(dir_, "mv gmon.out first.out && ./calls 300000 && gprof -s calls first.out gmon.out");
  const std::vector<std::string> paths = {dir_.Path("first.out"), dir_.Path("gmon.out")};
  const Profile sum = ReadProfiles(paths, {.parse = {.binary = dir_.Path("calls")}});
  EXPECT_EQ(CallCounts(sum)["Parse>Scan"], 60);
  EXPECT_EQ(CallCounts(sum), CallCounts(Gmon("gmon.sum")));
  EXPECT_EQ(InclusiveCosts(sum), InclusiveCosts(Gmon("gmon.sum")));
}

TEST_F(RealGprof, BsdFormatIsReadToo) {
  Record("-O1", "300000");
  // The same histogram and arcs, in the older layout.
  const std::string gnu = Succeed(dir_, "cat gmon.out");
  std::uint32_t bins = 0;
  gnu.copy(reinterpret_cast<char*>(&bins), sizeof bins, 37);
  const std::array<std::uint32_t, 6> header = {40 + 2 * bins, 0x00051879, 100};
  std::string bsd = gnu.substr(21, 16);
  bsd.append(reinterpret_cast<const char*>(header.data()), sizeof header);
  bsd += gnu.substr(61, 2 * bins);
  for (std::size_t arc = 61 + 2 * bins; arc < gnu.size(); arc += 21) {
    bsd += gnu.substr(arc + 1, 20) + std::string(4, '\0');
  }
  dir_.Write("bsd.out", bsd);
  EXPECT_EQ(Gmon("bsd.out"), Gmon());
}

TEST_F(RealGprof, MissingOrWrongBinaryIsRefused) {
  Record("-O1", "0");
  BuildCalls(dir_, "rebuilt", "-pg -O2");
  BuildCalls(dir_, "plain", "-O1");
  Succeed(dir_, "strip -o stripped calls");
  EXPECT_THAT(GmonError(""), HasSubstr("--binary"));
  EXPECT_THAT(GmonError(dir_.Path("absent")), HasSubstr("absent"));
  EXPECT_THAT(GmonError(dir_.Path("rebuilt")), HasSubstr("is not the program"));
  EXPECT_THAT(GmonError(dir_.Path("plain")), HasSubstr("is not the program"));
  EXPECT_THAT(GmonError(dir_.Path("stripped")), HasSubstr("is stripped"));
}

TEST_F(RealGprof, CutGmonIsReadAsFarAsItGoes) {
  Record("-O1", "0");
  Succeed(dir_, "truncate -s -5 gmon.out");
  const Profile profile = Gmon();
  EXPECT_THAT(profile.notes, testing::Contains(HasSubstr("cut short")));
  EXPECT_GT(profile.edges().calls.size(), 5U);
}

}  // namespace fg::gprof_test
