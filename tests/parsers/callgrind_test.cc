#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "analysis/estimates/unfold.h"
#include "base/text.h"
#include "tests/parsers/known_calls.h"

namespace fg::callgrind_test {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;

TEST(Callgrind, ReadsCompressedNamesPositionsAndJumps) {
  const Profile profile = Read(R"(# callgrind format
cmd: ./demo 3
positions: instr line
events: Ir Dr

ob=(1) /demo
fl=(1) a.c
fn=(below main)
0x10 3 0x10 1
jcnd=2/3 +8 *
* *
jfn=(1) tail
jump=1 0x90 7
+2 -1
cfn=(1)
calls=2 0x90 7
* * 30 4

fn=(1)
0x90 7 30
+1 * . 4
)");
  EXPECT_EQ(SelfCosts(profile), (Costs{{"(below main)", 16}, {"tail", 30}}));
  EXPECT_EQ(InclusiveCosts(profile, "Dr"), (Costs{{"(below main)", 5}, {"tail", 4}}));
  EXPECT_EQ(CallCounts(profile), (Costs{{"(below main)>tail", 2}}));
  EXPECT_EQ(profile.info.command, "./demo 3");
  EXPECT_THAT(profile.notes, IsEmpty());
}

constexpr std::string_view kInlined = R"(positions: instr line
events: Ir
fl=a.c
fn=draw
0x100 10 1
fi=pixel.h
+4 -5 2
cfn=clamp
calls=1 0x200 1
+4 +1 8
fe=a.c
-8 10 4
fl=pixel.h
fn=clamp
0x200 1 8
)";

TEST(Callgrind, InlinedFileStaysInItsFunctionAndNamesTheCallee) {
  const Profile profile = Read(kInlined);
  EXPECT_EQ(profile.functions.size(), 2U);
  EXPECT_EQ(InclusiveCosts(profile), (Costs{{"draw", 15}, {"clamp", 8}}));
  EXPECT_THAT(profile.edges().frame_costs, IsEmpty());
}

TEST(Callgrind, KeepsLinesAndAddressesOnRequest) {
  const Profile profile = Read(kInlined, "", {.detail = {.lines = true, .addresses = true}});
  const auto by_place = [&](const std::vector<Edges::FrameCost>& costs) {
    Costs places;
    for (const Edges::FrameCost& cost : costs) {
      const Frame& frame = profile.frames[cost.frame];
      places[profile.files[frame.file] + ":" + std::to_string(frame.line) + "@" +
             std::to_string(frame.address)] = cost.value;
    }
    return places;
  };
  EXPECT_EQ(by_place(profile.edges().frame_costs),
            (Costs{{"a.c:10@256", 5}, {"pixel.h:5@260", 2}, {"pixel.h:1@512", 8}}));
  EXPECT_EQ(by_place(profile.edges().call_site_costs), (Costs{{"pixel.h:6@264", 8}}));
}

TEST(Callgrind, PartsAreSummedByEventName) {
  const Profile profile = Read(
      "events: A B\nfn=(1) f\n1 1 2\ntotals: 1 2\npart: 2\nevents: B\nfn=(1)\n1 5\ntotals: 5\n");
  EXPECT_EQ(Total(profile, "A"), 1);
  EXPECT_EQ(Total(profile, "B"), 7);
  EXPECT_THAT(profile.notes, IsEmpty());
}

TEST(Callgrind, DerivedEventsAreComputed) {
  const Profile profile =
      Read("event: Cost = Ir + 10 * Miss : Estimate\nevents: Ir Miss\nfn=f\n1 7 2\n");
  EXPECT_EQ(Total(profile, "Cost"), 27);
}

TEST(Callgrind, ApostropheIsALevelOrAContextOnlyWhereValgrindMeansIt) {
  const std::string body = "events: Ir\nfn=f'2'g'main\n1 1\nfn=f'main\n1 2\nfn=T<'a>::go\n1 4\n";
  EXPECT_EQ(SelfCosts(Read("creator: callgrind-3.19.0\n" + body + "totals: 7\n")),
            (Costs{{"f", 3}, {"T<'a>::go", 4}}));
  EXPECT_EQ(SelfCosts(Read("events: t\nfn=<method 'x' of 'y'>\n1 1\nfn=fold'\n1 2\nfn=f'3\n1 4\n")),
            (Costs{{"<method 'x' of 'y'>", 1}, {"fold'", 2}, {"f", 4}}));
}

