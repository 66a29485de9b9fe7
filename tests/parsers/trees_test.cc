// Call trees that are printed as text: macOS's sample, GHC and etrace.
#include <fmt/format.h>

#include <algorithm>

#include "model/metrics.h"
#include "tests/parsers/fixtures.h"

namespace fg::trees_test {

using testing::HasSubstr;

std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

bool KeepsLine(const Profile& profile, std::string_view file, std::uint32_t line) {
  return std::any_of(profile.frames.begin(), profile.frames.end(), [&](const Frame& frame) {
    return profile.files[frame.file] == file && frame.line == line;
  });
}

TEST(MacosSample, GivesEachFrameWhatItsCalleesLeave) {
  const Profile profile = ReadFixture("sample/app.txt", {.lines = true});
  EXPECT_EQ(StackCosts(profile), (Costs{{"start;main", 15},
                                        {"start;main;Table::operator+(Table const&)", 60},
                                        {"start;main;-[View(Drawing) draw:]", 4},
                                        {"start;main;-[View(Drawing) draw:];[Helper (GPU)]", 20},
                                        {"start;main;-[View(Drawing) draw:];[unknown]", 1},
                                        {"thread_start;read", 100}}));
  EXPECT_EQ(TotalOf(profile, FindMetric(profile, "wall-clock")), 200 * 2'000'000);
  EXPECT_EQ(DefaultMetric(profile).kind, MetricKind::kWall);
  EXPECT_EQ(ModuleOf(profile, "main"), "/Applications/Demo App.app/Contents/MacOS/Demo App");
  EXPECT_TRUE(KeepsLine(profile, "table.cc", 40));
  EXPECT_EQ(profile.threads[ThreadId{1}],
            (Thread{"Demo App", 412, 9001, {{"queue", "com.apple.main-thread"}}}));
  EXPECT_EQ(profile.threads[ThreadId{2}], (Thread{"Loader: 1", 412, 9002}));
  EXPECT_EQ(NotesOf(profile), "");
}

TEST(MacosSample, GivesALocalFunctionOneNameInEveryBuild) {
  const std::string text = Fixture("sample/app.txt");
  EXPECT_EQ(StackCosts(Read(Replaced(text, " main  (in", " main (.llvm.7886897)  (in"))),
            StackCosts(Read(text)));
}

TEST(MacosSample, TellsOfDamage) {
  const std::string text = Fixture("sample/app.txt");
  EXPECT_THAT(NotesOf(Read(text.substr(0, text.find("    100 Thread_9002")))),
              HasSubstr("ends inside its call graph"));
  const Profile inflated = Read(Replaced(text, "60 Table", "600 Table"));
  EXPECT_THAT(NotesOf(inflated), HasSubstr("more samples"));
  EXPECT_EQ(TotalOf(inflated, inflated.info.default_metric), 200);
  EXPECT_THAT(ReadError(Replaced(text, "60 Table", "6x Table"), {}, {.strict = true}),
              HasSubstr(":16: "));
}

TEST(MacosSample, ReadsSpindumpWithoutCountingItsHeaviestStackTwice) {
  const Profile profile = ReadFixture("sample/spindump.txt", {.lines = true});
  EXPECT_EQ(StackCosts(profile), (Costs{{"start;main;read;[kernel.release.t8101]", 7},
                                        {"start;main;mix(int)", 3},
                                        {"paint", 4}}));
  EXPECT_EQ(TotalOf(profile, FindMetric(profile, "wall-clock")), 1'400'000'000);
  EXPECT_EQ(ModuleOf(profile, "main"), "/opt/demo/demo");
  EXPECT_EQ(ModuleOf(profile, "paint"), "Helper (GPU)");
  EXPECT_EQ(profile.modules[FunctionNamed(profile, "[kernel.release.t8101]").module].kind,
            ModuleKind::kKernel);
  EXPECT_TRUE(KeepsLine(profile, "main.c", 12));
  EXPECT_EQ(profile.threads[ThreadId{2}],
            (Thread{"Helper (GPU)", 413, 0x232a, {{"thread", "Render"}}}));
}

TEST(MacosSample, KeepsSpindumpsQueuesStatesAndTruncatedStacks) {
  const std::string text = R"(Steps: 10 (10ms sampling interval)
Process: demo [7]
  Thread <multiple>    DispatchQueue "io"(9)    3 samples (1-9 with gaps of 6)    priority 4
  3  <truncated backtrace>
    3  read + 8 (libc + 40) [0x1040] (running, p-core) 1-9
     *1  ??? [0]
  Thread 0x2a,0x2b    DispatchQueue 1    priority 46
  10  wait + 8 (libc + 90) [0x1090] (runnable)
  Binary Images:
    0x1000 - 0x1fff  libc (1)  <00000000-0000-3000-8000-000000000001>__TEXT_EXEC  /usr/lib/libc
)";
  const Profile profile = Read(text, {}, {.strict = true});
  EXPECT_EQ(StackCosts(profile), (Costs{{"read", 2}, {"read;[unknown]", 1}, {"wait", 10}}));
  EXPECT_EQ(StackCosts(profile, "cpu"), (Costs{{"read", 2}}));
  for (const Sample& sample : profile.stacks().samples) {
    EXPECT_EQ(sample.cut, sample.thread == ThreadId{1});
  }
  EXPECT_EQ(profile.threads[ThreadId{1}], (Thread{"demo", 7, std::nullopt, {{"queue", "io"}}}));
  EXPECT_EQ(ModuleOf(profile, "read"), "/usr/lib/libc");
  EXPECT_EQ(profile.info.command, "");
  EXPECT_THAT(NotesOf(Read(text.substr(0, text.find("  Thread 0x2a")))), HasSubstr("ends inside"));
}

TEST(MacosSample, ReadsAReportOfExcessCpuUse) {
  const Profile profile = ReadFixture("sample/cpu_resource.diag");
  EXPECT_EQ(StackCosts(profile), (Costs{{"start;main", 2}, {"start;main;write", 4}, {"tick", 1}}));
  EXPECT_EQ(DefaultMetric(profile).kind, MetricKind::kCpu);
  EXPECT_EQ(profile.threads[ThreadId{1}], (Thread{"demo", 412}));
  EXPECT_EQ(NotesOf(profile), "");
}

TEST(Ghc, PassesOverArgumentsThatAreNotEscaped) {
  const std::string json = Fixture("ghc/app.json");
  const std::string odd =
      Replaced(json, "\"arguments\": [", R"("arguments": ["C:\Users", "a "b", )");
  EXPECT_EQ(StackCosts(Read(odd)), StackCosts(Read(json)));
}

TEST(Ghc, ReadsTheSameFromTheReportAndTheJson) {
  for (const char* name : {"ghc/app.prof", "ghc/app.json"}) {
    const Profile profile = ReadFixture(name, {.lines = true});
    EXPECT_EQ(StackCosts(profile),
              (Costs{{"MAIN", 1'000'000},
                     {"MAIN;Main.CAF:main1;Main.main", 49'000'000},
                     {"MAIN;Main.CAF:main1;Main.main;Rows.parse.go", 150'000'000}}));
    EXPECT_EQ(SampleCountOf(profile, profile.info.default_metric), 200);
    EXPECT_EQ(
        SelfCosts(profile, "alloc"),
        (Costs{{"MAIN", 16}, {"Rows.CAF", 84}, {"Main.main", 99'900}, {"Rows.parse.go", 900'000}}));
    EXPECT_EQ(SelfCosts(profile, "entries"), (Costs{{"Main.main", 1}, {"Rows.parse.go", 5000}}));
    EXPECT_TRUE(KeepsLine(profile, "my app/Main.hs", 6));
    EXPECT_TRUE(KeepsLine(profile, "src/Rows.hs", 14));
    EXPECT_EQ(NotesOf(profile), "");
  }
}

std::string ShortReport(int ticks) {
  return fmt::format(
      "total time = 0.4 secs ({} ticks @ 20 ms)\ntotal alloc = 2,000 bytes\n"
      "COST CENTRE MODULE no. entries %time %alloc %time %alloc\n"
      "MAIN  MAIN 1 0 35.0 10.0 100.0 100.0\n"
      " main Main 2 1 65.0 89.9  65.0  89.9\n",
      ticks);
}

TEST(Ghc, WorksCostsOutFromPercentagesAndSaysSo) {
  const Profile profile = Read(ShortReport(20));
  EXPECT_EQ(SelfCosts(profile), (Costs{{"MAIN", 140'000'000}, {"Main.main", 260'000'000}}));
  EXPECT_EQ(SelfCosts(profile, "alloc"), (Costs{{"MAIN", 200}, {"Main.main", 1798}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("99.9% of the allocation"));
  EXPECT_EQ(DefaultMetric(Read(ShortReport(0))).name, "alloc");
}

TEST(Ghc, TellsOfAReportThatWasCut) {
  const std::string text = Fixture("ghc/app.prof");
  EXPECT_THAT(NotesOf(Read(text.substr(0, text.rfind("   parse.go")))), HasSubstr("25.0% of"));
  EXPECT_THAT(ReadError(text.substr(text.rfind("COST"))), HasSubstr("total time"));
}

TEST(Etrace, CountsCallsInEveryStyleOfTree) {
  const Costs calls{{"main", 1},
                    {"main;load", 1},
                    {"main;load;read_row", 5},
                    {"main;report", 1},
                    {"main;report;read_row", 1}};
  const Profile profile = ReadFixture("etrace/tree.txt");
  EXPECT_EQ(StackCosts(profile), calls);
  EXPECT_EQ(DefaultMetric(profile).unit, "calls");
  EXPECT_EQ(SampleCountOf(profile, profile.info.default_metric), std::nullopt);
  EXPECT_EQ(StackCosts(Read("Tracing\n\\-- main\n|   \\-- load\n" +
                            Repeated("|   |   \\-- read_row\n", 5) +
                            "|   \\-- report\n|   |   \\-- read_row\n")),
            calls);
  EXPECT_EQ(StackCosts(Read("\n   \\--main\n    \t\\--load\n    \t \t\\--read_row\n"
                            "    \t \t\\--read_row (total: 5 times)\n    \t\\--report\n"
                            "    \t \t\\--read_row\n")),
            calls);
}

TEST(Etrace, FindsRecursionInATotal) {
  EXPECT_EQ(
      StackCosts(Read("main\n| f\n| | f (total: 3 times)\n| | | | g\n")),
      (Costs{{"main", 1}, {"main;f", 1}, {"main;f;f", 1}, {"main;f;f;f", 1}, {"main;f;f;f;g", 1}}));
}

TEST(Etrace, ReadsARawTraceThroughALongJump) {
  const Profile profile =
      Read("enter 0x10\nenter 0x20\nenter 0x30\nexit 0x20\nexit 0x99\nenter 0x20\n");
  EXPECT_EQ(StackCosts(profile), (Costs{{"0x10", 1}, {"0x10;0x20", 2}, {"0x10;0x20;0x30", 1}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("--binary"));
}

TEST(Etrace, NamesARawTraceWhereverTheProgramWasLoaded) {
  const TempDir dir;
  dir.Write("app.c", R"(#include <stdio.h>
#define HOOK __attribute__((no_instrument_function)) void
HOOK __cyg_profile_func_enter(void* f, void* from) { printf("enter %p\n", f); }
HOOK __cyg_profile_func_exit(void* f, void* from) { printf("exit %p\n", f); }
void leaf(void) {}
int main(void) { leaf(); leaf(); }
)");
  const ProcessResult result = dir.Shell(
      "cc -fPIE -pie -finstrument-functions app.c -o app && ./app | fg-convert --binary app -t "
      "folded");
  EXPECT_EQ(result.out, "main 1\nmain;leaf 2\n");
  EXPECT_EQ(result.err, "");
  EXPECT_THAT(ReadError("enter 0x11\nenter 0x12\nenter 0x13\n", {}, {.binary = dir.Path("app")}),
              HasSubstr("the build that was traced"));
}

}  // namespace fg::trees_test
