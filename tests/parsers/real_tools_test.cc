// Each tool records a small program afresh, and its output is held against another account of it.
#include <fmt/format.h>

#include <algorithm>

#include "model/metrics.h"
#include "tests/parsers/fixtures.h"

namespace fg::real_tools_test {

using testing::_;
using testing::Contains;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Pair;

/// Writes twice and allocates; with an argument, then waits in two threads until it is killed.
constexpr std::string_view kProgram = R"(
  #include <pthread.h>
  #include <stdlib.h>
  #include <sys/prctl.h>
  #include <unistd.h>
  void rest(void) { pause(); }
  void* worker(void* unused) { rest(); return unused; }
  void say(void) { write(1, "hi\n", 3); }
  void* grow(int size) { return malloc(size); }
  void step(int depth) { if (depth > 0) step(depth - 1); say(); }
  int main(int argc, char** argv) {
    void* block = grow(1000000);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    step(1);
    free(block);
    if (argc == 1) return 0;
    pthread_t thread;
    alarm(120);
    pthread_create(&thread, 0, worker, 0);
    rest();
  })";

class RealTool : public testing::Test {
 protected:
  /// What `script` prints, in a folder with app.c.
  std::string Run(const std::string& script) const {
    dir_.Write("app.c", kProgram);
    const ProcessResult result = dir_.Shell("set -e; unset DEBUGINFOD_URLS; " + script);
    EXPECT_EQ(result.status, 0) << script << "\n" << result.err;
    return result.out;
  }

  /// What `command` prints while both threads of the process $pid wait.
  std::string Inspect(const std::string& command) const {
    return Run(
        R"sh(cc -g -pthread app.c -o app; ./app wait >/dev/null & pid=$!; trap 'kill $pid' EXIT
        until [ "$(cat /proc/$pid/task/*/stat | grep -c '(app) S')" = 2 ]; do sleep 0.02; done; )sh" +
        command);
  }

  static Profile ReadStrictly(const std::string& bytes) {
    return Read(bytes, {}, {.strict = true});
  }

  TempDir dir_;
};

TEST_F(RealTool, Gdb) {
  const Costs costs = InclusiveCosts(
      ReadStrictly(Inspect("gdb -nx -batch -p $pid -ex 'thread apply all bt' -ex 'set width 50' "
                           "-ex 'thread apply all bt full'")));
  EXPECT_THAT(costs, testing::IsSupersetOf({Pair("rest", 4), Pair("worker", 2), Pair("main", 2)}));
}

TEST_F(RealTool, EuStack) {
  const Profile profile = ReadStrictly(Inspect("eu-stack -p $pid; eu-stack -v -b -p $pid"));
  EXPECT_THAT(InclusiveCosts(profile),
              testing::IsSupersetOf({Pair("rest", 4), Pair("worker", 2), Pair("main", 2)}));
}

TEST_F(RealTool, ProcStack) {
  if (dir_.Shell("cat /proc/self/stack").status != 0) GTEST_SKIP() << "kernel stacks need root";
  const Profile profile = ReadStrictly(Inspect("cat /proc/$pid/task/*/stack /proc/$pid/stack"));
  EXPECT_EQ(SampleCountOf(profile, MetricId{0}), 3);
}

TEST_F(RealTool, StraceAgreesWithItsOwnDurations) {
  const Profile profile = ReadStrictly(
      Run("cc -g app.c -o app; strace -f -k -T -tt -y -o log ./app >/dev/null; cat log"));
  const Costs calls = StackCosts(profile, "calls");
  EXPECT_THAT(calls, Contains(Pair(testing::ContainsRegex("main;step;say;_*write;write$"), 1)));
  EXPECT_THAT(calls,
              Contains(Pair(testing::ContainsRegex("main;step;step;say;_*write;write$"), 1)));
  EXPECT_THAT(calls, Contains(Pair(EndsWith(";exit_group"), 1)));
  EXPECT_EQ(
      std::to_string(TotalOf(profile, FindMetric(profile, "time")) / 1000),
      Run(R"(awk -F'[<>]' '/[0-9]>$/ { sum += $(NF-1) } END { printf "%.0f", sum * 1e6 }' log)"));
  EXPECT_EQ(NotesOf(profile), "");
}

TEST_F(RealTool, Massif) {
  const Profile profile =
      ReadStrictly(Run("cc -g app.c -o app; valgrind -q --tool=massif --massif-out-file=out ./app "
                       ">/dev/null; cat out"));
  EXPECT_EQ(StackCosts(profile), (Costs{{"main;grow", 1'000'000}}));
}

