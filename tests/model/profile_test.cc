#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <set>

#include "model/builder.h"
#include "model/merge.h"
#include "model/metrics.h"
#include "model/stack_tree.h"
#include "model/units.h"
#include "tests/support.h"

namespace fg::profile_test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using Recording = std::vector<std::vector<int>>;

rc::Gen<Recording> Recordings() {
  return rc::gen::nonEmpty(rc::gen::container<Recording>(rc::gen::scale(
      0.1, rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::element(0, 1, 2, 3))))));
}

Profile Build(const Recording& recording) {
  ProfileBuilder builder;
  const MetricId metric = builder.AddMetric({.name = "ticks", .unit = "samples"});
  for (const std::vector<int>& stack : recording) {
    std::vector<FrameId> frames;
    frames.reserve(stack.size());
    for (const int name : stack)
      frames.push_back(builder.AddFrame({builder.AddFunction(std::to_string(name))}));
    builder.AddSample(
        {.stack = builder.AddStack(frames), .metric = metric, .value = 1, .count = 1});
  }
  return std::move(builder).Finish();
}

Profile Sum(const Profile& a, const Profile& b) {
  ProfileBuilder sum;
  AddProfile(a, sum);
  AddProfile(b, sum);
  return std::move(sum).Finish();
}

RC_GTEST_PROP(Profile, FunctionCountsOnceAStack, ()) {
  const Recording recording = *Recordings();
  Costs self;
  Costs inclusive;
  for (const std::vector<int>& stack : recording) {
    ++self[std::to_string(stack.back())];
    for (const int name : std::set(stack.begin(), stack.end())) ++inclusive[std::to_string(name)];
  }
  RC_ASSERT(SelfCosts(Build(recording)) == self);
  RC_ASSERT(InclusiveCosts(Build(recording)) == inclusive);
}

RC_GTEST_PROP(StackTree, GivesEachPathOneIdHoweverItIsAdded, ()) {
  std::vector<std::vector<FrameId>> stacks;
  for (const std::vector<int>& names : *Recordings()) {
    std::vector<FrameId>& frames = stacks.emplace_back();
    for (const int name : names) frames.push_back(FrameId{static_cast<std::uint32_t>(name)});
  }
  std::map<std::pair<StackId, FrameId>, StackId> nodes;
  std::vector<StackId> expected;
  StackTree one_by_one;
  for (const std::vector<FrameId>& frames : stacks) {
    StackId stack = kRootStack;
    for (const FrameId frame : frames) {
      const StackId next{static_cast<std::uint32_t>(nodes.size() + 1)};
      stack = nodes.try_emplace({stack, frame}, next).first->second;
    }
    expected.push_back(stack);
    RC_ASSERT(Index(one_by_one.Add(frames)) == Index(stack));
  }
  const std::vector<std::span<const FrameId>> all(stacks.begin(), stacks.end());
  const bool same_at_once = StackTree().AddAll(all) == expected;
  const bool same_when_adopted = StackTree(one_by_one.nodes()).AddAll(all) == expected;
  RC_ASSERT(same_at_once && same_when_adopted);
}

RC_GTEST_PROP(Profile, SumOfTwoEqualsOneOfBoth, ()) {
  Recording first = *Recordings();
  const Recording second = *Recordings();
  const Profile sum = Sum(Build(first), Build(second));
  first.insert(first.end(), second.begin(), second.end());
  Profile whole = Build(first);
  whole.info.inputs = 2;
  RC_ASSERT(sum == whole);
}

TEST(Profile, SumRescalesToTheFinerDecimals) {
  const Costs thousandths = {{"a;b", 2125}};
  EXPECT_EQ(StackCosts(Sum(Read("a;b 2\n"), Read("a;b 0.125\n"))), thousandths);
  EXPECT_EQ(StackCosts(Sum(Read("a;b 0.125\n"), Read("a;b 2\n"))), thousandths);
}

TEST(Profile, SameNameInTwoModulesIsTwoFunctions) {
  ProfileBuilder builder;
  const FunctionId first = builder.AddFunction("init", builder.AddModule("/a.so"));
  EXPECT_NE(builder.AddFunction("init", builder.AddModule("/b.so")), first);
  EXPECT_EQ(builder.AddFunction("init", builder.AddModule("/a.so")), first);
}

TEST(FindMetric, IgnoresModifiersOnlyWhereThatIsUnambiguous) {
  Profile profile;
  for (const char* event :
       {"cycles:u", "cycles:k", "faults:ppp", "sched:sched_switch", "cpu-clock/freq=9/"}) {
    profile.metrics.Add(PerfEventMetric(event, true));
  }
  EXPECT_EQ(FindMetric(profile, "faults"), MetricId{2});
  EXPECT_EQ(profile.metrics[FindMetric(profile, "cpu-clock")].unit, "nanoseconds");
  EXPECT_THAT([&] { FindMetric(profile, "cycles"); },
              ThrowsMessage<Error>(HasSubstr("more than one")));
  EXPECT_THAT([&] { FindMetric(profile, "sched"); },
              ThrowsMessage<Error>(HasSubstr("cycles:u, cycles:k")));
}

TEST(Advice, NamesCutStacksUnknownSymbolsAndOtherEvents) {
  const Profile profile = Read(
      "a 1 1.000000: 1 cycles:\n\t1 [unknown] (/lib/z.so)\n\tffffffffffffffff [unknown] "
      "([unknown])\n\n"
      "a 1 2.000000: 3 cycles:\n\t1 main (/a)\n\na 1 3.000000: 3 faults:\n\t1 main (/a)\n",
      "perf");
  EXPECT_THAT(
      Advice(profile, ""),
      ElementsAre(HasSubstr("faults"), HasSubstr("25.0% of the cost is in stacks that were cut"),
                  HasSubstr("Most is in /lib/z.so")));
  EXPECT_THAT(Advice(profile, "faults"), ElementsAre());
}

TEST(Advice, NamesStacksThatLackFramePointers) {
  const std::string root = "\t7 [unknown] ([unknown])\n\n";
  const std::string sound = "a 1 1.000000: 3 cycles:\n\t1 work (/a)\n\t2 main (/a)\n" + root;
  const std::string astray = "a 1 2.000000: 1 cycles:\n\t1 work (/a)\n" + root;
  EXPECT_THAT(Advice(Read(sound, "perf"), ""), ElementsAre());
  EXPECT_THAT(Advice(Read(sound + astray, "perf"), ""),
              ElementsAre(HasSubstr("25.0% of the cost is in stacks that lose their callers")));
}

TEST(Units, ValuesReadInHumanUnits) {
  EXPECT_EQ(FormatValueWithUnit(1'100'100'099, {.unit = "nanoseconds"}), "1.10 s");
  EXPECT_EQ(FormatValueWithUnit(999'600, {.unit = "nanoseconds"}), "1.00 ms");
  EXPECT_EQ(FormatValueWithUnit(3 << 20, {.unit = "bytes"}), "3.00 MiB");
  EXPECT_EQ(FormatValueWithUnit(1099, {.unit = "samples"}), "1,099 samples");
  EXPECT_EQ(FormatValueWithUnit(1, {.unit = "samples"}), "1 sample");
  EXPECT_EQ(FormatExact(-250, {.decimals = 4}), "-0.025");
  EXPECT_EQ(FormatExact(1000, {.decimals = 2}), "10");
  EXPECT_EQ(FormatPercent(1, 10'000), "<0.1%");
}

}  // namespace fg::profile_test
