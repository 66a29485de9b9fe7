#include <fmt/format.h>

#include "fgkit/changes.h"
#include "model/metrics.h"
#include "model/units.h"
#include "tests/parsers/fixtures.h"

namespace fg::phoronix_test {

using testing::HasSubstr;
using Verdicts = std::map<std::string, Verdict>;

/// `values` are those of the results "r0", "r1" and so on.
std::string Result(std::string_view title, std::string_view scale, std::string_view proportion,
                   const std::vector<std::string>& values) {
  std::string text =
      fmt::format("<Result><Title>{}</Title><Scale>{}</Scale><Proportion>{}</Proportion><Data>",
                  title, scale, proportion);
  for (std::size_t i = 0; i < values.size(); ++i) {
    text += fmt::format("<Entry><Identifier>r{}</Identifier><RawString>{}</RawString></Entry>", i,
                        values[i]);
  }
  return text + "</Data></Result>";
}

std::string Suite(const std::string& results) {
  return "<PhoronixTestSuite>" + results + "</PhoronixTestSuite>";
}

Verdicts VerdictsOf(const Diff& diff) {
  Verdicts verdicts;
  for (const FunctionChange& change : diff.Changes()) verdicts[change.name] = change.verdict;
  return verdicts;
}

TEST(Phoronix, GivesEachUnitAMetricOfMeans) {
  const Profile profile = ReadFixture("phoronix/composite.xml");
  ASSERT_EQ(profile.metrics.size(), 2);
  EXPECT_EQ(DefaultMetric(profile).unit, "seconds");
  EXPECT_TRUE(DefaultMetric(profile).more_is_worse);
  EXPECT_EQ(FormatExact(SelfCosts(profile).at("Pack: Level: 3"), DefaultMetric(profile)), "10.1");
  const MetricId speed = FindMetric(profile, "MB/s");
  EXPECT_FALSE(profile.metrics[speed].more_is_worse);
  EXPECT_EQ(FormatExact(TotalOf(profile, speed), profile.metrics[speed]), "512");
}

TEST(Phoronix, TellsWhatItLeavesOut) {
  const Profile profile =
      Read(Suite(Result("a", "ms", "LIB", {"1"}) + Result("a", "ms", "LIB", {"2"}) +
                 Result("failed", "ms", "LIB", {""}) + Result("check", "", "", {"PASS"}) +
                 Result("damaged", "ms", "LIB", {"1:x"})));
  EXPECT_THAT(SelfCosts(profile), testing::ElementsAre(testing::Key("a"), testing::Key("a #2")));
  for (const char* part : {"failed", "check", "1:x"})
    EXPECT_THAT(NotesOf(profile), HasSubstr(part));
}

TEST(Phoronix, JudgesEachTestByItsOwnRuns) {
  const Diff diff = CompareColumns(
      Read(Suite(Result("steady", "Seconds", "LIB", {"10:10.01:9.99", "11:11.01:10.99"}) +
                 Result("noisy", "Seconds", "LIB", {"9:10:11", "10:11:12"}) +
                 Result("once", "Seconds", "LIB", {"10", "11"}) +
                 Result("tiny", "Seconds", "LIB", {"0.001:0.001", "0.0005:0.0005"}) +
                 Result("often", "Seconds", "LIB", {Repeated("5:", 14) + "5", "5:5:5"}) +
                 Result("Threads: 2", "Seconds", "LIB", {"1:1", ""}) +
                 Result("Threads: 4", "Seconds", "LIB", {"", "1:1"}))));
  EXPECT_EQ(VerdictsOf(diff), (Verdicts{{"steady", Verdict::kMore},
                                        {"tiny", Verdict::kLess},
                                        {"Threads: 2", Verdict::kGone},
                                        {"Threads: 4", Verdict::kNew}}));
  EXPECT_NEAR(diff.total().before, 36.001, 1e-6);
  EXPECT_EQ(diff.WorstRegression().value().function, "steady");
  EXPECT_NEAR(diff.WorstRegression().value().percent, 10, 1e-6);
}

TEST(Phoronix, FailsTheGateInAnyUnitAndOnlyForTheWorse) {
  const TempDir dir;
  const std::string same = Result("pack", "Seconds", "LIB", {"10:10.1:9.9"});
  dir.Write("fast.xml", Suite(same + Result("copy", "MB/s", "HIB", {"500:501:499"})));
  dir.Write("slow.xml", Suite(same + Result("copy", "MB/s", "HIB", {"400:401:399"})));
  const ProcessResult worse = dir.Shell("cat fast.xml | fg-diff - slow.xml --fail-over 5 -t json");
  EXPECT_EQ(worse.status, 3);
  EXPECT_THAT(worse.err, HasSubstr("regression: copy fell by 20% in MB/s"));
  EXPECT_THAT(worse.out, HasSubstr("MB/s (1 worse, 0 better)"));
  EXPECT_THAT(worse.out, testing::ContainsRegex("\"runs\": ?3"));
  EXPECT_THAT(dir.Shell("fg-diff fast.xml slow.xml --event MB/s -t json").out,
              HasSubstr("\"slower\""));
  for (const char* rest : {"slow.xml fast.xml", "fast.xml slow.xml --event Seconds",
                           "fast.xml slow.xml --focus pack"}) {
    EXPECT_EQ(dir.Shell(fmt::format("fg-diff {} --fail-over 5 -t json", rest)).status, 0) << rest;
  }
}

TEST(Phoronix, ComparesTheFirstAndLastResultsThatTheFiltersLeave) {
  const TempDir dir;
  dir.Write("all.xml", Suite(Result("pack", "Seconds", "LIB", {"10:10", "20:20", "5:5"})));
  dir.Write("old.xml", Suite(Result("pack", "Seconds", "LIB", {"10:10"})));
  const auto csv = [&](std::string_view rest) {
    return dir.Shell(fmt::format("fg-diff {} -o d.csv && cat d.csv", rest)).out;
  };
  EXPECT_THAT(csv("all.xml"), HasSubstr("faster,10,5,"));
  EXPECT_THAT(csv("all.xml --tagfocus 'result=r0|r1'"), HasSubstr("slower,10,20,"));
  EXPECT_THAT(csv("old.xml all.xml"), HasSubstr("faster,10,5,"));
  EXPECT_EQ(dir.Shell("fg-diff old.xml").status, 2);
}

}  // namespace fg::phoronix_test
