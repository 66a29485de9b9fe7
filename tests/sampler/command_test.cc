// fg-record's flags, outputs and messages.

#include <gmock/gmock.h>

#include <cerrno>

#include "model/metrics.h"
#include "sampler/obstacles.h"
#include "sampler/summary.h"
#include "tests/sampler/recording.h"

namespace fg::command_test {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::Gt;
using testing::HasSubstr;
using testing::IsEmpty;

using CommandTest = RecordingTest;

TEST_F(CommandTest, OtherOutputsEqualThoseMadeFromTheNativeFileAfterTheProgramIsGone) {
  const ProcessResult result = Run(R"sh(set -e
    cp "$(command -v workload)" app
    fg-record -o out.fgs -o direct.folded -o direct.svg --title Shelves -- ./app 30
    rm app
    fg-convert out.fgs --strict -o later.folded -o later.svg --title Shelves
    cmp direct.folded later.folded; cmp direct.svg later.svg; cat direct.folded)sh");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, ContainsRegex("\napp;.*;RunWorker;IndexBooks;text::IndexShelf<6>;"));
  EXPECT_THAT(result.err, HasSubstr("; wrote out.fgs, direct.folded, direct.svg\n"));
}

TEST_F(CommandTest, TheDefaultOutputHoldsLinesAndTimes) {
  ASSERT_EQ(Run("fg-record scenario first").status, 0);
  const Profile profile = Recorded("profile.fgs", {.detail = {.timeline = true, .lines = true}});
  EXPECT_EQ(profile.info.command, "scenario first");
  EXPECT_EQ(profile.metrics[MetricId{0}], (Metric{"cpu-clock", "nanoseconds", 0, true,
                                                  MetricKind::kCpu, true, 1'000'000'000 / 499}));
  EXPECT_EQ(profile.stacks().timeline.size(), SampleCountOf(profile, MetricId{0}));
  EXPECT_THAT(std::vector(profile.frames.begin(), profile.frames.end()),
              testing::Contains(testing::Field(&Frame::line, Gt(0))));
}

TEST_F(CommandTest, WallShowsWhereThreadsWaitWithoutWakingThem) {
  if (const auto why = Refusal("ptrace"); !why.empty()) GTEST_SKIP() << why;
  const ProcessResult result = Run("fg-record --wall -o out.fgs -- scenario wait");
  ASSERT_EQ(result.status, 0) << result.err;
  const Profile profile = Recorded();
  EXPECT_EQ(profile.metrics[MetricId{0}].name, "wall-clock");
  EXPECT_GT(MillisecondsIn(profile, "WaitInSleep"), 200);
  EXPECT_GT(MillisecondsIn(profile, "WaitInEpoll"), 200);
  EXPECT_GT(MillisecondsIn(profile, "FirstWork"), 0);
}

TEST_F(CommandTest, ATracedProgramCanBeStoppedAndContinued) {
  if (const auto why = Refusal("ptrace"); !why.empty()) GTEST_SKIP() << why;
  const ProcessResult result = Run(R"sh(
    fg-record --wall --backend ptrace -- sh -c 'echo $$ >pid; kill -STOP $$; echo resumed' &
    await test -s pid; sleep 0.3; echo continuing
    resume() { ! kill -CONT "$(cat pid)"; }
    await resume; wait $!)sh");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out, "continuing\nresumed\n");
}

TEST_F(CommandTest, EachEventIsItsOwnMetric) {
  if (const auto why = Refusal("perf"); !why.empty()) GTEST_SKIP() << why;
  ASSERT_EQ(Run("fg-record -e cpu-clock,page-faults -o out.fgs -- scenario deep").status, 0);
  const Profile profile = Recorded();
  EXPECT_GT(TotalOf(profile, FindMetric(profile, "cpu-clock")), 100'000'000);
  EXPECT_THAT(TotalOf(profile, FindMetric(profile, "page-faults")),
              AllOf(Gt(0), testing::Lt(1'000'000)));
}

TEST_F(CommandTest, AFullDiskLeavesAReadablePrefixAndTheProgramUnharmed) {
  const ProcessResult result = Run(R"sh(
    mkfifo in; exec 3<>in
    fg-record -o out.fgs -- scenario serve <in 3>&- &
    await test -s out.fgs
    limit=$(($(stat -c %s out.fgs) + 100)); prlimit --pid $! --fsize=$limit
    is_full() { (($(stat -c %s out.fgs) >= limit)); }
    await is_full; printf '\n\n' >&3; wait $!)sh");
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.out, "ready\nsecond\n");
  EXPECT_THAT(result.err, HasSubstr("can be read"));
  EXPECT_GT(MillisecondsIn(Recorded(), "FirstWork"), 0);
}

TEST_F(CommandTest, AnOlderRecordingIsReplacedOnlyByAWholeOne) {
  dir_.Write("out.fgs", "precious");
  const ProcessResult killed = Run(R"sh(
    mkfifo in; exec 3<>in
    fg-record -o out.fgs -- scenario serve <in >log 3>&- &
    await test -s out.fgs.part; kill -KILL $!; wait $!
    printf '\n\n' >&3; await grep second log; cat out.fgs)sh");
  EXPECT_EQ(killed.out, "precious") << killed.err;
  EXPECT_GT(MillisecondsIn(Recorded("out.fgs.part"), "FirstWork"), 0);

  EXPECT_EQ(Run("fg-record -o out.fgs -- scenario second && ls out.*").out,
            "out.fgs\nout.fgs.part\n");
  EXPECT_GT(MillisecondsIn(Recorded("out.fgs", {.strict = true}), "SecondWork"), 0);
}

TEST_F(CommandTest, AFilterThatMatchesNothingCostsNoRecording) {
  dir_.Write("profile.fgs", "precious");
  const ProcessResult result = Run("fg-record --focus absent -o out.svg -- scenario first");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("kept in profile-2.fgs"));
  EXPECT_GT(MillisecondsIn(Recorded("profile-2.fgs", {.strict = true}), "FirstWork"), 0);
  EXPECT_EQ(ReadFile(dir_.Path("profile.fgs")), "precious");
}

TEST_F(CommandTest, MistakesShowBeforeTheCommandRuns) {
  const std::vector<std::tuple<std::string, int, std::string>> mistakes = {
      {"-o missing/out.svg", 1, "missing/out.svg"},
      {"-t flamme -o out", 2, "flame"},
      {"--list main -o out.fgs", 2, "writes text"},
      {"-F 0", 2, "from 1 to"},
      {"-e cylces", 2, "unknown event"},
      {"-e 0.5", 2, "--edge-thres"},
      {"--waits -e page-faults", 2, "do not go together"},
      {"--duration soon", 2, "500ms"},
      {"--toggle-signal KILL", 2, "USR1"},
      {"-p 4194305", 2, "not both"}};
  for (const auto& [flags, status, hint] : mistakes) {
    const ProcessResult result = Run("fg-record " + flags + " -- echo ran");
    EXPECT_EQ(result.status, status) << flags;
    EXPECT_EQ(result.out, "") << flags;
    EXPECT_THAT(result.err, HasSubstr(hint)) << flags;
  }
  EXPECT_THAT(Run("fg-record -p 4194305").err, HasSubstr("there is no process"));
}

TEST_F(CommandTest, ACommandThatCannotRunCostsNoFile) {
  dir_.Write("out.fgs", "precious");
  EXPECT_EQ(Run("fg-record -o out.fgs -- ./absent").status, 127);
  EXPECT_EQ(Run("touch plain; fg-record -o out.fgs -- ./plain").status, 126);
  EXPECT_THAT(Run("fg-record --paused -o out.fgs -- true").err, HasSubstr("paused all the time"));
  EXPECT_EQ(ReadFile(dir_.Path("out.fgs")), "precious");
}

TEST_F(CommandTest, AShortRunSuggestsARate) {
  const ProcessResult result = Run("fg-record -- true");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, ContainsRegex("too short.*-F [0-9]+"));
}

TEST_F(CommandTest, RegionsDoNothingUnlessAskedFor) {
  EXPECT_EQ(Run("scenario regions 2>&1 && FGKIT_REGIONS=gone scenario regions 2>&1; echo $?").out,
            "0\n");
  EXPECT_THAT(Run("fg-record -o out.fgs -- scenario regions").err, HasSubstr("--paused"));
  EXPECT_GT(MillisecondsIn(Recorded(), "FirstWork"), 100);
}

TEST_F(CommandTest, TheRegionHeaderIsPlainC) {
  dir_.Write("a.c", "#include <fgkit/record.h>\nint main(void) { fg_record_start(); return 0; }\n");
  const ProcessResult result = Run("cc -std=c99 -pedantic -Wall -Wextra -Werror -I '" +
                                   SourcePath("include") + "' a.c && ./a.out");
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST_F(CommandTest, AFilterThatKillsIsSurvived) {
  const ProcessResult result =
      Run("refuse --kill perf_event_open ptrace -- fg-record scenario first");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("timer back end"));
}

TEST_F(CommandTest, WhenNothingWorksEveryReasonIsGiven) {
  const ProcessResult result = Run("refuse perf_event_open ptrace -- fg-record workload_static");
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, AllOf(HasSubstr("--cap-add PERFMON"), HasSubstr("statically linked"),
                                HasSubstr("--cap-add SYS_PTRACE")));
}

