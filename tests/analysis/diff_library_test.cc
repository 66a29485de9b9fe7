// The diff as a program sees it, through <fgkit/diff.h>.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "base/errors.h"
#include "base/text.h"
#include "fgkit/diff.h"
#include "tests/support.h"

namespace fg::diff_library_test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::int64_t kSecond = 1'000'000'000;

Profile Measured(std::string_view folded, const Metric& metric) {
  Profile profile = Read(folded, "folded");
  profile.metrics[MetricId{0}] = metric;
  return profile;
}

struct PerfStack {
  std::string_view frames;  ///< From the root, as in "main app;memcpy libc.so.6".
  int samples = 0;          ///< Of a millisecond each.
  std::string_view thread = "app";
};

Profile Sampled(std::initializer_list<PerfStack> stacks) {
  std::string text;
  for (const PerfStack& stack : stacks) {
    std::string frames;
    for (std::string_view frame : Split(stack.frames, ';')) {
      const std::string_view module = TakeLastWord(frame);
      const std::string_view folder = module.starts_with("lib") ? "/usr/lib" : "/tmp";
      frames.insert(0, fmt::format("\t1 {} ({}/{})\n", Trim(frame), folder, module));
    }
    text +=
        fmt::format("{} 7/{} 1.0: 1000000 cpu-clock:\n{}\n", stack.thread, 8 + text.size(), frames);
  }
  Profile profile = Read(text, "perf");
  for (std::size_t i = 0; Sample & sample : profile.stacks().samples) {
    sample.count = stacks.begin()[i++].samples;
    sample.value *= sample.count;
  }
  return profile;
}

Profile Working(int samples) { return Sampled({{"main app;work app", samples}}); }

Profile Ended(std::optional<std::int64_t> code, int signal = 0) {
  Profile profile = Working(1000);
  profile.info.exit_code = code;
  profile.info.exit_signal = signal;
  return profile;
}

