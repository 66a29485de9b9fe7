#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <pugixml.hpp>

#include "tests/support.h"

namespace fg::diff_test {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// `work` is called `calls` times, at a hundred instructions each.
std::string Callgrind(int calls) {
  return fmt::format(
      "# callgrind format\nevents: Ir\n\nfn=main\n1 1000\ncfn=work\ncalls={0} 2\n1 {1}\n\n"
      "fn=work\n2 {1}\n",
      calls, calls * 100);
}

class Diff : public testing::Test {
 protected:
  Diff() {
    dir_.Write("old", "main;parse 4000\nmain;check;hash 1000\nmain;draw 5000\n");
    dir_.Write("new", "main;parse 6000\nmain;cache 500\nmain;draw 5050\n");
  }

  ProcessResult Run(const std::string& arguments) { return dir_.Shell("fg-diff " + arguments); }

  std::string Output(const std::string& arguments) {
    const ProcessResult result = Run(arguments);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }

  TempDir dir_;
};

/// Matches JSON that gives the function this verdict.
auto Says(std::string_view name, std::string_view verdict) {
  return ContainsRegex(fmt::format(R"("name":"{}",[^{{]*"verdict":"{}")", name, verdict));
}

TEST_F(Diff, JsonGivesMeansPerRunAndVerdicts) {
  const std::string json = Output("old new -t json");
  EXPECT_THAT(json,
              HasSubstr(R"("before":{"runs":1,"total":10000},"after":{"runs":1,"total":11550})"));
  EXPECT_THAT(json, HasSubstr(R"("before":{"self":0,"inclusive":1000},)"
                              R"("after":{"self":0,"inclusive":0})"));
  EXPECT_THAT(json, AllOf(Says("parse", "slower"), Says("draw", "same"), Says("cache", "new"),
                          Says("check", "gone")));
  EXPECT_THAT(json, HasSubstr("run-to-run noise is unknown"));
  EXPECT_THAT(Output("--before old new --after new -t json"),
              HasSubstr(R"({"runs":2,"total":10775})"));
}

TEST_F(Diff, TheSpreadBetweenRunsOutweighsSamplingError) {
  for (int i = 0; i < 4; ++i) {
    dir_.Write(fmt::format("a{}", i),
               fmt::format("m;wild {}\nm;calm {}\n", 9000 + 3000 * i, 9000 + i));
    dir_.Write(fmt::format("b{}", i),
               fmt::format("m;wild {}\nm;calm {}\n", 12000 + 3000 * i, 9900 + i));
  }
  EXPECT_THAT(Output("--before a? --after b? -t json"),
              AllOf(Says("wild", "same"), Says("calm", "slower")));
}

TEST_F(Diff, PeriodsInFoldedStacksAreNotTakenForSamples) {
  for (const int extra : {0, 1}) {
    std::string folded;
    for (int i = 0; i < 40; ++i)
      folded += fmt::format("m;f{} {}\n", i, (1 + (i + extra) % 3) * 250250);
    dir_.Write(fmt::format("p{}", extra), folded);
  }
  EXPECT_THAT(Output("p0 p1 -t top"), HasSubstr("No change"));
  EXPECT_THAT(Output("p0 p1 -t top --exact"), HasSubstr("slower"));
}

TEST_F(Diff, NormalizeComparesSharesAndSaysSo) {
  dir_.Write("twice", "main;parse 8000\nmain;check;hash 2000\nmain;draw 10000\n");
  EXPECT_THAT(Output("old twice -t top"), AllOf(HasSubstr("absolute"), HasSubstr("slower")));
  EXPECT_THAT(Output("old twice -t top --normalize"),
              AllOf(HasSubstr("shares"), HasSubstr("No change")));
  EXPECT_THAT(Output("old twice -t folded --normalize"), HasSubstr("main;draw 10000 10000\n"));
}

TEST_F(Diff, CallgrindHasNoNoiseAndKeepsCallCounts) {
  dir_.Write("a.out", Callgrind(50));
  dir_.Write("b.out", Callgrind(51));
  EXPECT_THAT(Output("a.out b.out -t json"),
              AllOf(Says("work", "slower"),
                    HasSubstr(R"("after":{"self":5100,"inclusive":5100,"calls":51})")));
  EXPECT_THAT(Output("a.out b.out -t dot"), HasSubstr("50 → 51×"));
  EXPECT_THAT(Output("a.out b.out -t top --min-change 5"), HasSubstr("No change"));
  EXPECT_THAT(Output("a.out b.out -o d.svg && cat d.svg"), HasSubstr("estimated"));
}

TEST_F(Diff, CallsThatOneSideDidNotCountAreNotZero) {
  dir_.Write("stacks", "main;work 5000\nmain 1000\n");
  dir_.Write("a.out", Callgrind(50));
  EXPECT_THAT(Output("stacks a.out --normalize -t dot"),
              AllOf(HasSubstr("? → 50×"), Not(HasSubstr("0 → 50×"))));
}

TEST_F(Diff, EachSideCanHaveItsOwnBinary) {
  // Neither gmon.out fits the other's program.
  const ProcessResult recorded = dir_.Shell(fmt::format(
      "sed 's/i < 30/i < 45/' '{0}' >more.c && gcc -pg -O0 '{0}' -o v1 && gcc -pg -O1 more.c -o v2 "
      "&& for v in v1 v2; do ./$v 0 && mv gmon.out $v.gmon; done",
      SourcePath("samples/programs/calls.c")));
  ASSERT_EQ(recorded.status, 0) << recorded.err;
  for (const std::string flags :
       {"--before-binary v1 --after-binary v2", "--binary v1 --after-binary v2",
        "--before-binary v1 --binary v2"}) {
    EXPECT_THAT(Output("v1.gmon v2.gmon -t top --rows 0 " + flags), ContainsRegex("40 → 55 +Scan"))
        << flags;
  }
  const ProcessResult swapped = Run("v1.gmon v2.gmon --before-binary v2 --after-binary v1");
  EXPECT_EQ(swapped.status, 1);
  EXPECT_THAT(swapped.err, HasSubstr("v1.gmon"));
}

TEST_F(Diff, RefusesUnitsThatCannotBeCompared) {
  dir_.Write("a.out", Callgrind(50));
  dir_.Write("perf", "app 7 1.0: 1000 cpu-clock:\n\t1 main (/app)\n\n");
  const ProcessResult result = Run("a.out perf -o d.svg");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("Ir"), HasSubstr("nanoseconds"), HasSubstr("--normalize")));
  EXPECT_NE(dir_.Shell("test -e d.svg").status, 0);
  EXPECT_EQ(Run("a.out perf --normalize").status, 0);
}

