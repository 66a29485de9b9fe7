// What every back end must get right, on real programs.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <map>
#include <set>

#include "model/metrics.h"
#include "tests/sampler/recording.h"

namespace fg::backends_test {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Gt;
using testing::HasSubstr;
using testing::Lt;
using testing::Not;

/// The scenarios work for 200 ms. On a busy virtual machine, clocks disagree by a good deal.
const auto kAbout200 = AllOf(Gt(130), Lt(400));

class WorkloadTest : public RecordingTest {
 protected:
  /// Installs under a prefix with a space in it, where any user can run what is there.
  void Install() {
    const ProcessResult result =
        Run("set -e; chmod 777 .; mkdir -p 'my prefix/bin'\n"
            "cmake --install '" +
            BuildPath("sampler") +
            "' --prefix \"$PWD/my prefix\"\n"
            "cp \"$(command -v fg-record)\" 'my prefix/bin'\n"
            "for name in workload workload_static refuse try_call; do cp \"$(command -v $name)\" "
            ".; done\n"
            "chmod -R a+rX .");
    ASSERT_EQ(result.status, 0) << result.err;
  }

  ProcessResult RunInstalled(const std::string& launcher, const std::string& arguments) {
    return Run(AsOrdinaryUser() + launcher + " 'my prefix/bin/fg-record' -F 4000 -o out.fgs " +
               arguments);
  }

  /// How many equal samples would tell as much as these, whose weights differ.
  static double EffectiveSamples(const Profile& profile) {
    double sum = 0;
    double squares = 0;
    for (const Moment& moment : profile.stacks().timeline) {
      const auto weight = static_cast<double>(moment.sample.value);
      sum += weight;
      squares += weight * weight;
    }
    return sum * sum / squares;
  }

  /// Within 4 points, or with the few samples that timers give, within what chance explains.
  void ExpectKnownSplit() {
    const Profile profile = Recorded("out.fgs", {.detail = {.timeline = true}});
    const double samples = EffectiveSamples(profile);
    ASSERT_GT(samples, 100);
    const double tolerance = std::max(4.0, 5 * 100 * std::sqrt(0.6 * 0.4 / samples));
    EXPECT_NEAR(PercentIn(profile, "IndexBooks"), 60, tolerance);
    EXPECT_NEAR(PercentIn(profile, "IndexArticles"), 30, tolerance);
    EXPECT_NEAR(PercentIn(profile, "IndexLetters"), 10, tolerance);
    EXPECT_GE(PercentIn(profile, "start_thread") + PercentIn(profile, ";_start;"), 99);
    EXPECT_LE(CutCostOf(profile, MetricId{0}), TotalOf(profile, MetricId{0}) / 100);
  }
};

TEST_F(WorkloadTest, WithPerfRefusedTheTimerIsChosen) {
  Install();
  const ProcessResult result = RunInstalled("./refuse perf_event_open --", "-- ./workload 400");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("timer back end"));
  ExpectKnownSplit();
}

TEST_F(WorkloadTest, WithPerfRefusedAStaticProgramIsTraced) {
  if (const auto why = Refusal("ptrace"); !why.empty()) GTEST_SKIP() << why;
  Install();
  const ProcessResult result =
      RunInstalled("./refuse perf_event_open --", "-- ./workload_static 300");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("ptrace back end"), HasSubstr("the program runs slower")));
  ExpectKnownSplit();
}

class BackendTest : public WorkloadTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (const auto why = Refusal(GetParam()); !why.empty()) GTEST_SKIP() << why;
  }

  std::string Recorder() const { return "fg-record --backend " + GetParam() + " -o out.fgs "; }

  Profile RecordScenario(const std::string& name, int expected_status = 0) {
    const ProcessResult result = Run(Recorder() + "-- scenario " + name);
    EXPECT_EQ(result.status, expected_status) << result.err;
    return Recorded();
  }
};

INSTANTIATE_TEST_SUITE_P(Each, BackendTest, testing::Values("perf", "timer", "ptrace"),
                         [](const auto& test) { return test.param; });

TEST_P(BackendTest, FindsTheKnownSplitAsAnOrdinaryUser) {
  Install();
  const std::string rounds = GetParam() == "timer" ? "400" : "250";
  if (const auto why = Refusal(GetParam(), AsOrdinaryUser() + "./"); !why.empty())
    GTEST_SKIP() << why;
  const ProcessResult result =
      RunInstalled("", "--backend " + GetParam() + " -- ./workload " + rounds);
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, ContainsRegex(GetParam() + " back end, [0-9,]+ samples at [0-9]+ Hz.*, "
                                                     "[0-9]+% of .* of CPU time sampled"));
  ExpectKnownSplit();
}

