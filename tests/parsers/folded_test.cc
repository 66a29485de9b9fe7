#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/limits.h"
#include "tests/support.h"

namespace fg::folded_test {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Folded, SumsRepeatedStacks) {
  EXPECT_EQ(StackCosts(Read("top;left 3\ntop;leftover 4\ntop;left;down 1\ntop 2\ntop;left 5")),
            (Costs{{"top", 2}, {"top;left", 8}, {"top;left;down", 1}, {"top;leftover", 4}}));
}

TEST(Folded, ALargeFileGivesItsSumsAndLineNumbersOnAnyThreads) {
  std::mt19937 random(1);
  std::string text;
  Costs expected;
  std::string stack = "main";
  constexpr int kLines = 60'000;
  for (int line = 0; line < kLines; ++line) {
    stack.resize(std::min(stack.size(), stack.find(';', 4 + random() % 60)));
    for (auto frames = random() % 4; frames > 0; --frames) {
      stack.append(";f").append(std::to_string(random() % 12));
    }
    // Until a line has one number alone, these might be two columns.
    const std::string whole = line < kLines / 2 ? stack + " 7" : stack;
    expected[whole] += line + 1;
    text.append(whole).append(" ").append(std::to_string(line + 1)).append("\r\n");
  }
  text += "damaged";
  const Profile serial = Read(text, "folded", {.jobs = 1});
  EXPECT_TRUE(StackCosts(serial) == expected);
  EXPECT_THAT(serial.notes, testing::Contains(HasSubstr(":60001: expected a stack")));
  const Profile shared = Read(text, "folded", {.jobs = 3});
  EXPECT_TRUE(shared.stacks() == serial.stacks());
  EXPECT_TRUE(shared.functions == serial.functions);
  EXPECT_EQ(shared.notes, serial.notes);
}

TEST(Folded, FractionalWeightsAreExact) {
  const Profile profile = Read("a;b 2\na;c 0.1\na;c 0.2\na 1.5e-2\n");
  EXPECT_EQ(profile.metrics[MetricId{0}].decimals, 3);
  EXPECT_EQ(StackCosts(profile), (Costs{{"a", 15}, {"a;b", 2000}, {"a;c", 300}}));
}

TEST(Folded, DecimalsGiveWayToALargeSum) {
  const Profile profile = Read("a 1\na;c 0.666666666666\na;b 90000000000000\n");
  EXPECT_EQ(profile.metrics[MetricId{0}].decimals, 4);
  EXPECT_EQ(StackCosts(profile),
            (Costs{{"a", 10'000}, {"a;b", 900'000'000'000'000'000}, {"a;c", 6667}}));
  EXPECT_THAT(profile.notes, ElementsAre(HasSubstr("rounded to 4 decimals")));
}

TEST(Folded, TwoColumnsOnEveryLineGiveTheSecond) {
  const Profile profile = Read("a;b 1 7\na;c 4 2\n");
  EXPECT_EQ(StackCosts(profile), (Costs{{"a;b", 7}, {"a;c", 2}}));
  EXPECT_EQ(StackCosts(profile, "before"), (Costs{{"a;b", 1}, {"a;c", 4}}));
  EXPECT_THAT(Advice(profile, ""), testing::Contains(HasSubstr("two weights")));
}

TEST(Folded, NumberInANameIsNoColumn) {
  EXPECT_EQ(StackCosts(Read("a;shard 1 7\na;shard 2 3\na;b 2\n")),
            (Costs{{"a;shard 1", 7}, {"a;shard 2", 3}, {"a;b", 2}}));
}

TEST(Folded, WeightWithNoStackIsUnknown) {
  EXPECT_EQ(StackCosts(Read("a;b 1\n 5\n")), (Costs{{"a;b", 1}, {"[unknown]", 5}}));
}

TEST(Folded, DamagedLineIsReportedWithItsNumber) {
  const std::string text = "a;b 1\na;c four\na;d 2\n";
  EXPECT_THAT(Read(text).notes, ElementsAre(HasSubstr("input:2: expected a stack and a weight")));
  EXPECT_THAT(ReadError(text, "folded", {.strict = true}), HasSubstr("input:2:"));
}

TEST(Folded, RefusesSumsPast64Bits) {
  EXPECT_THAT(ReadError("a;b 9000000000000000000\na;c 9000000000000000000\n"),
              HasSubstr("64 bits"));
}

TEST(Folded, RefusesStacksPastTheDepthLimit) {
  std::string stack = "f";
  for (std::size_t depth = 1; depth < kMaxStackDepth; ++depth) stack += ";f";
  EXPECT_EQ(InclusiveCosts(Read(stack + " 3\n")), (Costs{{"f", 3}}));
  EXPECT_THAT(ReadError(stack + ";f 3\n"), HasSubstr("deeper than the limit"));
}

TEST(Folded, IsDetectedWithANulInAName) {
  using namespace std::string_literals;
  EXPECT_EQ(StackCosts(Read("main;wo\0rk 3\nmain;rest 1\n"s)),
            (Costs{{"main;wo\0rk"s, 3}, {"main;rest", 1}}));
  EXPECT_THAT(ReadError("main;wo\0rk 3\n\1\2\3\n"s), testing::HasSubstr("not a profile"));
}

TEST(Folded, ReadsTheNegativeWeightsOfADifference) {
  const std::string text = "a;b -4\na;c 7\n";
  EXPECT_EQ(Emit(ViewOf(Read(text)), "folded"), text);
  EXPECT_EQ(StackCosts(Read("a;b -0.666666666666\na;c -90000000000000\n")),
            (Costs{{"a;b", -6667}, {"a;c", -900'000'000'000'000'000}}));
}

}  // namespace fg::folded_test