TEST_F(Diff, FailsOnlyOnARegressionThatIsRealAndLarge) {
  EXPECT_EQ(Run("old new --fail-over 10 -o table.md").status, 3);
  EXPECT_EQ(dir_.Shell("grep -q '| slower |.*`parse`' table.md").status, 0);
  EXPECT_EQ(Run("old new --fail-over 25").status, 0);

  dir_.Write("few", "main 10\n");
  dir_.Write("more", "main 15\n");
  EXPECT_EQ(Run("few more --fail-over 1").status, 0);
  EXPECT_EQ(Run("few more --fail-over 1 --exact").status, 3);
  EXPECT_EQ(Run("more few --fail-over 1 --exact").status, 0);
}

TEST_F(Diff, ARegressionOfACallerNamesWhereItArose) {
  dir_.Write("a", "main;parse 4000\nmain;draw 4000\n");
  dir_.Write("b", "main;parse 7000\nmain;draw 5000\n");
  EXPECT_THAT(Run("a b --fail-over 5").err, HasSubstr("self cost rose most in parse"));
}

TEST_F(Diff, CostThatMovesIntoACallerIsNoRegression) {
  dir_.Write("apart", Callgrind(50));
  dir_.Write("inlined", "# callgrind format\nevents: Ir\n\nfn=main\n1 6000\n");
  EXPECT_EQ(Run("apart inlined --fail-over 1").status, 0);
}

TEST_F(Diff, ARenamedFunctionIsNoRegression) {
  dir_.Write("named", "main;run;work 5000\n");
  dir_.Write("caller", "main;go;work 5000\n");
  dir_.Write("leaf", "main;run;toil 4000\n");
  dir_.Write("costlier", "main;run;toil 8000\n");
  EXPECT_EQ(Run("named caller --fail-over 5").status, 0);
  EXPECT_EQ(Run("named leaf --fail-over 5").status, 0);
  dir_.Write("extracted", "main;run;work 1000\nmain;run;work;step 4000\n");
  EXPECT_EQ(Run("named extracted --fail-over 5").status, 0);
  EXPECT_EQ(Run("named costlier --fail-over 5").status, 3);
}