TEST_F(CommandTest, DoctorExplainsAndRunsNothing) {
  const ProcessResult result = Run(R"sh(
    strip -o app "$(command -v workload)"
    refuse perf_event_open -- fg-record --doctor -- ./app; ls)sh");
  EXPECT_THAT(result.out, AllOf(ContainsRegex("no +perf back end +a seccomp filter refuses"),
                                HasSubstr("./app is stripped"),
                                testing::EndsWith("will use the timer back end.\napp\n")));
  EXPECT_EQ(Run("refuse perf_event_open ptrace timer_create -- fg-record --doctor").status, 1);
}

TEST(Obstacles, NameTheSettingAndItsCure) {
  EXPECT_THAT(ExplainPerfRefusal(EACCES, {.perf_event_paranoid = 4}).cure,
              HasSubstr("sysctl kernel.perf_event_paranoid=2"));
  EXPECT_THAT(ExplainPerfRefusal(ENOSYS, {}).cause, HasSubstr("no perf events"));
  EXPECT_THAT(ExplainPerfRefusal(EACCES, {.perf_event_paranoid = 2}, true).cause,
              HasSubstr("another user"));
  EXPECT_THAT(ExplainPtraceRefusal(EPERM, {.ptrace_scope = 1}).cure,
              HasSubstr("sysctl kernel.yama.ptrace_scope=0"));
  EXPECT_THAT(ExplainPtraceRefusal(EPERM, {.ptrace_scope = 3}).cure, HasSubstr("restart"));
}