TEST(Callgrind, ReadsXdebugsRepeatedBlocksAndAppendedRuns) {
  const std::string run = R"(
==== NEW PROFILING FILE ==============================================
creator: xdebug 3.2.0 (PHP 8.2.1)
events: Time_(10ns) Memory_(bytes)
fl=(1) a.php
fn=(1) fib
1 30 -8
fl=(1)
fn=(1)
1 70 0
cfl=(1)
cfn=(1)
calls=1 0 0
1 30 -8
fl=(1)
fn=(2) {main}
1 5 32
cfl=(1)
cfn=(1)
calls=1 0 0
1 100 -8
summary: 105 4000
)";
  const Profile profile = Read(run + run);
  EXPECT_EQ(InclusiveCosts(profile), (Costs{{"{main}", 210}, {"fib", 200}}));
  EXPECT_EQ(Total(profile, "Memory_(bytes)"), 48);
  EXPECT_EQ(profile.metrics[MetricId{1}].unit, "bytes");
  EXPECT_EQ(profile.functions.size(), 2U);
  EXPECT_THAT(profile.notes, IsEmpty());
}

TEST(Callgrind, ReadsThePythonConvertersHabits) {
  // Names defined ahead, a function's file given by fi=, and cfi= after cfn=.
  const Profile profile = Read(R"(event: ns : Nanoseconds
events: ns
fn=(1) unused
fn=(2) run
fi=a.py
fn=(2)
1 5
cfn=len
cfi=~
calls=3 0
1 7
fi=~
fn=len
0 7
)");
  EXPECT_EQ(profile.functions.size(), 2U);
  EXPECT_EQ(InclusiveCosts(profile), (Costs{{"run", 12}, {"len", 7}}));
  EXPECT_EQ(profile.metrics[MetricId{0}].unit, "nanoseconds");
}

TEST(Callgrind, CalleeWithNoFileFindsItsOnlyNamesake) {
  const Profile profile =
      Read("events: t\nfl=a\nfn=main\n1 1\ncfn=work\ncalls=1 0\n1 9\nfl=b\nfn=work\n1 9\n");
  EXPECT_EQ(StackCosts(Unfold(profile, MetricId{0})), (Costs{{"main", 1}, {"main;work", 9}}));
}

TEST(Callgrind, DamageIsReportedWithItsLine) {
  const std::string text = "events: Ir\nfn=f\n1 5\n2 x\n3 1 1\ncfn=g\ncalls=1 0\nfn=g\n1 2\n";
  const Profile profile = Read(text);
  EXPECT_EQ(SelfCosts(profile), (Costs{{"f", 5}, {"g", 2}}));
  EXPECT_THAT(profile.notes, ElementsAre(HasSubstr(":4:"), HasSubstr(":5:"), HasSubstr(":8:")));
  EXPECT_THAT(ReadError(text, "", {.strict = true}), HasSubstr(":4:"));
  EXPECT_THAT(ReadError("fn=f\n1 5\n", "callgrind"), HasSubstr("events:"));
  EXPECT_THAT(ReadError("positions: line\nevents: Ir\ntotals: 0\n"), HasSubstr("empty"));
  EXPECT_THAT(ReadError("events: Ir\nfn=f\n1 9223372036854775807\n1 1\n"), HasSubstr("64 bits"));
}

TEST(Callgrind, WrongOrMissingTotalIsReported) {
  EXPECT_THAT(Read("events: Ir\nfn=f\n1 5\ntotals: 6\n").notes,
              ElementsAre(HasSubstr("add up to 5")));
  EXPECT_THAT(Read("creator: callgrind-3.19.0\nevents: Ir\nfn=f\n1 5\n").notes,
              ElementsAre(HasSubstr("cut short")));
}

TEST(Callgrind, SummingRunsEqualsReadingLineByLine) {
  std::mt19937_64 random(1);
  const auto pick = [&](std::vector<std::string> choices) {
    return choices[random() % choices.size()];
  };
  std::string text = "positions: instr line\nevents: A B\nfn=f\ncfn=g\ncalls=1 0 0\n0 0 1\n";
  while (text.size() < 1'200'000) {
    if (random() % 8 == 0) {
      text += pick({"fn=f\n", "fn=g\n", "calls=2 0 0\n", "calls=3 0 0\n\n", "jump=1 0 0\n", "\n"});
    }
    text += pick({"+3 0 ", "* * ", "0x1f -2 ", "-12 +345 ", "7  8 ", "+1 9 ", "+0x2 * "});
    text += std::to_string(random() % 1'000'000'000'000 >> random() % 40);
    text += random() % 20 != 0 ? "\n" : pick({" 5\n", "\r\n", " \n", "x\n", " 1 2\n", "\t6\n"});
  }
  std::string indented;  // Only lines written in the plainest way are summed.
  for (const std::string_view line : Split(text, '\n')) indented.append(" ").append(line) += '\n';
  for (const Detail detail :
       {Detail{}, Detail{.lines = true}, Detail{.lines = true, .addresses = true}}) {
    const Profile exact = Read(indented, "callgrind", {.detail = detail});
    for (const int jobs : {1, 3}) {
      const Profile summed = Read(text, "callgrind", {.detail = detail, .jobs = jobs});
      EXPECT_TRUE(summed.edges() == exact.edges());
      EXPECT_TRUE(summed.frames == exact.frames);
      EXPECT_EQ(summed.notes, exact.notes);
    }
  }
}