TEST_F(Diff, ANewFunctionIsARegressionOfSharesUnlessAnotherWent) {
  dir_.Write("two", "main;a 1000\nmain;b 1000\n");
  dir_.Write("three", "main;a 1000\nmain;b 1000\nmain;c 900\n");
  dir_.Write("renamed", "main;a 3000\nmain;c 3000\n");
  const ProcessResult added = Run("two three --normalize --fail-over 5");
  EXPECT_EQ(added.status, 3);
  EXPECT_THAT(added.err, HasSubstr("c rose by 31% of the total,"));
  EXPECT_EQ(Run("two three --normalize --fail-over 35").status, 0);
  EXPECT_EQ(Run("two renamed --normalize --fail-over 5").status, 0);
}

TEST_F(Diff, ARiseFromNothingHasNoPercentage) {
  const ProcessResult result = Run("old new --focus cache --relative --fail-over 5");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("the total rose from zero"));
}

TEST_F(Diff, ANamesakeThatOneRunMissedMovesNoCost) {
  constexpr std::string_view kHot =
      R"({"nodes":[{"id":1,"hitCount":900,"callFrame":{"functionName":"run","lineNumber":4}})";
  dir_.Write("one", fmt::format("{}]}}", kHot));
  dir_.Write(
      "both",
      fmt::format("{},{}]}}", kHot,
                  R"({"id":2,"hitCount":2,"callFrame":{"functionName":"run","lineNumber":8}})"));
  EXPECT_EQ(Output("--before one both --after both one -t folded"), "run:5 900 900\nrun:9 1 1\n");
  EXPECT_EQ(Output("one both -t folded"), "run:5 900 900\nrun:9 0 2\n");
}

TEST_F(Diff, FoldedHasTwoColumnsAndReadsBack) {
  constexpr std::string_view kColumns =
      "main;cache 0 500\nmain;check;hash 1000 0\nmain;draw 5000 5050\nmain;parse 4000 6000\n";
  EXPECT_EQ(Output("old new -t folded"), kColumns);
  EXPECT_EQ(Output("old new -t folded | fg-diff - -t folded"), kColumns);
  EXPECT_EQ(Run("old new -t folded | fg-diff - -t folded").err, "");
}

TEST_F(Diff, FiltersAndPruningApplyToBothSides) {
  EXPECT_EQ(Output("old new -t folded --focus cache"), "main;cache 0 500\n");
  EXPECT_EQ(Output("old new -t folded -n 20"),
            "main 1000 500\nmain;draw 5000 5050\nmain;parse 4000 6000\n");
  EXPECT_EQ(Run("old new --focus absent").status, 1);
}

TEST_F(Diff, PicturesShowWhatCameAndWent) {
  for (const std::string flags : {"-t flame", "-t flame --embed", "-t graph", "-t graph --embed"}) {
    const std::string svg = Output("old new --title 'A & <b>' " + flags);
    EXPECT_TRUE(pugi::xml_document().load_string(svg.c_str())) << flags;
    EXPECT_THAT(svg, AllOf(HasSubstr(">check"), HasSubstr(">cache"), HasSubstr(">gone<"))) << flags;
    EXPECT_EQ(svg, Output("old new -j1 --title 'A & <b>' " + flags));
  }
  EXPECT_THAT(Output("old new -t dot | dot -Tplain"), HasSubstr("gone: -1,000"));
  EXPECT_THAT(Output("old new -t html"), HasSubstr("Self change"));
}

TEST_F(Diff, WrongUsageIsStatusTwo) {
  for (const char* arguments :
       {"", "old", "old new new", "--before old", "old new -t chrome", "old new -o x.pprof",
        "old new -o new", "- -", "old new --per 5", "old new --per 1,0", "old new --per 1,x",
        "old new --per 1,2,3", "--run true", "--run true ''"}) {
    EXPECT_EQ(Run(arguments).status, 2) << arguments;
  }
}

TEST_F(Diff, ATablesFlagImpliesATable) {
  EXPECT_THAT(Output("old new"), HasSubstr("digraph"));
  EXPECT_THAT(Output("old new --rows 1"), HasSubstr("Self change"));
  EXPECT_THAT(Output("old new --sort inclusive"), HasSubstr("Self change"));
}

