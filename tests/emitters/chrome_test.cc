#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "analysis/timeline.h"
#include "fgkit/filter.h"
#include "tests/support.h"

namespace fg::chrome_test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// One sample of perf script under `main`, at `microseconds` past second 100.
std::string PerfSample(int tid, int microseconds, std::string_view leaf,
                       std::string_view event = "1000000 cpu-clock") {
  return fmt::format("app 7/{} 100.{:06}: {}:\n\t1 {} (/bin/app)\n\t2 main (/bin/app)\n\n", tid,
                     microseconds, event, leaf);
}

Profile ReadTimed(std::string_view text) { return Read(text, {}, {.detail = {.timeline = true}}); }

/// As "name start-end", track after track, with times divided by `unit`.
std::vector<std::string> Slices(const Profile& whole, std::int64_t unit = 1000,
                                const Transforms& transforms = {}) {
  const View view = MakeView(whole, transforms);
  const Profile& profile = *view.profile;
  const Timeline timeline(view);
  std::vector<std::string> slices;
  for (const Track& track : timeline.tracks()) {
    timeline.ForEachSlice(track, [&](const Slice& slice) {
      slices.push_back(fmt::format("{} {}-{}",
                                   profile.functions[profile.frames[slice.frame].function].name,
                                   slice.start / unit, slice.end / unit));
    });
  }
  return slices;
}

TEST(Timeline, MergesNeighboursAndLeavesIdleGapsEmpty) {
  EXPECT_THAT(
      Slices(ReadTimed(PerfSample(7, 0, "a") + PerfSample(7, 1100, "a") + PerfSample(7, 2000, "b") +
                       PerfSample(7, 9000, "b"))),
      ElementsAre("main 0-3000", "a 0-2000", "b 2000-3000", "main 9000-10000", "b 9000-10000"));
}

TEST(Timeline, AFilterDoesNotLengthenSamples) {
  std::string text;
  for (int i = 0; i < 20; ++i)
    text += PerfSample(7, 100 * i, i % 10 == 0 ? "rare" : "a", "9 cycles");
  EXPECT_THAT(Slices(ReadTimed(text), 1000, {.show_from = {"rare"}}),
              ElementsAre("rare 0-100", "rare 1000-1100"));
}

TEST(Timeline, AnEventThatIsNoClockLastsTheUsualGap) {
  std::string text;
  for (const int time : {0, 250, 500, 8000}) text += PerfSample(7, time, "a", "999 cycles");
  EXPECT_THAT(Slices(ReadTimed(text)),
              ElementsAre("main 0-750", "a 0-750", "main 8000-8250", "a 8000-8250"));
}

TEST(Timeline, SortsEachThreadAndSharesOutEqualTimes) {
  EXPECT_THAT(Slices(ReadTimed(PerfSample(8, 500, "d") + PerfSample(7, 1000, "c") +
                               PerfSample(7, 0, "a") + PerfSample(7, 0, "b"))),
              ElementsAre("main 0-2000", "a 0-500", "b 500-1000", "c 1000-2000", "main 500-1500",
                          "d 500-1500"));
}

TEST(Timeline, WithoutTimesFollowsTheInputOrElseTheNames) {
  constexpr std::string_view kFolded = "main;z 2\nmain;a 3\nmain;z 1\n";
  EXPECT_THAT(Slices(ReadTimed(kFolded), 1), ElementsAre("main 0-6", "z 0-2", "a 2-5", "z 5-6"));
  EXPECT_THAT(Slices(Read(kFolded), 1), ElementsAre("main 0-6", "a 0-3", "z 3-6"));
}

TEST(Timeline, SlicesAlwaysNest) {
  std::mt19937 random(1);
  std::string text;
  for (int i = 0; i < 500; ++i) {
    const int tid = 7 + random() % 3;
    const int time = random() % 300 * 700;
    text += PerfSample(tid, time, random() % 2 == 0 ? "a" : "main");
  }
  const Profile profile = ReadTimed(text);
  const View view = ViewOf(profile);
  const Timeline timeline(view);
  ASSERT_EQ(timeline.tracks().size(), 3);
  for (const Track& track : timeline.tracks()) {
    std::vector<Slice> open;
    timeline.ForEachSlice(track, [&](const Slice& slice) {
      for (; open.size() > slice.depth; open.pop_back()) EXPECT_LE(open.back().end, slice.start);
      ASSERT_EQ(open.size(), slice.depth);
      EXPECT_LT(slice.start, slice.end);
      EXPECT_TRUE(open.empty() || slice.end <= open.back().end);
      open.push_back(slice);
    });
  }
}

TEST(Chrome, KeepsRealTimesAndNamesEachThread) {
  const std::string trace =
      Emit(ViewOf(ReadTimed(PerfSample(7, 5, "a", "500250 cpu-clock") + PerfSample(8, 9, "\"b\""))),
           "chrome");
  EXPECT_THAT(trace, HasSubstr(R"({"name":"a","cat":"app","ph":"X","ts":100000005,"dur":500.25,)"
                               R"("pid":7,"tid":7})"));
  EXPECT_THAT(trace, HasSubstr(R"("args":{"name":"app"},"pid":7,"tid":8})"));
  EXPECT_THAT(trace, HasSubstr(R"("name":"\"b\"")"));
  EXPECT_THAT(trace, Not(HasSubstr("synthetic order")));
}

TEST(Chrome, SaysWhenTheOrderIsMadeUp) {
  EXPECT_THAT(Emit(ViewOf(Read("main;a 3\n")), "chrome"),
              HasSubstr("all threads (synthetic order)"));
}

}  // namespace fg::chrome_test
