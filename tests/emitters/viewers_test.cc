#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/escape.h"
#include "base/input.h"
#include "base/subprocess.h"
#include "emitters/emit_options.h"
#include "fgkit/parser.h"
#include "model/builder.h"
#include "model/metrics.h"
#include "model/stack_tree.h"
#include "tests/parsers/fixtures.h"

namespace fg::viewers_test {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

Profile ReadBack(const std::string& bytes) {
  return Read(bytes, {}, {.detail = {.timeline = true}, .strict = true});
}

std::string Describe(const Profile& profile, const Sample& sample) {
  const Thread& thread = profile.threads[sample.thread];
  std::string text = fmt::format("{} {} {} {}", thread.name, thread.pid.value_or(-1),
                                 thread.tid.value_or(-1), sample.cut);
  for (const auto& [key, value] : thread.labels) text += fmt::format(" {}={}", key, value);
  std::vector<FrameId> frames;
  FramesOf(profile.stacks().nodes, sample.stack, frames);
  for (const FrameId frame : frames) {
    const Function& function = profile.functions[profile.frames[frame].function];
    text += fmt::format(";{}|{}|{}|{}", function.name, profile.modules[function.module].path,
                        profile.files[function.file], function.verbatim);
  }
  return ValidUtf8(text);  // JSON can hold nothing else.
}

/// Every value and count by thread and stack, and by time too where the profile has a clock.
Costs NumbersOf(const Profile& profile, MetricId metric) {
  Costs costs;
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric != metric) continue;
    costs[Describe(profile, sample)] += sample.value;
    costs[Describe(profile, sample) + " count"] += sample.count;
  }
  for (const auto& [sample, time, duration] : profile.stacks().timeline) {
    if (sample.metric != metric || (time == 0 && duration == 0)) continue;
    costs[fmt::format("{} at {} for {}", Describe(profile, sample), time, duration)] +=
        sample.value;
  }
  std::erase_if(costs, [](const auto& entry) { return entry.second == 0; });
  return costs;
}

void ExpectReadsBack(const View& view, const std::string& type) {
  const View stacks = StacksOf(view);
  const Profile& written = *stacks.profile;
  const Costs numbers = NumbersOf(written, stacks.metric);
  const bool has_negative = std::ranges::any_of(numbers, [](auto& n) { return n.second < 0; });
  if (numbers.empty() || (has_negative && type == "speedscope")) return;
  const std::string bytes = Emit(view, type);
  EXPECT_EQ(DetectParser(bytes)->name, type);
  const Profile back = ReadBack(bytes);
  ASSERT_EQ(back.metrics.size(), 1);
  EXPECT_EQ(back.metrics[MetricId{}], written.metrics[stacks.metric]);
  EXPECT_EQ(NumbersOf(back, {}), numbers);
  EXPECT_EQ(back.info.estimated, written.info.estimated);
  EXPECT_EQ(back.info.thread_roots, written.info.thread_roots);
}

/// `main;work` at 1 ms and just after 2 ms, `main` at 10 ms, and `serve` in another thread.
Profile Sampled(const Metric& metric, std::int64_t value) {
  ProfileBuilder out;
  const MetricId id = out.AddMetric(metric);
  const auto call = [&](StackId caller, std::string_view name) {
    const FunctionId function = out.AddFunction(name, out.AddModule("/opt/demo/app"));
    return out.AddStack(caller, out.AddFrame({.function = function, .inlined = name == "work"}));
  };
  const auto add = [&](StackId stack, std::int64_t tid, std::int64_t time) {
    const Sample sample{stack, out.AddThread({"app", 7, tid}), id, false, value, 1};
    out.AddSample(sample);
    out.AddMoment({sample, time});
  };
  const StackId main = call(kRootStack, "main");
  add(call(main, "work"), 7, 1'000'000);
  add(call(main, "work"), 7, 2'000'100);
  add(main, 7, 10'000'000);
  add(call(kRootStack, "serve"), 8, 4'000'000);
  out.activity().marks.push_back({out.AddThread({"app", 7, 9}), "ready", 3'000'000});
  return std::move(out).Finish();
}

