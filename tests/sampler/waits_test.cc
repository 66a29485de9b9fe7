#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <sstream>
#include <string>

#include "fgkit/filter.h"
#include "model/metrics.h"
#include "tests/sampler/recording.h"

namespace fg::waits_test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The cost of `event` in the samples that pass `transforms`, idle ones included.
double Total(const Profile& profile, const std::string& event, Transforms transforms = {}) {
  transforms.event = event;
  transforms.idle = transforms.allow_no_match = true;
  const View view = MakeView(profile, transforms);
  return static_cast<double>(TotalOf(*view.profile, view.metric));
}

/// The parameter names the back end: perf knows each wait's times, and the others poll.
class WaitsTest : public EachBackendTest {
 protected:
  /// Records as an ordinary user, from copies that one may run.
  ProcessResult Record(const std::string& flags, const std::string& command) const {
    return Run("chmod 777 . && mkdir -p bin && cp -r '" + BuildPath("lib") + "' . && cp '" +
               BuildPath("bin/fg-record") + "' \"$(command -v waits)\"{,_fp} bin && " +
               AsOrdinaryUser() + "bin/" + Recorder() + flags + " -- " + command);
  }
};

TEST_P(WaitsTest, FindsEachPlantedWaitWithItsReasonAndWholeStack) {
  const std::map<std::string, std::string> reasons = {{"WaitInSleep", "sleep"},
                                                      {"WaitOnPipe", "pipe"},
                                                      {"WaitOnSocket", "network"},
                                                      {"WaitInEpoll", "poll"},
                                                      {"WaitOnCondition", "condition"}};
  for (const std::string program : {"waits", "waits_fp"}) {
    const ProcessResult result = Record("--waits", "bin/" + program + " planted 60000 1.5");
    ASSERT_EQ(result.status, 0) << result.err;
    const Profile profile = Recorded();
    EXPECT_EQ(profile.metrics[profile.info.default_metric].name, "wall-clock");
    EXPECT_GT(profile.info.cpus, 0);
    const Transforms::Patterns first = {"^" + program + "$"};
    const double all = Total(profile, "wall-clock", {.threads = first});
    EXPECT_GT(Total(profile, "wall-clock", {.threads = first, .focus = {"^main$"}}), 0.9 * all);

    std::istringstream truths(result.out);
    std::string name;
    for (double truth = 0; truths >> name >> truth;) {
      Transforms within{.threads = first, .focus = {name}};
      const double found = Total(profile, "wall-clock", within);
      EXPECT_NEAR(100 * found / all, truth, 8) << program << " " << name;
      if (!reasons.contains(name)) continue;
      within.tag_focus = {"state=^" + reasons.at(name) + "$"};
      EXPECT_GT(Total(profile, "wait", within), found / 2) << program << " " << name;
    }
    EXPECT_GT(Total(profile, "wait", {.tag_focus = {"waited-for=^127.0.0.1:"}}), 0);
  }
}

TEST_P(WaitsTest, StatesAndSamplesFillEachThreadsLife) {
  ASSERT_EQ(Record("--waits", "bin/waits planted 200 1").status, 0);
  const Profile profile = Recorded("out.fgs", {.detail = {.timeline = true}});
  ASSERT_EQ(profile.activity.lives.size(), 2);
  for (const ThreadLife& life : profile.activity.lives) {
    ASSERT_TRUE(life.start && life.end);
    const std::int64_t tid = *profile.threads[life.thread].tid;
    std::int64_t reached = *life.start;
    for (const StateSpan& span : profile.activity.states) {
      if (profile.threads[span.thread].tid != tid) continue;
      ASSERT_EQ(span.time, reached);
      reached += span.duration;
    }
    EXPECT_EQ(reached, *life.end);
    const Transforms::Patterns thread = {std::to_string(tid)};
    EXPECT_EQ(Total(profile, "wall-clock", {.threads = thread}), *life.end - *life.start);
    EXPECT_EQ(Total(profile, "wait", {.threads = thread}),
              Total(profile, "wall-clock", {.threads = thread, .tag_ignore = {"state=running"}}));
  }
}

TEST_P(WaitsTest, ChargesALockToTheFunctionThatHeldIt) {
  const ProcessResult result = Record("--waits", "bin/waits locks 80000 1.2");
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("for `cache_mutex`"), HasSubstr("`RebuildIndex` held it")));
  const Profile profile = Recorded();
  const double waited = Total(profile, "wait", {.tag_focus = {"waited-for=^cache_mutex$"}});
  EXPECT_GT(waited, 5e8);
  EXPECT_NEAR(Total(profile, "lock-held", {.focus = {"RebuildIndex"}}), waited, waited / 3);
}

TEST_P(WaitsTest, ReportsADeadlockWithEachStack) {
  const ProcessResult result = Run(Recorder() + R"sh(--waits -- waits_fp deadlock 0 0 2>log &
    await grep deadlock log; kill $!; wait $!; grep 'deadlock:' log)sh");
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("in Transfer"), HasSubstr("main for `accounts_mutex`, which"),
                    HasSubstr("for `cache_mutex`, which thread")));
  EXPECT_THAT(Recorded().diagnostics,
              testing::Contains(testing::Field(&Diagnostic::code, DiagnosticCode::kDeadlock)));
}