TEST(Callgrind, LinesOfOneCostGiveTheSameWhereverTheyLieAmongOthers) {
  std::mt19937_64 random(2);
  const auto pick = [&](std::vector<std::string> choices) {
    return choices[random() % choices.size()];
  };
  for (const std::string names : {"line", "instr line", "instr bb line"}) {
    std::string text = "positions: " + names + "\nevents: A\n";
    for (int line = 0; line < 30'000; ++line) {
      if (line % 40 == 0) text += "fn=f" + std::to_string(line) + "\n";
      const std::size_t start = text.size();
      for (std::size_t i = SplitWords(names).size(); i > 0; --i) {
        text += pick({"+3 ", "* ", "0 ", "-12 ", "0x7f0123456789 "});
      }
      if (random() % 8 != 0) text += std::to_string(random() % (1ULL << 44) >> random() % 44);
      if (random() % 12 == 0) {
        text.insert(start + random() % (text.size() - start + 1),
                    pick({" ", "x", "\t", "\r", "/", ":", "\xC3", "\n", "j"}));
      }
      text += '\n';
      while (random() % 6 == 0) {
        text += pick({"jump=1 0\n", "jcnd=1/2 +3\n", "jump=\n", "jfi=a.c\n", "junk=1\n", "jump\n"});
      }
    }
    std::string indented;
    for (const std::string_view line : Split(text, '\n')) indented.append(" ").append(line) += '\n';
    const Profile exact = Read(indented, "callgrind");
    const Profile summed = Read(text, "callgrind");
    EXPECT_TRUE(summed.edges() == exact.edges()) << names;
    EXPECT_EQ(summed.notes, exact.notes);
  }
}

std::int64_t StatedTotal(const TempDir& dir, const std::string& key) {
  return std::stoll(Succeed(dir, "awk '/^" + key + "/ { n += $2 } END { print n }' out"));
}

TEST(Valgrind, CallgrindGivesTheKnownCallsWithEveryOption) {
  const TempDir dir;
  BuildCalls(dir, "calls", "-O0");
  std::int64_t even = 0;
  for (const std::string flags :
       {"", "--dump-instr=yes --collect-jumps=yes --cache-sim=yes --separate-callers=2",
        "--compress-strings=no --compress-pos=no --dump-every-bb=20000 --combine-dumps=yes"}) {
    SCOPED_TRACE(flags);
    Succeed(dir, "valgrind --tool=callgrind --callgrind-out-file=out " + flags + " ./calls 300");
    const Profile profile = ReadPath(dir.Path("out"), {.strict = true});
    ExpectKnownCalls(profile);
    EXPECT_THAT(profile.notes, IsEmpty());
    EXPECT_EQ(Total(profile), StatedTotal(dir, "totals:"));
    EXPECT_EQ(SelfCosts(Unfold(profile, MetricId{0})), SelfCosts(profile));
    Costs self = SelfCosts(profile);
    EXPECT_EQ(InclusiveCosts(profile)["Even"], self["Even"] + self["Odd"]);
    EXPECT_EQ(self["Even"], even != 0 ? even : self["Even"]);
    even = self["Even"];
  }
}

TEST(Valgrind, CachegrindGivesItsSummary) {
  const TempDir dir;
  BuildCalls(dir, "calls", "-O0");
  Succeed(dir, "valgrind --tool=cachegrind --cachegrind-out-file=out ./calls 300");
  const Profile profile = ReadPath(dir.Path("out"), {.strict = true});
  EXPECT_EQ(Total(profile), StatedTotal(dir, "summary:"));
  EXPECT_THAT(SelfCosts(profile), Contains(Key("Scan")));
}

TEST(Callgrind, TheCostOfACalleeThatIsNeverDescribedIsNoted) {
  const std::string start = "events: Ir\nfn=main\n1 5\ncfn=absent\ncalls=1 1\n";
  EXPECT_THAT(Read(start + "1 40\n").notes,
              ElementsAre(testing::ContainsRegex("calls to 1 function with no .*absent")));
  EXPECT_THAT(Read(start + "1 0\n").notes, IsEmpty());
}

TEST(Callgrind, SystemTimesHaveTheUnitThatTheFileGives) {
  const Profile profile = Read(
      "event: sysTime : sysTime (elapsed us)\nevent: sysCpuTime : sysCpuTime (system cpu ns)\n"
      "events: Ir sysTime sysCpuTime\nfn=main\n1 2 3 4\n");
  EXPECT_EQ(profile.metrics[MetricId{1}].unit, "microseconds");
  EXPECT_EQ(profile.metrics[MetricId{2}].unit, "nanoseconds");
}

}  // namespace fg::callgrind_test