auto Says(DiagnosticCode code, const testing::Matcher<std::string>& message) {
  return AllOf(testing::Field(&Diagnostic::code, code),
               testing::Field(&Diagnostic::message, message));
}

TEST(Summary, GivesTheShareAndExplainsALowOne) {
  RecordResult result{
      .events = {{"cpu-clock", true}},
      .sees_system_time = false,
      .counts = {.samples = 1500, .first_event_samples = 1500, .first_event_weight = 3'000'000'000},
      .cpu_time = {.total = 3100ms}};
  EXPECT_EQ(Summarize(result, {}),
            "perf back end, 1,500 samples at 500 Hz, 97% of 3.10 s of CPU time sampled");
  EXPECT_THAT(FindShortcomings(result, {}), IsEmpty());
  result.cpu_time = {.total = 6s, .system = 3s};
  EXPECT_THAT(
      FindShortcomings(result, {}),
      ElementsAre(Says(DiagnosticCode::kUnsampledTime, ContainsRegex("^50% .* in the kernel"))));
}

TEST(Summary, OffersOnlyABackEndThatCanDoTheJob) {
  const RecordResult result{.events = {{"page-faults", false}},
                            .counts = {.samples = 1000, .cut = 500}};
  EXPECT_THAT(FindShortcomings(result, {}),
              ElementsAre(Says(DiagnosticCode::kCutStacks, HasSubstr("--backend timer"))));
  EXPECT_THAT(FindShortcomings(result, {.pid = 1}),
              ElementsAre(Says(DiagnosticCode::kCutStacks, HasSubstr("--backend ptrace"))));
  EXPECT_THAT(FindShortcomings(result, {.events = {"page-faults"}}),
              ElementsAre(Says(DiagnosticCode::kCutStacks, testing::Not(HasSubstr("--backend")))));
}

}  // namespace fg::command_test
