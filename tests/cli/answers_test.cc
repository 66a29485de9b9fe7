// The defaults that a user meets first: do they lead to the right function?
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/filters/owners.h"
#include "base/text.h"
#include "model/names/fit_distinct.h"
#include "tests/support.h"

namespace fg::answers_test {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// One sample of perf script. `frames` run from the leaf to the root, as "name (module)".
std::string PerfSample(std::string_view thread, int milliseconds, std::string_view frames,
                       std::string_view event = "cpu-clock") {
  std::string text = fmt::format("{} 1.5: {}000000 {}:\n", thread, milliseconds, event);
  int address = 0;
  for (const std::string_view frame : Split(frames, ';'))
    text += fmt::format("\t{} {}\n", ++address, frame);
  return text + "\n";
}

class Answers : public testing::Test {
 protected:
  Answers() {
    std::string pool = PerfSample("app 7/7", 20, "load (/app);main (/app)");
    for (int i = 0; i < 4; ++i) {
      const std::string thread = fmt::format("worker-{} 7/{}", i, 8 + i);
      pool += PerfSample(thread, 15, "malloc (/lib/libc.so.6);Handle (/app);Serve (/app)");
      pool += PerfSample(thread, 5, "Serve (/app)");
    }
    dir_.Write("pool", pool);
  }

  ProcessResult Run(const std::string& script) const {
    ProcessResult run = dir_.Shell(script);
    EXPECT_EQ(run.status, 0) << script << "\n" << run.err;
    return run;
  }

  std::string Out(const std::string& script) const { return Run(script).out; }