TEST_P(WaitsTest, LeavesOutIdleThreadsButKeepsTheirStates) {
  ASSERT_EQ(Record("--waits", "bin/waits pool 8 0.6").status, 0);
  const auto folded = [this](const std::string& flags) {
    return Run("fg-convert out.fgs -t folded " + flags);
  };
  EXPECT_THAT(folded("").err, AllOf(HasSubstr("9 threads"), HasSubstr("--idle")));
  EXPECT_THAT(folded("--tagfocus state=condition").out, Not(HasSubstr("pool;")));
  EXPECT_THAT(folded("").out, HasSubstr("WaitInSleep"));
  EXPECT_THAT(folded("--idle --tagfocus state=condition").out,
              AllOf(HasSubstr("pool;"), HasSubstr("stage;")));
  EXPECT_THAT(Run("fg-convert out.fgs -o copy.fgs && fg-convert copy.fgs -t chrome").out,
              AllOf(HasSubstr("condition (idle)"), testing::ContainsRegex("stage [0-9]+: state")));
  EXPECT_EQ(
      Run("fg-convert out.fgs -o both.fgs -o both.svg && fg-convert both.fgs --idle -t folded").out,
      folded("--idle").out);
  EXPECT_THAT(Run("fg-convert out.fgs --idle -t flame").out,
              AllOf(HasSubstr("[idle: condition: go_ahead]"), HasSubstr("[sleep]")));

  ASSERT_EQ(Record("--wall", "bin/waits pool 8 0.6").status, 0);
  EXPECT_EQ(Recorded().metrics.size(), 1);
  EXPECT_THAT(folded("--tagfocus state=condition").out, HasSubstr("pool;"));
}

TEST_P(WaitsTest, ChangesNoCallsResult) {
#ifndef __x86_64__
  if (GetParam() == "ptrace") GTEST_SKIP() << "only x86-64 lets a tracer complete a call";
#endif
  const ProcessResult result = Record("--waits -F 2000", "bin/waits whole 0 0");
  EXPECT_EQ(result.status, 0) << result.err;
}

INSTANTIATE_TEST_SUITE_P(Backends, WaitsTest, testing::Values("perf", "timer", "ptrace"),
                         [](const auto& test) { return test.param; });

using WaitsCommandTest = RecordingTest;

TEST_F(WaitsCommandTest, JoinsARunningProcessWithAndWithoutPerf) {
  if (const auto why = Refusal("ptrace-sibling"); !why.empty()) GTEST_SKIP() << why;
  for (const std::string launcher : {"", "refuse perf_event_open -- "}) {
    const ProcessResult result =
        Run(R"sh(
      mkfifo in; exec 3<>in; cat in & reader=$!
      await grep -q 'cat) S' /proc/$reader/stat
      )sh" + launcher +
            "fg-record --waits --duration 0.4 -o out.fgs -p $reader; kill $reader; rm in");
    const Profile profile = Recorded();
    const double piped = Total(profile, "wait", {.tag_focus = {"state=pipe"}});
    EXPECT_GT(piped, 3e8) << result.err;
    EXPECT_EQ(Total(profile, "wait", {.tag_focus = {"waited-for=/in$"}}), piped);
  }
}

TEST_F(WaitsCommandTest, RecordsOnlyTheRegionsOfAPausedRun) {
  for (const std::string launcher : {"", "refuse perf_event_open -- "}) {
    ASSERT_EQ(Run(launcher + "fg-record --waits --paused -o out.fgs -- scenario regions").status,
              0);
    const Profile profile = Recorded();
    EXPECT_GT(Total(profile, "wall-clock", {.focus = {"SecondWork"}}), 1e8);
    EXPECT_LT(Total(profile, "wall-clock"), 1.2 * static_cast<double>(profile.info.elapsed));
  }
}

TEST_F(WaitsCommandTest, GoesTogetherWithTheHeap) {
  ASSERT_EQ(Run("fg-record --heap --waits -o out.fgs -- waits planted 20000 0.3").status, 0);
  const Profile profile = Recorded();
  EXPECT_EQ(profile.metrics[profile.info.default_metric].name, "wall-clock");
  for (const std::string event : {"cpu-clock", "wait", "heap-allocated"}) {
    EXPECT_GT(Total(profile, event), 0) << event;
  }
}

TEST_F(WaitsCommandTest, ADiffFindsTheLongerWait) {
  const ProcessResult result = Run(R"sh(
    fg-record -q --waits -o before.fgs -- sleep 0.2 && fg-record -q --waits -o after.fgs -- sleep 1
    fg-diff before.fgs after.fgs --event wait -t json | tr -d ' \n')sh");
  EXPECT_THAT(result.out, testing::ContainsRegex("nanosleep[^{]*\"verdict\":\"slower\""))
      << result.err;
}

}  // namespace fg::waits_test