Profile CpuSamples() {
  return Sampled({.name = "cpu-clock", .unit = "nanoseconds", .sampled = true}, 1'000'000);
}

class ViewersTest : public testing::TestWithParam<std::string> {};

TEST_P(ViewersTest, EveryFixtureReadsBackToTheSameNumbers) {
  int checked = 0;
  for (const Parser& parser : BuiltInParsers()) {
    const fs::path folder = SourcePath("tests/data") / fs::path(parser.name);
    if (!HasReadableFixtures(parser) || !fs::is_directory(folder)) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const fs::path& path = entry.path();
      if (!fs::is_regular_file(path)) continue;
      SCOPED_TRACE(path);
      const std::string bytes = Input::Open(path).ReadAll();
      const View view = ViewOf(Read(bytes, {}, {.detail = {.timeline = true}}));
      for (const MetricId metric : view.profile->metrics.ids()) {
        ExpectReadsBack(WithMetric(view, metric), GetParam());
      }
      ++checked;
    }
  }
  EXPECT_GT(checked, 30);
}

TEST_P(ViewersTest, KeepsEveryDigitInEveryUnit) {
  for (const char* unit : {"seconds", "milliseconds", "nanoseconds", "bytes", "cycles"}) {
    for (const int decimals : {0, 2, 18}) {
      for (const std::int64_t value : {std::int64_t{7}, std::int64_t{1'234'567'890'123'456'789}}) {
        SCOPED_TRACE(fmt::format("{}e-{} {}", value, decimals, unit));
        Profile profile = Sampled({.name = "cost", .unit = unit, .decimals = decimals}, value);
        ExpectReadsBack(ViewOf(profile), GetParam());
        profile.stacks().timeline.clear();
        ExpectReadsBack(ViewOf(profile), GetParam());
      }
    }
  }
}

TEST_P(ViewersTest, ATimelineThatLacksSomeCostsGivesWayToTheTotals) {
  Profile profile = CpuSamples();
  profile.stacks().timeline.pop_back();
  const std::string bytes = Emit(ViewOf(profile), GetParam());
  EXPECT_THAT(bytes, HasSubstr("(synthetic order)"));
  EXPECT_EQ(StackCosts(ReadBack(bytes)), StackCosts(profile));
}

TEST_P(ViewersTest, SaysThatStacksFromACallGraphAreEstimated) {
  const View view = ViewOf(Read("events: Ir\nfn=main\n1 5\ncfn=f\ncalls=1 1\n1 7\nfn=f\n1 7\n"));
  std::string notes;
  const std::string bytes =
      Emit(view, GetParam(), {.note = [&](const std::string& note) { notes += note; }});
  EXPECT_THAT(bytes, HasSubstr("estimated stacks"));
  EXPECT_THAT(notes, HasSubstr("estimated"));
  EXPECT_EQ(StackCosts(ReadBack(bytes)), (Costs{{"main", 5}, {"main;f", 7}}));
}

TEST_P(ViewersTest, TheViewersOwnFieldsHoldTheNumbers) {
  std::string bytes = Emit(ViewOf(CpuSamples()), GetParam());
  for (std::size_t at = 0; (at = bytes.find("fgkit", at)) != std::string::npos;) bytes[at] = 'x';
  EXPECT_EQ(StackCosts(ReadBack(bytes)), StackCosts(CpuSamples()));
}

TEST_P(ViewersTest, HoldsNothingThatWasFilteredOut) {
  const ProcessResult result = RunTool({"fg-convert", "-t", GetParam(), "--ignore", "^secret"},
                                       "a;b\"< 1\na;secret;hush 2\n");
  EXPECT_THAT(result.out, Not(HasSubstr("hush")));
  EXPECT_EQ(StackCosts(ReadBack(result.out)), (Costs{{"a;b\"<", 1}}));
}

