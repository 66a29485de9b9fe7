// fg-record --every, --max-disk and --label.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "sampler/period_cutter.h"
#include "symbols/process/process_table.h"
#include "symbols/runtimes/jit_dump.h"
#include "symbols/runtimes/jit_names.h"
#include "tests/sampler/recording.h"

namespace fg::every_test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Pair;

constexpr Detail kWithTimes{.timeline = true};

std::string BuildChurn() {
  return "cc -O1 -pthread -o churn '" + SourcePath("samples/programs/churn.c") + "' || exit\n";
}

std::vector<std::string> NamesIn(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<Profile> ReadPeriods(const std::string& folder) {
  std::vector<Profile> periods;
  for (const std::string& name : NamesIn(folder)) {
    periods.push_back(Read(ReadFile(std::filesystem::path(folder) / name), "",
                           {.detail = kWithTimes, .strict = true}));
  }
  return periods;
}

std::int64_t Total(const Profile& profile, std::string_view event = {}) {
  std::int64_t total = 0;
  for (const auto& [stack, value] : StackCosts(profile, event)) total += value;
  return total;
}

class EveryOnEachBackend : public EachBackendTest {};

TEST_P(EveryOnEachBackend, FilesAddUpToTheCpuTimeAndFitTogether) {
  const ProcessResult result =
      Run(BuildChurn() + "fg-record --backend " + GetParam() +
          " --every 250ms --label version=1 --label service=a=b --label version=2 -o out/app.fgs "
          "-- ./churn -1");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(NamesIn(dir_.Path("out")),
              testing::Each(MatchesRegex("app-[0-9]{8}T[0-9]{6}\\.[0-9]{3}Z\\.fgs")));
  const std::vector<Profile> periods = ReadPeriods(dir_.Path("out"));
  ASSERT_GE(periods.size(), 2U);

  double milliseconds = 0;
  std::int64_t last_time = 0;
  for (const Profile& period : periods) {
    milliseconds += static_cast<double>(Total(period)) / 1e6;
    const auto [first, last] = std::ranges::minmax(period.stacks().timeline, {}, &Moment::time);
    EXPECT_GT(first.time, std::exchange(last_time, last.time));
    EXPECT_LE(last.time - first.time, period.info.elapsed);
    EXPECT_THAT(period.threads[first.sample.thread].labels,
                ElementsAre(Pair("service", "a=b"), Pair("version", "2")));
    ASSERT_EQ(period.activity.processes.size(), 1U);
    EXPECT_EQ(period.activity.processes.front().command, "./churn -1");
  }
  EXPECT_NEAR(milliseconds / std::stod(result.out), 1, 0.05);
  for (std::size_t i = 1; i < periods.size(); ++i) {
    const ProfileInfo& before = periods[i - 1].info;
    EXPECT_EQ(periods[i].info.start_time, before.start_time + before.elapsed);
  }
}

TEST_P(EveryOnEachBackend, ALongWaitIsDividedAmongThePeriods) {
  const ProcessResult result = Run("fg-record --backend " + GetParam() +
                                   " --waits --every 200ms --label z=1 -o out -- sleep 0.7");
  ASSERT_EQ(result.status, 0) << result.err;
  const std::vector<Profile> periods = ReadPeriods(dir_.Path("out"));
  ASSERT_GE(periods.size(), 3U);
  for (std::size_t i = 1; i + 2 < periods.size() || i == 1; ++i) {
    EXPECT_NEAR(Total(periods[i], "wall-clock"), periods[i].info.elapsed, 1000);
  }
}

INSTANTIATE_TEST_SUITE_P(Backends, EveryOnEachBackend, testing::Values("perf", "timer", "ptrace"));

class Every : public RecordingTest {};

TEST_F(Every, LabelsNeedNoPeriods) {
  const ProcessResult result =
      Run("fg-record --label host=h1 -o out.fgs -o out.folded --tagroot host -- scenario first; "
          "cat out.folded");
  EXPECT_THAT(result.out, HasSubstr("h1;"));
  const Profile profile = Recorded();
  EXPECT_THAT(profile.threads[profile.stacks().samples.front().thread].labels,
              ElementsAre(Pair("host", "h1")));
}

TEST_F(Every, ARunningProcessGivesAPprofFileForEachPeriod) {
  if (const auto why = Refusal("perf"); !why.empty()) GTEST_SKIP() << why;
  const ProcessResult result =
      Run(BuildChurn() +
          "./churn -60 >/dev/null & trap \"kill $!\" EXIT\n"
          "fg-record -p $! --every 0.3 --duration 0.6 --label zone=z9 -o out/a.pb.gz &&\n"
          "fg-convert out -t folded --tagroot zone");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("z9;"));
  EXPECT_THAT(NamesIn(dir_.Path("out")),
              ElementsAre(testing::EndsWith("Z.pb.gz"), testing::EndsWith("Z.pb.gz")));
}

