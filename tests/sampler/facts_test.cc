// What a recording keeps beside its samples.

#include <gmock/gmock.h>
#include <sys/utsname.h>

#include <chrono>
#include <csignal>
#include <map>

#include "tests/sampler/recording.h"

namespace fg::facts_test {

using testing::AllOf;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::Not;

auto HasCode(DiagnosticCode code) { return Contains(Field(&Diagnostic::code, code)); }

std::int64_t Date() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

using FactsTest = EachBackendTest;
INSTANTIATE_TEST_SUITE_P(Each, FactsTest, testing::Values("perf", "timer", "ptrace"),
                         [](const auto& test) { return test.param; });

TEST_P(FactsTest, AreKeptWhetherStreamedOrWrittenAtTheEnd) {
  const std::int64_t before = Date();
  const ProcessResult result =
      Run(Recorder() + "-t native -o - -F 200 -- sh -c 'scenario fork-exec; exit 3' >direct.fgs");
  ASSERT_EQ(result.status, 3) << result.err;
  utsname system{};
  uname(&system);
  for (const char* name : {"out.fgs", "direct.fgs"}) {
    const Profile profile = Recorded(name, {.strict = true});
    const ProfileInfo& info = profile.info;
    EXPECT_EQ(info.host, system.nodename);
    EXPECT_GE(info.start_time, before);
    EXPECT_GT(info.elapsed, 300'000'000);
    EXPECT_LE(info.start_time + info.elapsed, Date());
    EXPECT_EQ(info.exit_code, 3);
    EXPECT_EQ(info.exit_signal, 0);
    EXPECT_EQ(profile.metrics[MetricId{0}].kind, MetricKind::kCpu);
    EXPECT_EQ(profile.metrics[MetricId{0}].period, 5'000'000);
    EXPECT_THAT(profile.diagnostics, Not(HasCode(DiagnosticCode::kCrashed)));
    EXPECT_THAT(profile.activity.processes, Contains(Field(&Process::command, "scenario second")));
    for (const Sample& sample : profile.stacks().samples) {
      EXPECT_THAT(profile.activity.processes,
                  Contains(Field(&Process::pid, profile.threads[sample.thread].pid)));
    }
  }
}

TEST_P(FactsTest, AThreadsLifeSpansItsSamples) {
  ASSERT_EQ(Run(Recorder() + "-- scenario signals").status, 0);
  const Profile profile = Recorded("out.fgs", {.detail = {.timeline = true}});
  ASSERT_EQ(profile.activity.lives.size(), 2);
  for (const ThreadLife& life : profile.activity.lives) {
    ASSERT_TRUE(life.start && life.end);
    EXPECT_GT(*life.end - *life.start, 150'000'000);
    for (const Moment& moment : profile.stacks().timeline) {
      if (moment.sample.thread != life.thread) continue;
      EXPECT_THAT(moment.time, AllOf(testing::Ge(*life.start), testing::Le(*life.end)));
    }
  }
}

TEST_P(FactsTest, ACrashIsToldAndStored) {
  const ProcessResult result = Run(Recorder() + "-- scenario crash");
  EXPECT_THAT(result.err, HasSubstr("crashed with signal 11"));
  EXPECT_EQ(Recorded().info.exit_signal, SIGSEGV);
  EXPECT_EQ(Recorded().info.exit_code, std::nullopt);
  EXPECT_THAT(Recorded().diagnostics, HasCode(DiagnosticCode::kCrashed));
}

using CommandLineTest = RecordingTest;

TEST_F(CommandLineTest, IsWholeThoughTheExecItselfIsSampled) {
  if (const auto why = Refusal("perf"); !why.empty()) GTEST_SKIP() << why;
  const ProcessResult result =
      Run("cc -o slow '" + SourcePath("samples/programs/slow_exec.c") +
          "' && fg-record --backend perf -o out.fgs -- sh -c './slow & ./slow & ./slow & wait'");
  ASSERT_EQ(result.status, 0) << result.err;
  std::map<std::int64_t, std::string> last_commands;
  for (const Process& process : Recorded().activity.processes) {
    last_commands[process.pid] = process.command;
  }
  EXPECT_THAT(last_commands, Contains(testing::Pair(testing::_, "./slow again")).Times(3));
}

using EndingTest = RecordingTest;

TEST_F(EndingTest, AnEndThatWasAskedForIsNoCrash) {
  for (const char* script : {"mkfifo in; fg-record -o out.fgs --duration 1 -- scenario serve <>in",
                             "rm out.fgs; fg-record -o out.fgs -- scenario serve <>in & await test "
                             "-s out.fgs; kill $!; wait"}) {
    EXPECT_THAT(Run(script).err, Not(HasSubstr("crashed")));
    EXPECT_EQ(Recorded().info.exit_signal, 0);
    EXPECT_THAT(Recorded().diagnostics, Not(HasCode(DiagnosticCode::kCrashed)));
  }
}

TEST_F(EndingTest, ACrashBehindAShellIsOneToo) {
  EXPECT_EQ(Run("fg-record -o out.fgs -- sh -c 'scenario crash; exit $?'").status, 139);
  EXPECT_THAT(Recorded().diagnostics, HasCode(DiagnosticCode::kCrashed));
}

using StatesTest = RecordingTest;

TEST_F(StatesTest, WallKeepsWhenAThreadRanAndWaited) {
  if (const auto why = Refusal("ptrace"); !why.empty()) GTEST_SKIP() << why;
  ASSERT_EQ(Run("fg-record --wall -o out.fgs -- scenario wait").status, 0);
  const Profile profile = Recorded("out.fgs", {.detail = {.timeline = true}});
  EXPECT_EQ(profile.metrics[MetricId{0}].kind, MetricKind::kWall);
  std::map<ThreadState, std::int64_t> times;
  std::int64_t last_end = 0;
  for (const StateSpan& span : profile.activity.states) {
    EXPECT_GE(span.time, last_end);
    last_end = span.time + span.duration;
    times[span.state] += span.duration;
  }
  EXPECT_GT(times[ThreadState::kSleep], 200'000'000);
  EXPECT_GT(times[ThreadState::kPoll], 200'000'000);
  EXPECT_GT(times[ThreadState::kRunning], 0);
}

using NotesTest = RecordingTest;

TEST_F(NotesTest, DoNotDependOnTheOutput) {
  ASSERT_EQ(Run("strip -o app \"$(command -v scenario)\"").status, 0);
  for (const std::string output : {"out.fgs", "out.svg"}) {
    const std::string notes = Run("fg-record -F 50 -o " + output + " -- ./app first").err;
    EXPECT_THAT(notes, AllOf(HasSubstr("no symbols"), HasSubstr("too short"))) << output;
    EXPECT_EQ(notes.find("too short"), notes.rfind("too short")) << notes;
  }
  EXPECT_THAT(Recorded().diagnostics, HasCode(DiagnosticCode::kFewSamples));
}

TEST_F(NotesTest, AFlagWithNoEffectSaysSo) {
  const auto notes = [this](const std::string& flags) {
    return Run("fg-record " + flags + " -- true").err;
  };
  EXPECT_THAT(notes("-o a.fgs --focus main"), HasSubstr("--focus has no effect on an .fgs file"));
  EXPECT_THAT(notes("-o a.folded --title T"), HasSubstr("--title has no effect on folded"));
  EXPECT_THAT(notes("--doctor -o a.svg"), HasSubstr("--output has no effect with --doctor"));
  EXPECT_THAT(notes("--backend timer -F 5000"), HasSubstr("-F has no effect past"));
  EXPECT_THAT(notes("-o a.fgs -o a.svg --title T --no-inline --duration 9"),
              Not(HasSubstr("no effect")));
}

TEST_F(NotesTest, NamesThatAreWrittenAtExitAreUsed) {
  // As Java does: runs generated code, and names it only at the end.
  dir_.Write("app.c", R"(
    #include <stdio.h>
    #include <string.h>
    #include <sys/mman.h>
    #include <time.h>
    #include <unistd.h>
    void Loop(long count) { while (count-- > 0) __asm__ volatile(""); }
    int main(void) {
      char* code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      memcpy(code, (void*)Loop, 64);
      __builtin___clear_cache(code, code + 64);
      while (clock() < CLOCKS_PER_SEC / 2) ((void (*)(long))code)(10000000);
      char path[64];
      sprintf(path, "/tmp/perf-%d.map", getpid());
      fprintf(fopen(path, "w"), "%lx 40 Compiled\n", (unsigned long)code);
      return puts(path) < 0;
    })");
  const ProcessResult result =
      Run("cc -O1 app.c && rm \"$(fg-record -o out.fgs -- ./a.out -XX:+DumpPerfMapAtExit)\"");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_GT(PercentIn(Recorded(), "Compiled"), 80);
}

}  // namespace fg::facts_test
