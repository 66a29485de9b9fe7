#include "tests/parsers/fixtures.h"

namespace fg::xml_test {

using testing::HasSubstr;

TEST(Sysprof, GivesWholeStacksUnderTheirProcess) {
  const Profile profile = ReadFixture("sysprof/profile.xml");
  EXPECT_EQ(StackCosts(profile),
            (Costs{{"main", 1}, {"main;sum<int>", 6}, {"main;sum<int>;[libm.so.6]", 3}}));
  EXPECT_EQ(profile.threads[profile.stacks().samples.front().thread].name, "/opt/app");
}

TEST(Xctrace, FollowsReferencesAndWeighsSamples) {
  const Profile profile = ReadFixture("xctrace/time-profile.xml");
  EXPECT_EQ(DefaultMetric(profile), (Metric{"time", "nanoseconds", 0, true, MetricKind::kCpu}));
  EXPECT_EQ(StackCosts(profile), (Costs{{"main;sum<int>(int)", 2'000'000},
                                        {"main;[app]", 500'000},
                                        {"[unknown]", 1'000'000}}));
  EXPECT_EQ(profile.threads[ThreadId{1}], (Thread{.name = "Main Thread", .pid = 501, .tid = 502}));
}

TEST(Xctrace, ReferencesReachAcrossALongExport) {
  const std::string text =
      R"(<trace-query-result><node><row><narrative><thread id="1" fmt="worker 0x9"/></narrative></row>
      </node><node><row><thread ref="1"/><weight id="2">5</weight><backtrace id="3">
      <frame id="4" name="main"><binary id="5" name="app"/></frame></backtrace></row>)" +
      Repeated(R"(<row><thread ref="1"/><weight ref="2"/><backtrace ref="3"/></row>)", 5000) +
      R"(<row><weight ref="2"/><tagged-backtrace><backtrace><frame name="f"><binary ref="5"/></frame>
      <frame ref="4"/></backtrace></tagged-backtrace></row>)";
  const Profile profile = Read(text + "</node></trace-query-result>", {}, {.strict = true});
  EXPECT_EQ(StackCosts(profile), (Costs{{"main", 25'005}, {"main;f", 5}}));
  EXPECT_EQ(ModuleOf(profile, "f"), "app");
  EXPECT_EQ(profile.threads[profile.stacks().samples.front().thread].name, "worker");
  EXPECT_THAT(ReadError(text), HasSubstr("byte " + std::to_string(text.size() - 1)));
}

TEST(Xctrace, ATaggedBacktraceWinsWhereverItsPartsStand) {
  const Profile profile = Read(R"(<trace-query-result><node><row><weight id="1">5</weight>
      <tagged-backtrace><backtrace id="2"><frame name="a"/></backtrace></tagged-backtrace>
      <backtrace><frame name="b"/></backtrace></row><row><weight ref="1"/>
      <tagged-backtrace><uint64>1</uint64><backtrace ref="2"/></tagged-backtrace></row>
      </node></trace-query-result>)");
  EXPECT_EQ(StackCosts(profile), (Costs{{"a", 10}}));
}

TEST(Xctrace, AnotherTableGetsTheExportCommand) {
  EXPECT_THAT(
      ReadError("<trace-query-result><node><row><pid>1</pid></row></node></trace-query-result>"),
      HasSubstr("table[@schema=\"time-profile\"]"));
}

TEST(Xml, ACutFileIsAnError) {
  const std::string whole = Fixture("sysprof/profile.xml");
  EXPECT_THAT(ReadError(whole.substr(0, whole.find("<nodes>"))), HasSubstr("may have been cut"));
}

TEST(Xml, DeepNestingUsesNoStack) {
  constexpr std::size_t kDepth = 200'000;
  EXPECT_THAT(ReadError("<trace-query-result>" + Repeated("<a>", kDepth) +
                        Repeated("</a>", kDepth) + "</trace-query-result>"),
              HasSubstr("is empty"));
}

}  // namespace fg::xml_test