std::string Refusal(std::vector<Profile> before, std::vector<Profile> after,
                    const DiffOptions& options = {}) {
  try {
    CompareProfiles(std::move(before), std::move(after), options);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

std::vector<std::string> ChangedNames(const Diff& diff) {
  std::vector<std::string> names;
  for (const FunctionChange& change : diff.Changes()) names.push_back(change.name);
  return names;
}

TEST(DiffLibrary, ListsChangesAndTheWorstRegression) {
  const Diff diff = CompareProfiles({Read("main;parse 4000\nmain;draw 6000\n")},
                                    {Read("main;parse 6000\nmain;draw 6000\n")}, {.fail_over = 5});
  ASSERT_THAT(ChangedNames(diff), ElementsAre("parse", "main"));
  EXPECT_EQ(diff.Changes().front().self.delta(), 2000);
  EXPECT_EQ(diff.WordFor(diff.total().verdict), "slower");
  EXPECT_EQ(diff.WorstRegression().value_or(Regression{}).origin, "parse");
  EXPECT_EQ(diff.WorstRegression().value_or(Regression{}).percent, 20);
  EXPECT_EQ(Render(diff, {.type = "folded"}), "main;draw 6000 6000\nmain;parse 4000 6000\n");
  EXPECT_THROW(Render(diff, {.type = "pprof"}), UsageError);
}

TEST(DiffLibrary, RendersAFileOfTheTypeThatItsNameTells) {
  const TempDir dir;
  RenderFile(CompareProfiles({Working(1000)}, {Working(2000)}), dir.Path("d.json"));
  EXPECT_THAT(dir.Shell("cat d.json").out, HasSubstr(R"("verdict":"slower")"));
}

TEST(DiffLibrary, WordsFitTheMetricButJsonKeepsItsFive) {
  for (const auto& [metric, more, less] :
       {std::tuple(Metric{.name = "heap", .unit = "bytes"}, "larger", "smaller"),
        std::tuple(Metric{.name = "page-faults", .unit = "events"}, "more", "fewer"),
        std::tuple(Metric{.name = "Ir", .unit = "events"}, "slower", "faster")}) {
    const Diff diff = CompareProfiles({Measured("m;up 100\nm;down 900\n", metric)},
                                      {Measured("m;up 900\nm;down 200\n", metric)});
    for (const char* type : {"top", "flame", "dot", "html"}) {
      const std::string text = Render(diff, {.type = type});
      EXPECT_THAT(text, AllOf(HasSubstr(more), HasSubstr(less))) << type;
      EXPECT_EQ(Contains(text, "slower"), metric.name == "Ir") << type;
    }
    EXPECT_THAT(Render(diff, {.type = "json"}), HasSubstr(R"("verdict":"slower")"));
    EXPECT_THAT(Render(diff, {.emit = {.extension = ".csv"}}), HasSubstr("up,,,slower"));
  }
}

TEST(DiffLibrary, WhereMoreIsBetterAFallIsTheRegression) {
  const Metric hits{.name = "hits", .unit = "events", .more_is_worse = false};
  const Profile few = Measured("m;get 500\n", hits);
  const Profile many = Measured("m;get 1000\n", hits);
  EXPECT_FALSE(CompareProfiles({few}, {many}).WorstRegression());
  const Diff fell = CompareProfiles({many}, {few});
  EXPECT_THAT(fell.WorstRegression().value_or(Regression{}).message, HasSubstr("fell by 50%"));
  EXPECT_THAT(Render(fell, {.type = "top"}), HasSubstr("fewer"));
  EXPECT_THAT(Render(fell, {.type = "json"}), AllOf(HasSubstr("slower"), Not(HasSubstr("faster"))));
}

TEST(DiffLibrary, EveryOutputTellsWhichSideLostRecords) {
  Profile lossy = Working(1000);
  lossy.info.lost_samples = 12;
  const Profile damaged = Read("main;work 1000\nmain;torn\nmain;more 5\n", "folded");
  const Diff diff =
      CompareProfiles({damaged, damaged}, {Working(1000), lossy}, {.normalize = true});
  for (const char* type : {"top", "flame", "dot", "html"}) {
    EXPECT_THAT(Render(diff, {.type = type}), AllOf(HasSubstr("before: 2 damaged records skipped"),
                                                    HasSubstr("after: 12 lost samples")))
        << type;
  }
  EXPECT_THAT(Render(diff, {.type = "json"}),
              AllOf(HasSubstr(R"("code":"damaged-record","severity":"data-loss","count":2)"),
                    HasSubstr(R"("code":"lost-samples","severity":"data-loss","count":12)")));
}

TEST(DiffLibrary, ASideGivesAWarningOnce) {
  std::vector<Profile> runs(3, Working(50));
  for (int i = 0; Profile & run : runs) {
    Report(run, {DiagnosticCode::kFewSamples, fmt::format("only {} samples", ++i)});
  }
  EXPECT_EQ(CompareProfiles(runs, {Working(50)}).diagnostics().size(), 1);
}

TEST(DiffLibrary, ManyShortRunsAreNotTooShort) {
  std::vector<Profile> runs(5, Working(50));
  for (Profile& run : runs) Report(run, {DiagnosticCode::kFewSamples, "only 50 samples"});
  EXPECT_THAT(CompareProfiles(runs, runs).diagnostics(), testing::IsEmpty());
}

TEST(DiffGate, RefusesRunsThatEndedUnalike) {
  const Profile fine = Ended(0);
  const Profile crashed = Ended({}, SIGSEGV);
  EXPECT_THAT(Refusal({fine}, {crashed}), HasSubstr("run 1 after: the command crashed"));
  EXPECT_THAT(Refusal({fine, crashed}, {fine, fine}), HasSubstr("run 2 before"));
  EXPECT_THAT(Refusal({Ended({})}, {crashed}), HasSubstr("crashed"));
  EXPECT_THAT(Refusal({fine}, {Ended(128 + SIGABRT)}), HasSubstr("crashed"));
  EXPECT_THAT(Refusal({fine}, {Ended(101)}), HasSubstr("status 101"));
  EXPECT_THAT(Refusal({fine}, {Ended({}, SIGKILL)}), HasSubstr("killed"));
  EXPECT_THAT(Refusal({fine}, {Ended({}, SIGINT)}), HasSubstr("interrupted"));
  EXPECT_THAT(Refusal({Ended({}, SIGTERM)}, {Ended(1)}), HasSubstr("status 1"));
}

TEST(DiffGate, ComparesRunsThatEndedAlikeOrOnRequest) {
  const Profile stopped = Ended({}, SIGTERM);
  const Profile crashed = Ended({}, SIGSEGV);
  EXPECT_THAT(CompareProfiles({stopped}, {stopped}).diagnostics(), IsEmpty());
  EXPECT_EQ(Refusal({Ended({})}, {Ended(0)}), "");
  EXPECT_EQ(CompareProfiles({crashed}, {crashed}).diagnostics().size(), 2);
  EXPECT_THAT(Render(CompareProfiles({Ended(0)}, {crashed}, {.ignore_failure = true}), {"flame"}),
              HasSubstr("after: the command crashed"));
}

TEST(DiffGate, ShowsElapsedTimeBesideCpuTime) {
  Profile before = Working(2000);
  Profile after = Working(1180);
  before.info.elapsed = 4 * kSecond;
  after.info.elapsed = 4 * kSecond + kSecond / 50;
  const Diff diff = CompareProfiles({before}, {after});
  EXPECT_THAT(Render(diff, {.type = "top"}),
              AllOf(HasSubstr("-41.0%: faster in CPU time"), HasSubstr("elapsed: 4.00 s → 4.02 s"),
                    HasSubstr("+0.5%: one run a side gives no verdict")));
  EXPECT_THAT(Render(diff, {.type = "json"}),
              HasSubstr(R"("elapsed":{"before":4000000000,"after":4020000000,)"));
  EXPECT_FALSE(CompareProfiles({before}, {Working(1180)}).elapsed());
}

TEST(DiffGate, RefusesCpuTimeAgainstWallClockTime) {
  const Profile wall = Measured("main;work 9000\n", {.name = "wall-clock", .unit = "milliseconds"});
  EXPECT_THAT(Refusal({Working(1000)}, {wall}),
              AllOf(HasSubstr("CPU time"), HasSubstr("wall-clock")));
  EXPECT_THAT(Refusal({Working(1000), wall}, {wall}), HasSubstr("one side"));
  EXPECT_EQ(Refusal({Working(1000)}, {wall}, {.normalize = true}), "");
  EXPECT_EQ(Refusal({Working(1000)}, {Measured("main 9\n", {.name = "cpu", .unit = "seconds"})}),
            "");
}

TEST(DiffGate, ComparesTheCostOfAUnitOfWork) {
  const Diff diff = CompareProfiles({Working(4000)}, {Working(4000)}, {.per = {1000, 2000}});
  EXPECT_EQ(diff.total().before, 4e6);
  EXPECT_EQ(diff.total().after, 2e6);
  EXPECT_EQ(diff.total().verdict, Verdict::kLess);
  EXPECT_THAT(Render(diff, {.type = "top"}), HasSubstr("4.00 ms → 2.00 ms a unit of work"));
  EXPECT_THAT(ChangedNames(CompareProfiles({Working(2000), Working(4000)}, {Working(8000)},
                                           {.per = {1, 2, 4}})),
              IsEmpty());
  EXPECT_THAT(Refusal({Working(1)}, {Working(1)}, {.per = {1, 2, 3}}), HasSubstr("--per"));
}

TEST(DiffGate, SingleRunsClaimLessButCatchAPlainRegression) {
  const Diff slight = CompareProfiles({Working(100'000)}, {Working(110'000)});
  EXPECT_THAT(ChangedNames(slight), IsEmpty());
  EXPECT_THAT(Render(slight, {.type = "top"}), Not(HasSubstr("confidence")));
  EXPECT_TRUE(
      CompareProfiles({Working(100'000)}, {Working(110'000)}, {.exact = true}).WorstRegression());
  EXPECT_TRUE(
      CompareProfiles({Working(2000)}, {Working(2500)}, {.fail_over = 5}).WorstRegression());

  const auto script = [](int samples) {
    return Sampled({{"main node;JS:*run app.js:1:1 perf-7.map;Stringify node", samples}});
  };
  EXPECT_THAT(ChangedNames(CompareProfiles({script(10'000)}, {script(7260)})), IsEmpty());
  EXPECT_TRUE(CompareProfiles({script(1000)}, {script(2000)}, {.fail_over = 5}).WorstRegression());
}

TEST(DiffTable, LeadsWithTheOwnFunctionThatAskedMoreOfALibrary) {
  const auto run = [](int searching) {
    return Sampled({{"__libc_start_main libc.so.6;main app;Lookup app", 100},
                    {"__libc_start_main libc.so.6;main app;Lookup app;memcmp libc.so.6", searching},
                    {"__libc_start_main libc.so.6;main app;Draw app", 3000}});
  };
  const Diff diff = CompareProfiles({run(1000)}, {run(4000)});
  EXPECT_THAT(ChangedNames(diff), ElementsAre("Lookup", "memcmp", "main", "__libc_start_main"));
  const auto first_row = [&](const TopOptions& top) {
    return Render(diff, {.type = "top", .emit = {.top = top}});
  };
  EXPECT_THAT(first_row({.rows = 1}), HasSubstr("Lookup"));
  EXPECT_THAT(first_row({.rows = 1, .sorted = true}), HasSubstr("memcmp"));
}

TEST(DiffTable, ANewLambdaCountsForTheFunctionThatHoldsIt) {
  const Diff diff = CompareProfiles(
      {Sampled({{"main app;Lookup app;memcmp libc.so.6", 100}})},
      {Sampled({{"main app;Lookup app;bsearch libc.so.6;Lookup::{lambda()#1}::operator() app", 900},
                {"main app;Lookup app;bsearch libc.so.6", 400}})});
  EXPECT_EQ(ChangedNames(diff).front(), "Lookup");
  EXPECT_THAT(diff.WorstRegression().value_or(Regression{}).message, HasSubstr("Lookup"));
}

TEST(DiffPictures, MergeAPoolOfThreadsButFoldedStacksDoNot) {
  const auto run = [](int each) {
    return Sampled({{"work app", each, "worker-0"}, {"work app", each, "worker-1"}});
  };
  const Diff diff = CompareProfiles({run(1000)}, {run(500)});
  EXPECT_THAT(
      Render(diff, {.type = "flame"}),
      AllOf(HasSubstr("worker-* (before 2.00 s, after 1.00 s"), Not(HasSubstr("worker-1"))));
  EXPECT_THAT(Render(diff, {.type = "folded"}), HasSubstr("worker-1;work 1000000000 500000000\n"));
  const DiffOptions apart{.transforms = {.split = ThreadSplit::kName}};
  EXPECT_THAT(Render(CompareProfiles({run(1000)}, {run(500)}, apart), {.type = "flame"}),
              HasSubstr("worker-1"));
}

}  // namespace fg::diff_library_test