TEST_F(Every, IdlePeriodsHaveNoFile) {
  const ProcessResult result =
      Run("fg-record --every 100ms -o out -- sh -c 'scenario first; sleep 0.5; scenario second' &&"
          "fg-convert -q --strict out -o sum.fgs");
  ASSERT_EQ(result.status, 0) << result.err;
  const Profile sum = Recorded("sum.fgs");
  EXPECT_NEAR(MillisecondsIn(sum, "FirstWork"), 200, 40);
  EXPECT_NEAR(MillisecondsIn(sum, "SecondWork"), 200, 40);
  const std::vector<Profile> periods = ReadPeriods(dir_.Path("out"));
  const ProfileInfo& last = periods.back().info;
  EXPECT_LT(sum.info.elapsed, last.start_time + last.elapsed - periods.front().info.start_time);
}

TEST_F(Every, TheLimitRemovesOnlyTheOldestOfItsOwn) {
  const ProcessResult result =
      Run("mkdir out; cd out; truncate -s 600K app-2001010{1,2,3}T000000.000Z.fgs app.fgs "
          "app-2-20010101T000000.000Z.fgs app-20010101T000000.000Z.fgs.keep\n"
          "ln -s app.fgs app-20000101T000000.000Z.fgs\n"
          "fg-record --every 1h --max-disk 1M -o app.fgs -- scenario first");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(NamesIn(dir_.Path("out")),
              ElementsAre("app-2-20010101T000000.000Z.fgs", "app-20000101T000000.000Z.fgs",
                          "app-20010101T000000.000Z.fgs.keep", "app-20010103T000000.000Z.fgs",
                          MatchesRegex("app-2.*Z\\.fgs"), "app.fgs"));

  EXPECT_THAT(Run("fg-record --every 100ms --max-disk 1 -o tiny -- scenario first").err,
              HasSubstr("only the newest is kept"));
  EXPECT_EQ(ReadPeriods(dir_.Path("tiny")).size(), 1U);
}

TEST_F(Every, TheLimitCountsWholeBlocks) {
  const ProcessResult result =
      Run("mkdir out; for day in {100..399}; do echo >out/a-20010${day}T000000.000Z.fgs; done\n"
          "fg-record --every 1h --max-disk 100K -o out/a.fgs -- scenario first &&\n"
          "du -ck out/a-2001* | tail -1");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_LE(std::stoi(result.out), 100);
}

TEST_F(Every, AFailedWriteCostsOnlyItsPeriods) {
  // The command blocks the folder until the recorder has complained, and then works on.
  dir_.Write("job",
             "rmdir out; touch out; scenario first\n"
             "for _ in $(seq 300); do grep -q 'is lost' log && break; sleep 0.1; done\n"
             "rm out; scenario second; echo unharmed");
  const ProcessResult result = Run("fg-record -q --every 100ms -o out -- sh job 2>log");
  EXPECT_EQ(result.out, "unharmed\n");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(ReadFile(dir_.Path("log")), HasSubstr("could not be written"));
  EXPECT_GT(ReadPeriods(dir_.Path("out")).front().info.lost_samples, 0);
}

TEST_F(Every, DeletedProgramsAreLetGo) {
  if (const auto why = Refusal("perf"); !why.empty()) GTEST_SKIP() << why;
  dir_.Write("job",
             "holds() { ls -l /proc/$PPID/fd | grep -q /copy-; }\n"
             "./churn 0.3 >/dev/null; holds && echo held\n"
             "for _ in $(seq 300); do holds || exec echo freed; sleep 0.1; done");
  const ProcessResult result = Run(BuildChurn() + "fg-record --every 100ms -o out -- sh job");
  EXPECT_EQ(result.out, "held\nfreed\n") << result.err;
}