TEST_F(RealTool, UftracesTwoExportsAgree) {
  const Profile chrome = ReadStrictly(Run(
      "cc -pg app.c -o app; uftrace record --no-event ./app >/dev/null; uftrace dump --chrome"));
  const Profile replay = ReadStrictly(Run("uftrace replay"));
  EXPECT_EQ(StackCosts(chrome, "calls"), StackCosts(replay, "calls"));
  EXPECT_THAT(StackCosts(chrome, "calls"), Contains(Pair("main;step;step;say;write", 1)));
  const std::int64_t time = InclusiveCosts(chrome).at("main");
  EXPECT_NEAR(InclusiveCosts(replay).at("main"), time, time * 0.002);
}

TEST_F(RealTool, ClangsTotalsAreMatchedAndNotAdded) {
  const std::string trace =
      Run("clang -c -ftime-trace -ftime-trace-granularity=0 app.c; cat app.json");
  const Profile profile = ReadStrictly(trace);
  const auto total = [&](std::string_view name) {
    const std::size_t event = trace.find(fmt::format(R"(,"name":"Total {}")", name));
    return 1000 * std::stoll(trace.substr(trace.rfind(':', event) + 1, 20));
  };
  EXPECT_NEAR(TotalOf(profile, MetricId{0}), total("ExecuteCompiler"), 2000);
  EXPECT_NEAR(InclusiveCosts(profile).at("Frontend"), total("Frontend"), 4000);
  EXPECT_THAT(StackCosts(profile), Contains(Pair(HasSubstr("CodeGen Function;step"), _)));
}

TEST_F(RealTool, Node) {
  const Profile profile = ReadStrictly(
      Run("node --cpu-prof --cpu-prof-name=out -e 'function spin() { const end = Date.now() + 100; "
          "while (Date.now() < end); } spin()'; cat out"));
  EXPECT_GT(InclusiveCosts(profile).at("spin"), 20'000'000);
  EXPECT_EQ(fmt::format("{} {}\n", *SampleCountOf(profile, MetricId{0}),
                        TotalOf(profile, MetricId{0}) / 1000),
            Run("node -p 'p = JSON.parse(fs.readFileSync(\"out\")); t = p.startTime; "
                "ts = p.timeDeltas.map(d => t += d); "
                "`${ts.length} ${Math.max(p.endTime, ...ts) - Math.min(...ts)}`'"));
}

TEST_F(RealTool, PythonsProfilersAgreeWithPstats) {
  dir_.Write("work.py", "def walk(n):\n  return sum(range(999)) + (n and walk(n - 1))\nwalk(5)\n");
  for (const std::string module : {"cProfile", "profile"}) {
    const Profile profile = ReadStrictly(Run(
        fmt::format(R"(python3 -c 'import {0}; {0}.run("import work", "out")'; cat out)", module)));
    EXPECT_NEAR(
        TotalOf(profile, MetricId{0}),
        std::stod(Run("python3 -c 'import pstats; print(pstats.Stats(\"out\").total_tt * 1e9)'")),
        200);
    const Edges& edges = profile.edges();
    EXPECT_TRUE(std::ranges::any_of(edges.calls, [&](const Edges::Call& call) {
      return call.caller == call.callee && call.count == 5 &&
             profile.functions[edges.nodes[call.callee].function].name == "walk";
    })) << module;
  }
}

TEST_F(RealTool, PySpy) {
  if (dir_.Shell("command -v py-spy").status != 0) GTEST_SKIP() << "Debian has no py-spy";
  dir_.Write("work.py", "import time\ndef rest():\n  time.sleep(0.5)\nrest()\n");
  for (const std::string format : {"speedscope", "chrometrace"}) {
    // py-spy can fail to reap its child after it has written the file.
    const Profile profile = ReadStrictly(Run("py-spy record --idle -f " + format +
                                             " -o out -- python3 work.py >&2 || true; cat out"));
    EXPECT_GT(InclusiveCosts(profile).at("rest"), 100'000'000) << format;
  }
}

TEST_F(RealTool, PythonsProfileModuleNamesTheProgramByItsCode) {
  dir_.Write("work.py",
             "def walk(n):\n  return n in {1.5, 2j, ..., None, b'x', 9 ** 30} or sum(i for i in "
             "range(n))\nwalk(5)\n");
  const Profile profile = ReadStrictly(Run("python3 -m profile -o out work.py; cat out"));
  EXPECT_NEAR(
      TotalOf(profile, MetricId{0}),
      std::stod(Run("python3 -c 'import pstats; print(pstats.Stats(\"out\").total_tt * 1e9)'")),
      200);
  EXPECT_EQ(FunctionNamed(profile, "walk").language, Language::kPython);
  EXPECT_THAT(InclusiveCosts(profile), Contains(Pair("<program>", _)));
}

}  // namespace fg::real_tools_test