TEST_P(BackendTest, LeavesTheStressProgramsResultAlone) {
  const std::string expected = Run("stress 40").out;
  ASSERT_NE(expected, "");
  for (int run = 0; run < 3; ++run) {
    const ProcessResult result = Run(Recorder() + "-F 2000 -- stress 40");
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.out, expected);
  }
}

TEST_P(BackendTest, SeesShortThreads) {
  EXPECT_THAT(MillisecondsIn(RecordScenario("short-threads"), "FirstWork"),
              AllOf(Gt(100), Lt(900)));
}

TEST_P(BackendTest, FollowsForkAndExec) {
  const Profile profile = RecordScenario("fork-exec");
  EXPECT_THAT(MillisecondsIn(profile, "FirstWork"), kAbout200);
  EXPECT_THAT(MillisecondsIn(profile, "SecondWork"), kAbout200);
}

TEST_P(BackendTest, FollowsTheProgramsOfAScript) {
  dir_.Write("script", "#!/bin/sh\nscenario first &\nscenario second\nwait\n");
  ASSERT_EQ(Run("chmod +x script; " + Recorder() + "-- ./script").status, 0);
  EXPECT_THAT(MillisecondsIn(Recorded(), "FirstWork"), kAbout200);
  EXPECT_THAT(MillisecondsIn(Recorded(), "SecondWork"), kAbout200);
}

TEST_P(BackendTest, NamesALibraryThatWasLoadedAndUnloaded) {
  EXPECT_THAT(MillisecondsIn(RecordScenario("dlopen"), "PluginScramble"), kAbout200);
}

TEST_P(BackendTest, NoBuildGetsTheNamesOfAnotherAtTheSamePath) {
  dir_.Write("app.c", R"(
    #include <time.h>
    volatile long sink;
    __attribute__((noinline)) void WORK(void) { for (int i = 0; i < 20000000; ++i) sink += i; }
    int main(void) { while (clock() < CLOCKS_PER_SEC / 5) WORK(); })");
  ASSERT_EQ(Run("cc -g -DWORK=Older app.c -o older && cc -DWORK=Newer app.c -o newer").status, 0);
  for (const char* between : {"true", "rm app"}) {
    const ProcessResult result = Run(fmt::format(
        "{}-- sh -c 'cp older app; ./app; {}; cp newer app; ./app; : >app'", Recorder(), between));
    ASSERT_EQ(result.status, 0) << result.err;
    const Profile profile = Recorded("out.fgs", {.detail = {.timeline = true}});
    std::map<std::string, std::set<std::int64_t>> pids;
    for (const Moment& moment : profile.stacks().timeline) {
      pids[profile.functions[profile.LeafFunction(moment.sample.stack)].name].insert(
          *profile.threads[moment.sample.thread].pid);
    }
    // On a busy machine a file may be gone before it is read. It then has no names, and a note.
    const std::size_t fewest = Contains(result.err, "have no names") ? 0 : 1;
    for (const char* name : {"Older", "Newer"}) {
      EXPECT_THAT(pids[name].size(), AllOf(testing::Ge(fewest), Lt(2))) << name << result.err;
    }
  }
}

TEST_P(BackendTest, KeepsTheProfileOfAProgramThatDies) {
  EXPECT_THAT(MillisecondsIn(RecordScenario("crash", 128 + SIGSEGV), "FirstWork"), kAbout200);
  EXPECT_THAT(MillisecondsIn(RecordScenario("kill", 128 + SIGKILL), "FirstWork"), kAbout200);
}

TEST_P(BackendTest, CopesWithAProgramThatTakesOverSignals) {
  const Profile profile = RecordScenario("signals");
  EXPECT_THAT(MillisecondsIn(profile, "FirstWork"), kAbout200);
  EXPECT_THAT(MillisecondsIn(profile, "SecondWork"), kAbout200);
}

TEST_P(BackendTest, UnwindsSignalHandlersAndCoroutines) {
  const Profile profile = RecordScenario("other-stacks");
  EXPECT_THAT(MillisecondsIn(profile, ";main;"), kAbout200);
  EXPECT_THAT(MillisecondsIn(profile, "SecondWork"), kAbout200);
}

TEST_P(BackendTest, SaysWhenStacksAreCut) {
  const ProcessResult result = Run(Recorder() + "--stack-size 8 -- scenario deep");
  EXPECT_THAT(result.err, HasSubstr("--stack-size"));
  const Profile cut = Recorded();
  EXPECT_GT(CutCostOf(cut, MetricId{0}), TotalOf(cut, MetricId{0}) * 3 / 4);
  if (GetParam() != "perf") {
    EXPECT_THAT(MillisecondsIn(RecordScenario("deep"), ";main;"), kAbout200);
  }
}