TEST_F(Every, RefusesWhatHasNoMeaning) {
  for (const auto& [flags, message] : std::vector<std::pair<std::string, std::string>>{
           {"--every 1s --heap", "do not add up over periods"},
           {"--every 1s -o a.svg", "fg-convert FOLDER -t flame"},
           {"--every 1s -o a.fgs -o b.fgs", "takes one -o"},
           {"--every 1s -o -", "takes one -o"},
           {"--every 1ms", "100ms or more"},
           {"--every soon", "--every takes seconds"},
           {"--every 1s --max-disk lots", "such as 500M"},
           {"--max-disk 1G", "--every, which is not given"},
           {"--label service", "KEY=VALUE"},
           {"--label state=x", "choose another key"}}) {
    const ProcessResult result = Run("fg-record " + flags + " -- touch ran");
    EXPECT_EQ(result.status, 2) << flags;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_THAT(NamesIn(dir_.path()), testing::IsEmpty());
}

/// Writes down each period's samples as "TIME+WEIGHT".
struct Transcript final : SampleSink {
  void Start(const RecordingStart& start) override { text += "@" + std::to_string(start.date); }
  void Add(const UnwoundSample& sample) override {
    text += " " + std::to_string(sample.time) + "+" + std::to_string(sample.weight);
  }
  void AddActivity(const ActivityRow& /*row*/) override {}
  void Checkpoint() override {}
  void Finish(const RecordingEnd& /*end*/) override { text += ";"; }

  std::string text;
};

TEST(PeriodCutter, GivesEachSampleOnceHoweverLateItComes) {
  Transcript sink;
  PeriodCutter cutter(sink);
  const auto next_period = [&] {
    cutter.Finish({});
    cutter.StartNext();
  };
  cutter.Start({.date = 1});
  cutter.AddBorder(100, 2);
  cutter.AddBorder(200, 3);
  cutter.Add({.time = 100, .weight = 1});
  cutter.Add({.time = 99, .weight = 2});
  cutter.Add({.time = 90, .weight = 115, .duration = 115});
  next_period();
  cutter.Add({.time = 50, .weight = 3});
  next_period();
  EXPECT_EQ(sink.text, "@1 99+2 90+10;@2 100+1 100+100 50+3;@3 200+5");
}

TEST(Forgetting, ASnapshotKeepsTheModulesOfAnEndedProcess) {
  ModuleSet modules;
  ProcessTable processes(modules);
  processes.TrackSnapshots();
  processes.Map(1, {.start = 0x1000, .end = 0x2000, .path = "/no/such/file"});
  std::shared_ptr<const AddressSpace> snapshot = processes.Snapshot(1);
  processes.Forget([](std::int32_t) { return true; });
  EXPECT_TRUE(processes.MappedModules().contains(snapshot->Locate(0x1000).module));
  snapshot.reset();
  EXPECT_THAT(processes.MappedModules(), testing::IsEmpty());
}

TEST(Forgetting, GeneratedCodeGoesOnceItIsReplaced) {
  const auto bytes = [](const auto&... fields) {
    return (std::string(reinterpret_cast<const char*>(&fields), sizeof fields) + ...);
  };
  constexpr std::uint64_t kZero = 0;
  constexpr std::uint64_t kAddress = 0x1000;
  std::string file = bytes(0x4A695444, 1, 40, 0, 0, 0, kZero, kZero);
  for (std::uint64_t time = 1; time <= 9; ++time) {
    file += bytes(0, 58, time, kZero, kAddress, kAddress, std::uint64_t{16}, time) +
            std::to_string(time) + '\0';
  }
  const TempDir dir;
  JitDump dump(dir.Write("jit.dump", file));
  const auto name_at = [&](std::int64_t time) {
    return std::string(dump.Resolve(dump.Pin(kAddress, time)).value().name);
  };
  EXPECT_EQ(name_at(2), "2");
  dump.DropReplaced(7);
  EXPECT_EQ(name_at(2), "7");
  EXPECT_EQ(name_at(7) + name_at(8) + name_at(9), "789");
}

TEST(Forgetting, AMapThatIsWrittenAnewIsReadAnew) {
  const TempDir dir;
  JitNames names(dir.Write("map", "1000 10 old\n"));
  EXPECT_EQ(names.Find(0x1000), "old");
  dir.Write("map", "1000 10 new\n2000 10 other\n");
  names.Expire();
  EXPECT_EQ(names.Find(0x1000), "new");
}

}  // namespace fg::every_test