INSTANTIATE_TEST_SUITE_P(Types, ViewersTest, testing::Values("firefox", "speedscope"),
                         [](const auto& type) { return type.param; });

TEST(SpeedscopeOutput, LeavesIdleTimeEmptyButNotJitter) {
  EXPECT_THAT(
      Emit(ViewOf(CpuSamples()), "speedscope"),
      HasSubstr(R"("name":"app 7","unit":"nanoseconds","startValue":0,"events":[)"
                R"({"type":"O","frame":0,"at":0},{"type":"O","frame":1,"at":0},)"
                R"({"type":"C","frame":1,"at":2000000},{"type":"C","frame":0,"at":2000000},)"
                R"({"type":"O","frame":0,"at":9000000},)"
                R"({"type":"C","frame":0,"at":10000000}],"endValue":10000000)"));
}

TEST(SpeedscopeOutput, SaysThatItLacksNegativeCosts) {
  Profile profile = CpuSamples();
  profile.stacks().timeline.clear();
  profile.stacks().samples.back().value = -5;
  std::string notes;
  const std::string bytes = Emit(ViewOf(profile), "speedscope",
                                 {.note = [&](const std::string& note) { notes += note; }});
  EXPECT_THAT(notes, HasSubstr("lacks 1 sample"));
  EXPECT_EQ(TotalOf(ReadBack(bytes), {}), 3'000'000);
  ExpectReadsBack(ViewOf(profile), "firefox");
}

TEST(FirefoxOutput, KeepsTimesAndMarks) {
  const std::string bytes = Emit(ViewOf(CpuSamples()), "firefox");
  EXPECT_THAT(bytes, HasSubstr(R"("time":[0,1.0001,9],"weight":[1,1,1])"));
  const Profile back = ReadBack(bytes);
  ASSERT_EQ(back.activity.marks.size(), 1);
  const Mark& mark = back.activity.marks[0];
  EXPECT_EQ(mark.name, "ready");
  EXPECT_EQ(mark.time, 3'000'000);
  EXPECT_EQ(back.threads[mark.thread].tid, 9);
}

TEST(FirefoxOutput, NamesAProcessByItsCommand) {
  Profile profile = CpuSamples();
  profile.activity.processes.push_back({7, "/usr/bin/shop"});
  EXPECT_THAT(Emit(ViewOf(profile), "firefox"), HasSubstr(R"("processName":"shop","pid":"7")"));
}

TEST(FirefoxOutput, ItsMakersToolGetsOurNumbers) {
  if (!RunProcess({"profiler-cli", "--version"})) {
    GTEST_SKIP() << "needs profiler-cli, from npm's @firefox-devtools/profiler-cli, and Node 24";
  }
  const TempDir dir;
  dir.Write("a.json", Emit(ViewOf(CpuSamples()), "firefox"));
  dir.Write("rows.js", R"(
      const report = JSON.parse(require('fs').readFileSync(0, 'utf8'));
      console.log(report.weightType);
      for (const f of report.functions) console.log(f.nameWithLibrary, f.selfSamples, f.totalSamples);)");
  // The tool asks no server for names, and its daemon listens on a socket in this folder.
  const ProcessResult result = dir.Shell(R"(
      set -e
      export PROFILER_CLI_NO_SYMBOLICATE=1 PROFILER_CLI_SESSION_DIR=$PWD/session
      trap 'profiler-cli stop --all >&2' EXIT
      # `load` waits only half a second for its daemon, which on a busy machine starts later.
      profiler-cli load a.json --session s >&2 ||
        for _ in {1..30}; do profiler-cli status --session s >&2 && break; sleep 1; done
      profiler-cli thread functions --session s --thread t-0 --json | node rows.js
      profiler-cli thread markers --session s --thread t-2 >&2)");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out, "tracing-ms\napp!work 2 2\napp!main 1 3\n");
  EXPECT_THAT(result.err, HasSubstr("ready"));
}

}  // namespace fg::viewers_test