TEST_F(Diff, AFlagThatHasNoEffectSaysSo) {
  for (const std::string flags :
       {"--rows 3 -o d.svg", "--width 300 -t top", "--colors hot -t flame", "--embed -t json",
        "--budget 5 -t top", "--per 1,2 --normalize -t top", "--edge-thres 1 -t folded"}) {
    EXPECT_THAT(Run("old new " + flags).err,
                HasSubstr(flags.substr(0, flags.find(' ')) + " has no effect"));
  }
  EXPECT_EQ(Run("old new --rows 3 --width 300 --title T -o d.svg -o d.txt").err, "");
}

/// Spins for some milliseconds, after it has logged its name and written to standard output.
std::string Spinning(std::string_view name, int thousands) {
  return fmt::format(R"('echo {} | tee -a log; awk "BEGIN {{ while (i++ < {}000) s += i }}"')",
                     name, thousands);
}

TEST_F(Diff, RunRecordsBothCommandsInTurn) {
  const std::string json = Output(fmt::format("--run {} {} --max-runs 2 --record='-F 2000' -t json",
                                              Spinning("a", 1000), Spinning("b", 2000)));
  EXPECT_THAT(json, AllOf(testing::StartsWith("{"), HasSubstr(R"("after":{"runs":2,)")));
  EXPECT_EQ(dir_.Shell("cat log").out, "a\nb\na\nb\n");
}

TEST_F(Diff, RunTellsItsVerdictWhenAllOutputsAreFiles) {
  const ProcessResult result = Run(
      fmt::format("--run {} {} --max-runs 2 -o d.svg", Spinning("a", 1000), Spinning("b", 2000)));
  EXPECT_THAT(result.err, AllOf(HasSubstr(" a run ("), HasSubstr("fg-diff: elapsed: ")));
}

TEST_F(Diff, RunStopsAtACommandThatFails) {
  const ProcessResult result = Run(fmt::format("--run {} {}'; echo oops >&2; exit 7' -o d.txt",
                                               Spinning("a", 2000), Spinning("b", 2000)));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, AllOf(HasSubstr("status 7"), HasSubstr("oops")));
  EXPECT_EQ(dir_.Shell("cat log; test -e d.txt && echo written").out, "a\nb\n");
}

/// Five real runs a side of one threaded C++ program.
class DiffOfCorpus : public Diff {
 protected:
  void SetUp() override {
    if (CorpusPath("diff").empty()) GTEST_SKIP() << "no corpus";
  }

  std::string AgainstGcc(std::string_view other) {
    return Output(fmt::format("--before '{0}'/gcc-?.* --after '{0}'/{1}-?.* -t json",
                              CorpusPath("diff"), other));
  }
};

TEST_F(DiffOfCorpus, OneBinaryIsTheSameAsItself) {
  EXPECT_THAT(AgainstGcc("gcc-again"),
              Not(ContainsRegex(R"("verdict":"(slower|faster|new|gone))")));
}

TEST_F(DiffOfCorpus, NamesTheFunctionThatIsGone) {
  EXPECT_THAT(AgainstGcc("gcc-without-checksum"), Says("legacy_checksum", "gone"));
}

TEST_F(DiffOfCorpus, OneRunIsEnoughForAClearChange) {
  EXPECT_THAT(Output(fmt::format("'{0}'/gcc-1.* '{0}'/gcc-without-checksum-1.* -t json",
                                 CorpusPath("diff"))),
              Says("legacy_checksum", "gone"));
}

TEST_F(DiffOfCorpus, MatchesGccWithClang) {
  EXPECT_THAT(AgainstGcc("clang"),
              AllOf(HasSubstr(R"("matched":0.9)"), Not(ContainsRegex(R"("verdict":"(new|gone))"))));
}

TEST_F(Diff, AStraySampleIsNoSignThatLinesMoved) {
  dir_.Write("a",
             "main;work (app.py:10) 1000\nmain;work (app.py:11) 5000\nmain;work (app.py:14) 1\n");
  dir_.Write("b", "main;work (app.py:10) 5000\nmain;work (app.py:11) 1000\n");
  const ProcessResult run = dir_.Shell("fg-diff a b -t top --fail-over 5");
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, HasSubstr("work (app.py:10) rose"));
}

}  // namespace fg::diff_test