  TempDir dir_;
};

TEST_F(Answers, APoolHasOneRootInPicturesButNotInFoldedStacks) {
  EXPECT_THAT(Out("fg-convert pool -t flame"),
              AllOf(HasSubstr("worker-*"), Not(HasSubstr("worker-2"))));
  EXPECT_THAT(Out("fg-convert pool -t flame --split name"), HasSubstr("worker-2"));
  EXPECT_THAT(Out("fg-convert pool -t folded"), HasSubstr("worker-2;Serve 5000000\n"));
  dir_.Write("programs", PerfSample("gcc-11 1/1", 1, "f (/a)") +
                             PerfSample("gcc-12 2/2", 1, "f (/a)") +
                             PerfSample("C1 Compiler 3/4", 1, "f (/a)") +
                             PerfSample("C2 Compiler 3/5", 1, "f (/a)"));
  EXPECT_THAT(Out("fg-convert programs -t tree"), Not(HasSubstr("*")));
}

TEST_F(Answers, TreesGoToCalleesOrToCallers) {
  EXPECT_EQ(Out("fg-convert pool -t tree | tail -n +3"),
            "   Cost      %   Self  Function\n"
            "80.0 ms  80.0%         worker-*\n"
            "80.0 ms  80.0%  20.0%    Serve\n"
            "60.0 ms  60.0%             Handle\n"
            "60.0 ms  60.0%  60.0%        malloc\n"
            "20.0 ms  20.0%         app\n"
            "20.0 ms  20.0%           main\n"
            "20.0 ms  20.0%  20.0%      load\n");
  EXPECT_EQ(Out("fg-convert pool -t tree --callers Handle | tail -n +4"),
            "60.0 ms  60.0%  Handle\n"
            "60.0 ms  60.0%    Serve\n"
            "60.0 ms  60.0%      worker-*\n");
  EXPECT_THAT(Out("fg-convert pool -t tree -n 50"),
              AllOf(Not(HasSubstr("load")), HasSubstr("under 50% are left out")));
  EXPECT_EQ(Out("fg-convert pool --callers Handle"), Out("fg-convert pool --peek Handle"));
}

TEST_F(Answers, TheTableLeadsWithOwnFunctions) {
  const std::string table = Out("fg-convert pool --rows 3 | cat");
  EXPECT_THAT(
      table,
      ContainsRegex("Function\n +60.0% [^\n]*Handle\n +20.0% [^\n]*Serve\n\n[^\n]*malloc\n\n"));
  EXPECT_THAT(Out("fg-convert pool --sort self | cat"), ContainsRegex("Function\n[^\n]*malloc\n"));
  EXPECT_THAT(Out("fg-convert pool --table csv"), ContainsRegex("unit\nmalloc,"));
}

TEST(DiffTable, PutsALibrarysWrappersBelowTheFunctionThatCalledThem) {
  const TempDir folder;
  folder.Write("before", "main;load 500\nmain;load;std::wrap;std::copy 4000\n");
  folder.Write("after", "main;load 500\n");
  const std::string table = folder.Shell("fg-diff before after -t top").out;
  ASSERT_NE(table.find("std::wrap"), std::string::npos) << table;
  EXPECT_LT(table.find("std::copy"), table.find("  main"));
  EXPECT_LT(table.find("  main"), table.find("std::wrap"));
}

TEST_F(Answers, TheCLibrarysInlinedFunctionsAreNotMine) {
  dir_.Write("in", PerfSample("app 1", 1,
                              "tcache_fill (inlined);checked_size (inlined);__GI___libc_malloc "
                              "(inlined);work (inlined);main (/app)") +
                       PerfSample("app 1", 2,
                                  "unlink_it (inlined);_int_free (/lib/libc.so.6);main (/app)") +
                       PerfSample("app 1", 4, "worker (inlined);start_thread (/lib/libc.so.6)"));
  EXPECT_EQ(Out("fg-convert in --my-code --split none -t folded"),
            "main 2000000\nmain;work 1000000\nworker 4000000\n");
}

TEST_F(Answers, SamplesGroupByWhoseTheyAre) {
  EXPECT_THAT(Out("fg-convert pool --group-by thread -t folded"),
              HasSubstr("app (7) 20000000\nworker-0 (8) 20000000\n"));
  EXPECT_EQ(Out("fg-convert pool --group-by process -t folded"), "app (7) 100000000\n");
  EXPECT_EQ(Out("fg-convert pool -t pprof | fg-convert --group-by label:absent -t folded"),
            "absent=(none) 100000000\n");
  EXPECT_EQ(dir_.Shell("echo 'a;b 1' | fg-convert --group-by thread").status, 1);

  Profile make = Read(PerfSample("cc1plus 9/9", 1, "f (/cc1plus)"), "perf");
  make.activity.processes = {
      {9, "/usr/lib/gcc/cc1plus -quiet -D_GNU_SOURCE src/parse.cc -dumpbase parse.cc -o /tmp/x.s"}};
  EXPECT_EQ(ProcessNames(make)[ThreadId{1}], "cc1plus src/parse.cc (9)");
}

TEST_F(Answers, InfoAndCaptionsSayWhatATotalIs) {
  EXPECT_THAT(
      Out("fg-convert pool -t info"),
      AllOf(HasSubstr("cpu-clock: 100 ms, on the CPU, 9 samples"), ContainsRegex("threads +5\n"),
            HasSubstr("20.0%  worker-3 (11)"), ContainsRegex("losses +none known")));
  EXPECT_THAT(Out("fg-convert pool pool pool -t top"), HasSubstr("sum of 3 profiles"));
  Profile wall = Read(Out("cat pool"), "perf");
  wall.metrics[MetricId{0}].kind = MetricKind::kWall;
  EXPECT_THAT(Caption(ViewOf(wall)), testing::Contains("summed over 5 threads"));
}

TEST_F(Answers, AFlagWithNoEffectSaysSo) {
  EXPECT_THAT(
      Run("fg-convert pool -o a.fgs && fg-convert a.fgs --kallsyms /nonexistent -o b.fgs").err,
      HasSubstr("--kallsyms has no effect on native input"));
  EXPECT_EQ(Run("fg-convert b.fgs -o b.svg --width 900").err, "");
  EXPECT_THAT(Run("fg-convert pool -t top --width 900").err,
              HasSubstr("--width has no effect on top"));
  EXPECT_THAT(Run("fg-convert pool --rows 3 -o c.svg").err,
              HasSubstr("--rows has no effect on flame"));
}

TEST_F(Answers, AdviceFitsTheRuntimeAndCountsUnnamedCallers) {
  const auto advice = [](const std::string& text) {
    return Join(Advice(Read(text, "perf"), ""), "\n");
  };
  EXPECT_THAT(
      advice(PerfSample(
          "java 1", 1,
          "[unknown] (/tmp/perf-1.map);JavaCalls::call (/jdk/libjvm.so);[unknown] ([unknown])")),
      AllOf(HasSubstr("-XX:+PreserveFramePointer"), Not(HasSubstr("node")),
            Not(HasSubstr("-fno-omit"))));
  EXPECT_THAT(advice(PerfSample("node 1", 1, "[unknown] (/tmp/perf-1.map);main (/usr/bin/node)")),
              HasSubstr("--perf-basic-prof"));
  EXPECT_THAT(advice(PerfSample("app 1", 1, "[unknown] (/opt/app);start (/usr/lib/dyld)")),
              AllOf(HasSubstr("dSYM"), Not(HasSubstr("perf record"))));
  EXPECT_THAT(
      advice(
          PerfSample("app 1", 1, "memcpy (/lib/libc.so.6);[unknown] (/opt/app);_start (/opt/app)")),
      HasSubstr("100.0% of the cost is in or called by code with no symbols. Most is in /opt/app"));
  EXPECT_EQ(advice(PerfSample("app 1", 1, "work (/opt/app);[unknown] (/lib/libc.so.6)")), "");
}

TEST_F(Answers, ManyFoldedFilesSumAsEachAloneWould) {
  Run("mkdir many; for i in 1 2 3; do printf 'main;f%s 1\\nmain;g 2' $i > many/$i; done");
  EXPECT_EQ(Out("fg-convert many -t folded"), "main;f1 1\nmain;f2 1\nmain;f3 1\nmain;g 6\n");
  EXPECT_THAT(Out("fg-convert many -t top"), HasSubstr("sum of 3 profiles"));
  EXPECT_THAT(Run("printf '\\nmain;g 1\\nmain;g 1\\nmain;g 1\\nmain;oops\\n' >> many/2; fg-convert "
                  "many -t top")
                  .err,
              HasSubstr("many/2:6:"));
}

TEST_F(Answers, ASumWithoutTimesFollowsItsDistinctStacks) {
  Run("for i in $(seq 40); do sed \"s,7/,$i/$i,\" pool > run$i; done; fg-convert run? --no-times "
      "-o few.fgs; fg-convert run* --no-times -o many.fgs");
  const auto stacks = [&](const char* file) {
    return Read(Out(fmt::format("cat {}", file)), "native", {.detail = {.timeline = true}})
        .stacks();
  };
  EXPECT_EQ(stacks("many.fgs").samples.size(), stacks("few.fgs").samples.size());
  EXPECT_TRUE(stacks("many.fgs").timeline.empty());
  EXPECT_EQ(Out("fg-convert many.fgs -t folded"), Out("fg-convert run* -t folded"));
}

TEST(ShortNames, StayDistinct) {
  const auto find_if = [](const char* type) {
    return fmt::format(
        "std::__find_if<__gnu_cxx::__normal_iterator<{}*>, Pred>(Iterator, Iterator)", type);
  };
  EXPECT_THAT(FitDistinct({find_if("Order"), find_if("User"), find_if("Order"), "main"}, 30),
              ElementsAre("std::__find_if […Order*…]", "std::__find_if […User*…]",
                          "std::__find_if […Order*…]", "main"));
}

}  // namespace fg::answers_test