TEST_P(BackendTest, NeitherCountsNorDisturbsWaiting) {
  EXPECT_LT(MillisecondsIn(RecordScenario("wait"), "WaitIn"), 30);
}

TEST_P(BackendTest, PassesStreamsAndStatusThrough) {
  const ProcessResult result =
      Run("echo hello | " + Recorder() + "-q -- sh -c 'cat; echo oops >&2; exit 7'");
  EXPECT_EQ(result.status, 7);
  EXPECT_EQ(result.out, "hello\n");
  EXPECT_EQ(result.err, "oops\n");
}

TEST_P(BackendTest, TheCommandInheritsWhatItWouldWithoutUs) {
  const std::string start = "env --ignore-signal=HUP,CHLD --block-signal=USR1 ";
  for (const std::string report : {"env --list-signal-handling true 2>&1", "ls /proc/self/fd"}) {
    EXPECT_EQ(Run(fmt::format("{}{}-q -- {}", start, Recorder(), report)).out,
              Run(start + report).out);
  }
}

TEST_P(BackendTest, PassesSignalsOnAndKeepsTheProfile) {
  // With job control, a background command does not ignore SIGINT.
  for (const int signal : {SIGINT, SIGTERM}) {
    const ProcessResult result = Run("set -m; rm -f out.fgs in; mkfifo in; " + Recorder() +
                                     "-- scenario serve <>in & set +m\n"
                                     "await test -s out.fgs; kill -" +
                                     std::to_string(signal) + " $!; wait $!; echo $?");
    EXPECT_EQ(result.out, "ready\n" + std::to_string(128 + signal) + "\n") << result.err;
    EXPECT_GT(MillisecondsIn(Recorded("out.fgs", {.strict = true}), "FirstWork"), 0);
  }
}

TEST_P(BackendTest, AKilledRecorderLeavesItsPrefixAndTheProgramRunning) {
  const ProcessResult result = Run(
      "mkfifo in; exec 3<>in; " + Recorder() +
      "-- scenario serve <in >log 3>&- &\n"
      "await test -s out.fgs; kill -KILL $!; wait $!; printf '\\n\\n' >&3; await grep second log");
  EXPECT_EQ(result.status, 0) << result.err;
  const Profile profile = Recorded();
  EXPECT_GT(MillisecondsIn(profile, "FirstWork"), 0);
  EXPECT_THAT(profile.notes, testing::Contains(HasSubstr("cut short")));
}

TEST_P(BackendTest, RecordsOnlyMarkedRegions) {
  const ProcessResult result = Run(Recorder() + "--paused -- scenario regions");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(MillisecondsIn(Recorded(), "SecondWork"), kAbout200);
  EXPECT_EQ(MillisecondsIn(Recorded(), "FirstWork"), 0);
  // Counting the paused half as missed would give 50% at most. A busy machine costs some ticks.
  EXPECT_THAT(result.err, ContainsRegex(", ([6-9]|1[0-9])[0-9]% of .* of CPU time sampled"));
}

TEST_P(BackendTest, StartsPausedUntilTheSignal) {
  const ProcessResult result =
      Run("mkfifo in; exec 3<>in; " + Recorder() +
          "--paused -- scenario serve <in >log 3>&- &\n"
          "await grep ready log; sleep 0.1; echo >&3; await grep second log\n"
          "kill -USR2 $!; await test -s out.fgs; echo >&3; wait $!");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_GT(MillisecondsIn(Recorded(), "SecondWork"), 0);
  EXPECT_EQ(MillisecondsIn(Recorded(), "FirstWork"), 0);
}

TEST_P(BackendTest, JoinsARunningProcessAndLeavesItRunning) {
  if (GetParam() == "ptrace") {
    if (const auto why = Refusal("ptrace-sibling"); !why.empty()) GTEST_SKIP() << why;
  }
  const ProcessResult result =
      Run("mkfifo in; exec 3<>in; scenario serve <in >log 3>&- &\n"
          "await grep ready log; " +
          Recorder() +
          "-p $! --duration 500ms; echo $?\n"
          "printf '\\n\\n' >&3; wait $!; echo $?");
  if (GetParam() == "timer") {
    EXPECT_EQ(result.out, "1\n0\n");
    EXPECT_THAT(result.err, HasSubstr("cannot join a running process"));
    return;
  }
  EXPECT_EQ(result.out, "0\n0\n") << result.err;
  EXPECT_GT(PercentIn(Recorded(), "FirstWork"), 90);
}

TEST_P(BackendTest, EndsACommandThatOutlastsTheDuration) {
  const ProcessResult result =
      Run("mkfifo in; " + Recorder() + "--duration 1 -- scenario serve <>in");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_GT(MillisecondsIn(Recorded(), "FirstWork"), 0);
}

}  // namespace fg::backends_test
