#include <fmt/format.h>

#include "model/metrics.h"
#include "tests/parsers/fixtures.h"

namespace fg::stackprof_test {

using testing::HasSubstr;

TEST(Stackprof, ReadsRawStacksWithTheirTimesAndLines) {
  const Profile profile = ReadFixture("stackprof/wall.json", {.timeline = true, .lines = true});
  EXPECT_EQ(StackCosts(profile), (Costs{{"<main>;Object#work", 3},
                                        {"<main>;Object#work;Kernel#sleep", 2},
                                        {"(garbage collection);(marking)", 1}}));
  EXPECT_EQ(DefaultMetric(profile).kind, MetricKind::kWall);
  EXPECT_EQ(SelfCosts(profile, "wall-clock"),
            (Costs{{"Object#work", 3000}, {"Kernel#sleep", 6000}, {"(marking)", 1000}}));
  const Moment& first = profile.stacks().timeline.front();
  EXPECT_EQ(profile.frames[profile.stacks().nodes[first.sample.stack].frame].line, 3);
  EXPECT_EQ(profile.stacks().timeline.back().time, 10'000'000);
  EXPECT_EQ(FunctionNamed(profile, "Kernel#sleep").file, kNoFile);
  EXPECT_EQ(NotesOf(profile), "");
}

TEST(Stackprof, ReadsACallGraphFromADumpWithAnyMetadata) {
  const Profile profile = ReadFixture("stackprof/cpu.dump", {.lines = true});
  const Profile stacks = ReadFixture("stackprof/wall.json");
  ASSERT_FALSE(profile.has_stacks());
  EXPECT_EQ(DefaultMetric(profile).kind, MetricKind::kCpu);
  EXPECT_EQ(SelfCosts(profile), SelfCosts(stacks));
  EXPECT_EQ(InclusiveCosts(profile), InclusiveCosts(stacks));
  // The dump has this name once, and then a link to it.
  EXPECT_EQ(profile.files[FunctionNamed(profile, "Object#work").file], "app.rb");
  ASSERT_EQ(profile.edges().frame_costs.size(), 1);
  EXPECT_EQ(profile.edges().frame_costs.front().value, 3);
}

std::string Results(std::string_view mode, std::string_view raw) {
  return fmt::format(
      R"({{"mode":"{}","interval":10,"samples":4,"missed_samples":36,)"
      R"("frames":{{"7":{{"name":"f","total_samples":4,"samples":4}}}},"raw":[{}]}})",
      mode, raw);
}

TEST(Stackprof, ScalesObjectsByTheIntervalAndLosesOnlyTimerSamples) {
  const Profile objects = Read(Results("object", "1,7,4.0"));
  EXPECT_EQ(SelfCosts(objects), (Costs{{"f", 40}}));
  EXPECT_EQ(SampleCountOf(objects, objects.info.default_metric), 4);
  EXPECT_EQ(objects.info.lost_samples, 0);
  EXPECT_EQ(Read(Results("cpu", "1,7,4")).info.lost_samples, 36);
}

TEST(Stackprof, TellsOfDamage) {
  for (const char* raw : {"1,7,4,9,7,1", "1,7,4,-1", "1,7,4,1,7,-1", "1,7,4,1,7"}) {
    EXPECT_THAT(NotesOf(Read(Results("cpu", raw))), HasSubstr("from its element 3 on")) << raw;
  }
  EXPECT_THAT(ReadError(Fixture("stackprof/cpu.dump").substr(0, 400)), HasSubstr("was cut"));
  EXPECT_THAT(ReadError("\x04\x08" + Repeated("[\x06", 1000), "stackprof"), HasSubstr("nests"));
}

TEST(Stackprof, AgreesWithItsOwnReport) {
  const TempDir dir;
  dir.Write("app.rb", R"(require 'stackprof'
def rows(n) = n == 0 ? Array.new(50) { |i| "row #{i}" } : rows(n - 1)
def work = 20.times { rows(3); Object.new }
[true, false].each { |raw| StackProf.run(mode: :object, raw: raw, out: "#{raw}.dump") { work } }
)");
  ASSERT_EQ(dir.Shell("ruby app.rb").status, 0);
  for (const std::string name : {"true", "false"}) {
    const ProcessResult report =
        dir.Shell(fmt::format("stackprof --json {0}.dump > {0}.json; stackprof {0}.dump", name));
    EXPECT_THAT(ReadError(report.out), HasSubstr("stackprof's report"));
    for (const char* extension : {".dump", ".json"}) {
      const Profile profile = Read(Input::Open(dir.Path(name + extension)).ReadAll());
      Costs self = SelfCosts(profile);
      Costs inclusive = InclusiveCosts(profile);
      int rows = 0;
      for (std::string_view row : Split(report.out, '\n')) {
        const auto total = ParseInteger(TakeWord(row));
        TakeUntil(row, ')');
        const auto own = ParseInteger(TakeWord(row));
        TakeUntil(row, ')');
        // Ruby has two frames called <main>, in two spellings of the file.
        if (!total || !own || Trim(row) == "<main>") continue;
        EXPECT_EQ(self[std::string(Trim(row))], own) << name << row;
        EXPECT_EQ(inclusive[std::string(Trim(row))], total) << name << row;
        ++rows;
      }
      EXPECT_GT(rows, 5) << report.err;
    }
  }
}

}  // namespace fg::stackprof_test
