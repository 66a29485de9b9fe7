// Records with the real perf, and compares our reading of its file with `perf script`.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "base/text.h"
#include "fgkit/read.h"
#include "model/metrics.h"
#include "model/names/unnamed_code.h"
#include "tests/symbols/stack_dump.h"

namespace fg::perf_data_live_test {

using testing::HasSubstr;

// Forks, execs, starts a thread, and spends time in the program, libc, the vDSO and the kernel.
constexpr std::string_view kProgram = R"(
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
static volatile long sink;
static inline void Step(long i) { sink += i * i; }
__attribute__((noinline)) int Order(const void* a, const void* b) {
  for (int i = 0; i < 20; ++i) Step(i);
  return *(const int*)a - *(const int*)b;
}
__attribute__((noinline)) void* Work(void* unused) {
  for (struct timespec used = {0}; used.tv_nsec < 60000000;) {
    int values[500];
    for (int i = 0; i < 500; ++i) values[i] = i * 7919 % 501;
    qsort(values, 500, sizeof(int), Order);
    for (int i = 0; i < 100; ++i) clock_gettime(CLOCK_MONOTONIC, &used);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  }
  return unused;
}
int main(int argc, char** argv) {
  if (argc == 1 && fork() == 0) execl(argv[0], argv[0], "again", NULL);
  pthread_t thread;
  pthread_create(&thread, NULL, Work, NULL);
  Work(NULL);
  pthread_join(thread, NULL);
  wait(NULL);
}
)";

bool UnwoundFully(std::string_view stack) {
  // perf sometimes loses the mapping of a thread's outermost frame.
  if (TakeUntil(stack, ';') == "[unknown]") return false;
  return stack.starts_with("__libc_start_main") || stack.starts_with("start_thread");
}

class RealPerf : public testing::Test {
 protected:
  void SetUp() override {
    static const bool kWorks = dir_.Shell(record_ + "-e cpu-clock -o probe.data true").status == 0;
    if (!kWorks) GTEST_SKIP() << "perf cannot record here";
    dir_.Write("app.c", kProgram);
    Build("-O2");
  }

  void Build(const std::string& flags) const {
    MustRun(dir_, "gcc -g -Wl,--build-id -fno-omit-frame-pointer -pthread app.c -o app " + flags);
  }

  void Record(const std::string& flags) const {
    MustRun(dir_, fmt::format("{} -o perf.data {} ./app", record_, flags));
  }

  Profile Ours(const ParseOptions& options = {.inlines = false}) const {
    return ReadProfiles(std::vector{dir_.Path("perf.data")}, {.parse = options});
  }

  // The same metrics and totals, and the same stacks for 99% of the cost that perf unwinds fully.
  void ExpectAgreement(bool dwarf) const {
    const Profile ours = Ours();
    const Profile perfs =
        Read(MustRun(dir_, perf_ + "script --no-inline --no-demangle -i perf.data"));
    ASSERT_EQ(ours.metrics.size(), perfs.metrics.size());
    for (const MetricId id : perfs.metrics.ids()) {
      const std::string& event = perfs.metrics[id].name;
      const MetricId our_id = FindMetric(ours, event);
      Metric metric = ours.metrics[our_id];
      metric.period = perfs.metrics[id].period;  // The text does not tell.
      EXPECT_EQ(metric, perfs.metrics[id]);
      EXPECT_EQ(TotalOf(ours, our_id), TotalOf(perfs, id)) << event;
      EXPECT_EQ(SampleCountOf(ours, our_id), SampleCountOf(perfs, id)) << event;
      if (event.starts_with("cpu-clock")) {
        ExpectSameStacks(StackCosts(ours, event), StackCosts(perfs, event), dwarf);
      }
    }
  }

  static void ExpectSameStacks(const Costs& with_starts, const Costs& perfs, bool dwarf) {
    Costs ours;  // perf does not tell unnamed functions apart.
    for (const auto& [stack, cost] : with_starts) {
      std::vector<std::string> names;
      for (const std::string_view name : Split(stack, ';'))
        names.push_back(WithoutFunctionStart(name));
      ours[Join(names, ";")] += cost;
    }
    std::int64_t compared = 0;
    std::int64_t same = 0;
    std::string differences;
    for (const auto& [stack, cost] : perfs) {
      if (dwarf && !UnwoundFully(stack)) continue;
      // perf 6.1 takes PLT stubs to be in the order of their relocations, which libc's are not.
      // A stub is not always the leaf: the kernel's frames follow one that faults.
      if (Contains(stack, "@plt")) continue;
      compared += cost;
      same += std::min(cost, ours[stack]);
      if (ours[stack] < cost) differences += stack + "\n";
    }
    EXPECT_GT(compared, 0);
    EXPECT_GE(same * 100, compared * 99) << differences;
  }

  TempDir dir_;
  std::string perf_ = "perf --buildid-dir " + dir_.Path("cache") + " ";
  // Watching for BPF programs makes perf linger for a second.
  std::string record_ = perf_ + "record -q --no-bpf-event ";
};

TEST_F(RealPerf, FramePointerStacksOfTwoEvents) {
  Record("-g -e cpu-clock,page-faults");
  ExpectAgreement(false);
}

TEST_F(RealPerf, ManyShortProcesses) {
  MustRun(dir_,
          record_ + "-g -e cpu-clock -o perf.data sh -c 'for i in $(seq 100); do env true; done'");
  ExpectAgreement(false);
}

TEST_F(RealPerf, ACoroutineReturnsToAFunctionThatNeverCalledIt) {
  if (kHostArch != Arch::kX86_64) GTEST_SKIP() << "elsewhere the chain ends before that function";
  dir_.Write("app.c", R"(
    #include <ucontext.h>
    volatile long sink;
    void Spin(void) { while (++sink < 50000000) {} }
    int main(void) {
      static char stack[65536];
      static ucontext_t own, spin;
      getcontext(&spin);
      spin.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
      spin.uc_link = &own;
      makecontext(&spin, Spin, 0);
      swapcontext(&own, &spin);
    })");
  Build("-O0");
  Record("-g -e cpu-clock:u");
  const Costs perfs = InclusiveCosts(Read(MustRun(dir_, perf_ + "script -i perf.data")));
  if (!perfs.contains("__start_context")) GTEST_SKIP() << "needs libc's symbols";
  EXPECT_EQ(InclusiveCosts(Ours())["__start_context"], perfs.at("__start_context"));
}

TEST_F(RealPerf, DwarfStacks) {
  Build("-O2 -fomit-frame-pointer");
  Record("--call-graph dwarf -e cpu-clock");
  ExpectAgreement(true);
  const Profile profile = Ours({.jobs = 1});
  EXPECT_EQ(profile, Ours({.jobs = 5}));
  EXPECT_THAT(StackCosts(profile),
              testing::Contains(testing::Key(testing::EndsWith("Order;Step"))));
  EXPECT_LT(CutCostOf(profile, MetricId{0}), TotalOf(profile, MetricId{0}) / 20);
}

TEST_F(RealPerf, KnowsWhatRanWhereAndForHowLong) {
  Record("-e cpu-clock -F 1000 -k mono --switch-events");
  const Profile profile = Ours({.detail = {.timeline = true}});
  EXPECT_EQ(profile.info.command, "./app");
  EXPECT_EQ(profile.info.host + "\n", MustRun(dir_, "uname -n"));
  EXPECT_GT(profile.info.start_time, 1'700'000'000'000'000'000);
  EXPECT_GE(profile.info.elapsed, 60'000'000);
  EXPECT_EQ(profile.metrics[MetricId{0}].period, 1'000'000);
  EXPECT_EQ(profile.activity.processes.size(), 1U);
  EXPECT_EQ(profile.activity.lives.size(), 4U);
  std::int64_t running = 0;
  for (const StateSpan& span : profile.activity.states) {
    if (span.state == ThreadState::kRunning) running += span.duration;
  }
  EXPECT_GE(running, 200'000'000);  // Each of four threads works for 60 ms.
}

TEST_F(RealPerf, ATailCallKeepsItsCaller) {
  dir_.Write("app.c", R"(
    volatile long sink;
    __attribute__((noinline)) void Count(void) { ++sink; }
    __attribute__((noinline)) void Spin(void) { while (sink < 30000000) Count(); sink = 0; }
    __attribute__((noinline)) void Audit(void) { sink = 1; Spin(); }
    int main(void) { Audit(); return sink; })");
  Build("-O2 -fno-shrink-wrap");
  for (const std::string stacks : {"fp", "dwarf"}) {
    Record("-e cpu-clock:u --call-graph " + stacks);
    EXPECT_THAT(StackCosts(Ours({})), testing::Contains(testing::Key(HasSubstr("main;Audit;"))));
    EXPECT_FALSE(InclusiveCosts(Ours({.inlines = false})).contains("Audit"));
  }
}

TEST_F(RealPerf, UnnamedFunctionsAreApartExceptInFoldedStacksAndDiffs) {
  Build("-O2 -s");
  Record("--call-graph dwarf -e cpu-clock:u");
  const Profile profile = Ours();
  EXPECT_THAT(SelfCosts(profile), testing::Contains(testing::Key(testing::StartsWith("[app+0x"))));
  EXPECT_THAT(Advice(profile, ""), testing::Contains(HasSubstr("no symbols")));
  EXPECT_THAT(Emit(ViewOf(profile), "folded"),
              testing::AllOf(HasSubstr("[app]"), testing::Not(HasSubstr("+0x"))));
  MustRun(dir_, "fg-convert perf.data -o before.fgs");
  Build("-O1 -s");
  Record("--call-graph dwarf -e cpu-clock:u");
  EXPECT_THAT(MustRun(dir_, "fg-diff before.fgs perf.data -t json"),
              testing::AllOf(HasSubstr("[app]"), testing::Not(HasSubstr("+0x"))));
}

TEST_F(RealPerf, ARecordingDoesNotDifferFromItsOwnText) {
  dir_.Write("app.cc", R"(
    volatile long sink;
    #define SPIN for (long i = 0; i < n; ++i) sink = sink + i
    __attribute__((noinline)) void Store(int n) { SPIN; }
    __attribute__((noinline)) void Store(long n) { SPIN * 3; }
    __attribute__((noinline)) void Audit(long n) { SPIN * 5; Store(2 * n); }
    int main(int argc, char**) { Store(argc * 40000000); Audit(argc * 20000000L); return sink < 0; })");
  MustRun(dir_, "g++ -O2 -g app.cc -o app");
  Record("--call-graph dwarf -F 999 -e cpu-clock:u");
  const std::string json =
      MustRun(dir_, perf_ + "script -i perf.data > text; fg-diff perf.data text -t json");
  EXPECT_THAT(json, HasSubstr("Store"));
  EXPECT_THAT(json, testing::Not(testing::ContainsRegex("verdict.: ?.(new|gone|slower|faster)")));
  // A stored baseline may lack the frames of tail calls, and a newer file have them.
  MustRun(dir_,
          "fg-convert text -o old.fgs; fg-convert perf.data -o new.fgs; fg-diff old.fgs new.fgs "
          "--fail-over 1");
}

TEST_F(RealPerf, Compressed) {
  if (dir_.Shell(record_ + "-z -o probe.data true").status != 0) GTEST_SKIP() << "no -z";
  Record("-z --call-graph dwarf -e cpu-clock");
  ExpectAgreement(true);
}

TEST_F(RealPerf, NoStacksAndAFixedPeriod) {
  Record("-e cpu-clock:u -c 200000");
  ExpectAgreement(false);
}

TEST_F(RealPerf, AGroupThatItsLeaderSamples) {
  Record("-g --no-inherit -e '{cpu-clock,page-faults}:S'");
  ExpectAgreement(false);
}

TEST_F(RealPerf, APipe) {
  const std::string json =
      MustRun(dir_, perf_ +
                        "record -q --call-graph dwarf -e cpu-clock,page-faults -o - ./app | "
                        "tee perf.data | fg-convert -t json");
  EXPECT_THAT(json, HasSubstr(R"("name":"Order")"));
  ExpectAgreement(true);
}

TEST_F(RealPerf, AFileThatArrivesCompressedOrCutShort) {
  Record("-g -e cpu-clock");
  const std::string bytes = ReadFile(dir_.Path("perf.data"));
  const Costs whole = StackCosts(Ours({}));
  EXPECT_EQ(StackCosts(Read(RunTool({"gzip"}, bytes).out)), whole);
  const Profile half = Read(bytes.substr(0, bytes.size() / 2));
  // perf writes one CPU's buffer after another, so the mappings may lie in the half that is lost.
  EXPECT_GT(TotalOf(half, MetricId{0}), TotalOf(Ours(), MetricId{0}) / 4);
  EXPECT_THAT(Join(half.notes, "\n"), HasSubstr("cut short"));
}

TEST_F(RealPerf, ARebuiltProgramHasNoNamesExceptFromTheCache) {
  for (const std::string flags : {"--no-buildid", "", "--buildid-mmap"}) {
    Build("-O2");
    Record("-g -e cpu-clock " + flags);
    MustRun(dir_, "mv app old");
    Build("-O1");
    const Profile rebuilt = Ours();
    EXPECT_FALSE(SelfCosts(rebuilt).contains("Order")) << flags;
    EXPECT_THAT(Join(rebuilt.notes, "\n"), HasSubstr("that was recorded")) << flags;
    EXPECT_THAT(MustRun(dir_, "fg-convert perf.data --binary old -t json"), HasSubstr("\"Order\""));
    if (flags == "--no-buildid") continue;
    EXPECT_THAT(MustRun(dir_, "PERF_BUILDID_DIR=cache fg-convert perf.data -t json"),
                HasSubstr("\"Order\""));
  }
}

TEST_F(RealPerf, AnEventInTwoGroupsIsNotCountedTwice) {
  Record("-e '{cpu-clock,page-faults}' -e '{cpu-clock,context-switches}'");
  const Profile ours = Ours();
  const Profile perfs = Read(MustRun(dir_, perf_ + "script -i perf.data"));
  const MetricId first = ours.info.default_metric;
  const MetricId second = FindMetric(ours, ours.metrics[first].name + "#2");
  EXPECT_EQ(ours.metrics[second].unit, "nanoseconds");
  EXPECT_EQ(TotalOf(ours, first) + TotalOf(ours, second),
            TotalOf(perfs, FindMetric(perfs, "cpu-clock")));
}

constexpr std::string_view kSpinner = R"(
  static volatile long sink;
  __attribute__((noinline)) static void SPIN(void) { while (++sink < 50000000) {} }
  int ENTRY(void) { SPIN(); return 0; })";

TEST_F(RealPerf, StaticFunctionsOfOneNameStayApartWithoutLines) {
  dir_.Write("a.c", kSpinner);
  dir_.Write("b.c", kSpinner);
  dir_.Write("main.c", "int A(void), B(void); int main(void) { return A() + B(); }");
  MustRun(dir_, "gcc -g -c -DENTRY=A a.c && gcc -g -c -DENTRY=B b.c && gcc main.c a.o b.o -o app");
  Record("-g -e cpu-clock:u");
  std::vector<std::string> files;
  const Profile profile = Ours();
  for (const Function& function : profile.functions) {
    if (function.name == "SPIN") files.emplace_back(Basename(profile.files[function.file]));
  }
  EXPECT_THAT(files, testing::UnorderedElementsAre("a.c", "b.c"));
}

TEST_F(RealPerf, AnEarlierBuildAtTheSamePathDoesNotGetTheLastOnesNames) {
  dir_.Write("app.c", kSpinner);
  MustRun(dir_,
          "for name in Older Newer; do gcc -Wl,--build-id -DENTRY=main -DSPIN=$name app.c -o "
          "$name; done");
  MustRun(dir_,
          record_ + "-e cpu-clock:u -o perf.data sh -c 'mv Older app; ./app; mv Newer app; ./app'");
  const Profile profile = Ours();
  EXPECT_THAT(SelfCosts(profile),
              testing::IsSupersetOf({testing::Key("[app]"), testing::Key("Newer")}));
  EXPECT_THAT(Join(profile.notes, "\n"), HasSubstr("--buildid-mmap"));
}

}  // namespace fg::perf_data_live_test
