// fg-record --heap, on samples/programs/memory.cc.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <memory>
#include <random>
#include <string>

#include "analysis/view.h"
#include "model/metrics.h"
#include "sampler/agent/heap/strata.h"
#include "tests/sampler/recording.h"

namespace fg::heap_test {

using testing::HasSubstr;
using testing::Not;

constexpr double kKiB = 1024;
constexpr double kMiB = 1024 * kKiB;

TEST(HeapStrata, EstimateEverySizeWithoutBias) {
  constexpr std::array<std::size_t, 5> kSizes{0, 24, 500, 3000, 40'000};
  std::mt19937 random(1);
  std::array<double, kSizes.size()> made{};
  std::array<double, kSizes.size()> estimated{};
  const auto strata = std::make_unique<agent::Strata>();
  for (int i = 0; i < 10'000'000; ++i) {
    const std::size_t kind = i % 5;  // A steady beat, which a fixed stride would keep step with.
    ++made[kind];
    if (strata->PassOver(0, kSizes[kind])) continue;
    estimated[kind] += strata->Weigh(
        0, kSizes[kind], 0, [&](float) { return static_cast<float>(1U << random() % 13); });
  }
  for (std::size_t kind = 0; kind < kSizes.size(); ++kind) {
    EXPECT_NEAR(estimated[kind] / made[kind], 1, 0.02) << kSizes[kind];
  }
}

class Heap : public RecordingTest {
 protected:
  /// `arguments` follow `fg-record --heap -o out.fgs`.
  Profile Record(const std::string& arguments, const std::string& before = "") {
    last_ = Run(before + " fg-record --heap -o out.fgs " + arguments);
    EXPECT_EQ(last_.status, 0) << last_.err;
    return Recorded("out.fgs", {.detail = {.timeline = true}});
  }

  /// The cost of the stacks in which a function's name contains `part`.
  static double In(const Profile& profile, std::string_view metric, std::string_view part = "") {
    double cost = 0;
    for (const auto& [stack, value] : StackCosts(profile, metric)) {
      if (Contains(stack, part)) cost += static_cast<double>(value);
    }
    return cost;
  }

  static bool Says(const Profile& profile, DiagnosticCode code) {
    return std::ranges::count(profile.diagnostics, code, &Diagnostic::code) > 0;
  }

  static void ExpectTheSmallRun(const Profile& profile) {
    EXPECT_EQ(In(profile, "heap-peak", "build_index"), 96 * kKiB);
    EXPECT_EQ(In(profile, "heap-peak", "build_table"), 48 * kKiB);
    EXPECT_EQ(In(profile, "heap-peak", "churn"), 0);
    EXPECT_EQ(SelfCosts(profile, "heap-unfreed"), (Costs{{"leak", 16 * 1024}}));
    EXPECT_EQ(SelfCosts(profile, "heap-allocated").at("churn"), 72'000);
    EXPECT_EQ(SelfCosts(profile, "heap-allocations").at("churn_with_new"), 500);
    EXPECT_EQ(SelfCosts(profile, "heap-temporary").at("churn"), 1000);
    EXPECT_LE(In(profile, "heap-temporary", "build_"), 1);
    EXPECT_EQ(CutCostOf(profile, FindMetric(profile, "heap-allocations")), 0);
  }

  ProcessResult last_;
};

TEST_F(Heap, RecordsASmallProgramExactlyWithEachBackEnd) {
  for (const std::string backend : {"perf", "timer", "ptrace"}) {
    if (!Refusal(backend).empty()) continue;
    SCOPED_TRACE(backend);
    const Profile profile = Record("--backend " + backend + " -- memory small");
    ExpectTheSmallRun(profile);
    EXPECT_EQ(profile.metrics[profile.info.default_metric].name, "heap-peak");
    EXPECT_THAT(Caption(ViewOf(profile)), testing::Contains("exact"));
    EXPECT_THAT(last_.err, HasSubstr("16.0 KiB never freed"));
    std::int64_t highest = 0;
    for (const CounterReading& reading : profile.activity.counters) {
      if (reading.counter == "heap") highest = std::max(highest, reading.value);
    }
    EXPECT_EQ(highest, In(profile, "heap-peak"));
  }
}

TEST_F(Heap, SeesEveryFunctionOfEveryAllocator) {
  for (const char* library :
       {"", "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"}) {
    SCOPED_TRACE(library);
    const std::string preload = fmt::format("env LD_PRELOAD=$LD_PRELOAD:{} ", library);
    const Profile profile = Record(fmt::format("-- sh -c 'exec {} memory every-way'", preload));
    EXPECT_THAT(last_.err, Not(HasSubstr("cannot be preloaded")));
    EXPECT_EQ(SelfCosts(profile, "heap-allocations").at("every_way"), 15);
    EXPECT_EQ(In(profile, "heap-allocated", "every_way"), 15 * kKiB);
    EXPECT_EQ(In(profile, "heap-unfreed"), 0);
    EXPECT_LT(In(profile, "heap-peak"), kMiB);  // The allocator's own mappings would be more.
  }
}

TEST_F(Heap, SeesJemallocsOwnFunctions) {
  dir_.Write("app.c", R"(
    #include <stdlib.h>
    void* mallocx(size_t, int);
    void* rallocx(void*, size_t, int);
    void dallocx(void*, int);
    void sdallocx(void*, size_t, int);
    int main(void) {
      sdallocx(malloc(100), 100, 0);
      dallocx(rallocx(malloc(200), 3000, 0), 0);
      return mallocx(5000, 0) == NULL;
    })");
  for (const std::string binding : {"lazy", "now"}) {
    const Profile profile =
        Record("-- ./app", "cc app.c -o app -l:libjemalloc.so.2 -Wl,-z," + binding + " &&");
    EXPECT_EQ(In(profile, "heap-allocated", "main"), 8300) << binding;
    EXPECT_EQ(In(profile, "heap-unfreed"), 5000) << binding;
  }
}

TEST_F(Heap, CountsWhatDhatCounts) {
  for (const std::string mode : {"small", "threads 20"}) {
    const Profile ours = Record("--heap-interval 1 -- memory " + mode);
    const ProcessResult dhat =
        Run("unset DEBUGINFOD_URLS; valgrind -q --tool=dhat "
            "--dhat-out-file=dhat.json memory " +
            mode + " && cat dhat.json");
    const Profile theirs = Read(dhat.out, "dhat");
    EXPECT_EQ(In(ours, "heap-allocations"), In(theirs, "heap-allocations")) << mode;
    EXPECT_EQ(In(ours, "heap-allocated", "build_"), In(theirs, "heap-allocated", "build_"));
    if (mode == "small") {
      EXPECT_EQ(In(ours, "heap-allocated"), In(theirs, "heap-allocated"));
      EXPECT_EQ(In(ours, "heap-peak"), In(theirs, "heap-peak"));
    }
  }
}

TEST_F(Heap, EstimatesALargeProgram) {
  const Profile profile = Record("-- memory large 4");
  EXPECT_TRUE(Says(profile, DiagnosticCode::kSampledHeap));
  EXPECT_THAT(Caption(ViewOf(profile)), testing::Contains(testing::StartsWith("sampled, ±")));
  const double peak = In(profile, "heap-peak");
  EXPECT_NEAR(peak, 40 * kMiB, 2 * kMiB);
  EXPECT_NEAR(100 * In(profile, "heap-peak", "build_index") / peak, 60, 3);
  EXPECT_NEAR(100 * In(profile, "heap-peak", "build_table") / peak, 30, 3);
  EXPECT_NEAR(In(profile, "heap-unfreed"), 4 * kMiB, 0.8 * kMiB);
  EXPECT_EQ(In(profile, "heap-unfreed"), In(profile, "heap-unfreed", "leak"));
  EXPECT_THAT(Run("fg-convert out.fgs -t chrome").out, HasSubstr(R"("name":"heap","ph":"C")"));
  EXPECT_NEAR(In(profile, "heap-temporary"), 15e6, 1.5e6);
  EXPECT_TRUE(std::ranges::count(profile.activity.counters, "resident", &CounterReading::counter));
}

TEST_F(Heap, MakesNoPeakOfChurn) {
  EXPECT_LT(In(Record("--heap-interval 4M -- memory malloc-loop 2000000"), "heap-peak"),
            100 * kKiB);
}

TEST_F(Heap, FollowsMappings) {
  const Profile profile = Record("-- memory map");
  EXPECT_EQ(In(profile, "heap-unfreed"), 5 * kMiB);
  EXPECT_EQ(In(profile, "heap-peak", "map_and_trim"), 5 * kMiB);
}

TEST_F(Heap, BlamesNobodyForWhatTheLibrariesKeep) {
  const Profile profile = Record("-- memory libraries");
  EXPECT_EQ(In(profile, "heap-unfreed"), 24)
      << testing::PrintToString(StackCosts(profile, "heap-unfreed"));
  EXPECT_EQ(In(profile, "heap-unfreed", "leak_a_copy"), 24);
}

TEST_F(Heap, FollowsFreesOnOtherThreads) {
  const Profile profile = Record("--heap-interval 1 -- memory threads 200");
  EXPECT_EQ(In(profile, "heap-peak", "build_index"), 800 * kKiB);
  EXPECT_EQ(In(profile, "heap-unfreed"), 0);
}

TEST_F(Heap, FollowsForkAndExec) {
  const Profile profile = Record("-- memory fork");
  EXPECT_EQ(In(profile, "heap-allocated", "leak_in_child"), 512 * kKiB);
  // The exec gives one of the two back, and the children never live at once.
  EXPECT_EQ(SelfCosts(profile, "heap-unfreed"),
            (Costs{{"leak", 16 * 1024}, {"leak_in_child", 256 * 1024}}));
  EXPECT_EQ(In(profile, "heap-peak", "leak_in_child"), 256 * kKiB);
}

TEST_F(Heap, NamesALibraryThatWasUnloaded) {
  const Profile profile = Record("-- memory plugin " + BuildPath("samples/memory_plugin.so"));
  EXPECT_EQ(SelfCosts(profile, "heap-unfreed"), (Costs{{"leak_in_plugin", 4096}}));
}

TEST_F(Heap, KeepsErrorsHandlersAndTheProgramsOwnOperators) {
  Record("-- memory out-of-memory");
  dir_.Write("own.cc", R"(
    #include <cstdlib>
    int calls;
    void* operator new(std::size_t size) { ++calls; return (char*)std::malloc(size + 16) + 16; }
    void operator delete(void* block) noexcept { ++calls; std::free((char*)block - 16); }
    int main() { delete[] new char[84]; return calls == 2 ? 0 : 1; })");
  const Profile profile = Record("-- ./own", "c++ -w own.cc -o own &&");
  EXPECT_EQ(SelfCosts(profile, "heap-allocated").at("main"), 100);
  EXPECT_EQ(In(profile, "heap-unfreed"), 0);
}

TEST_F(Heap, OutlivesItsTarget) {
  for (const int signal : {9, 11}) {
    EXPECT_EQ(Run(fmt::format("ulimit -c 0; fg-record --heap -o out.fgs -- memory die {}", signal))
                  .status,
              128 + signal);
    EXPECT_EQ(SelfCosts(Recorded(), "heap-unfreed"), (Costs{{"leak", 64 * 1024}}));
  }
}

TEST_F(Heap, SnapshotsShowWhatGrew) {
  Record("-- memory serve 16");
  EXPECT_EQ(In(Recorded("out.heap-1.fgs"), "", "leak"), 16 * kKiB);
  EXPECT_EQ(In(Recorded("out.heap-2.fgs"), "", "leak"), 32 * kKiB);

  Record("-- memory serve 4096");
  const std::string table = Run("fg-diff out.heap-1.fgs out.heap-2.fgs -t top").out;
  EXPECT_THAT(table, testing::ContainsRegex("larger[^\n]* leak"));
  EXPECT_THAT(table,
              Not(testing::ContainsRegex("(larger|smaller|new|gone)[^\n]* (build_|MakeList)")));
}

TEST_F(Heap, ASignalAsksForASnapshot) {
  const ProcessResult result = Run(R"(
    mkfifo in; exec 3<>in
    fg-record --heap -o out.svg -- memory serve-signals 16 <in >lines &
    for n in 1 2; do
      await eval '(( $(wc -l <lines) == n ))' && kill -USR1 $! && await test -f out.heap-$n.fgs
      echo >&3
    done
    wait $!)");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(In(Recorded("out.heap-2.fgs"), "", "leak"), 32 * kKiB);
}

TEST_F(Heap, TheDiffKnowsTheNoise) {
  const std::string record =
      "fg-record -q --heap --heap-interval 16K -- memory large 1; mv profile.fgs ";
  const ProcessResult result =
      Run(record + "a.fgs;" + record + "b.fgs; fg-diff a.fgs b.fgs -t json");
  EXPECT_THAT(result.out, HasSubstr("\"same\""));
  EXPECT_THAT(result.out, Not(testing::ContainsRegex("\"(slower|faster)\"")));
}

TEST_F(Heap, SaysSoWhenFreesAreLost) {
  // The target goes on without a recorder that is stopped, once the ring is full.
  dir_.Write("app.c", R"(
    #include <signal.h>
    #include <stdlib.h>
    #include <unistd.h>
    static void* blocks[80000];
    int main(void) {
      for (int i = 0; i < 80000; ++i) blocks[i] = malloc(8);
      kill(getppid(), SIGSTOP);
      for (int i = 0; i < 40000; ++i) free(malloc(8));
      for (int i = 0; i < 80000; ++i) free(blocks[i]);
      return kill(getppid(), SIGCONT);
    })");
  const Profile profile =
      Record("--backend timer --heap-interval 1 -- ./app", "cc app.c -o app &&");
  EXPECT_TRUE(Says(profile, DiagnosticCode::kLostFrees));
  EXPECT_THAT(last_.err, HasSubstr("(incomplete)"));
  EXPECT_THAT(Caption(ViewOf(profile)), testing::Contains("incomplete"));
  EXPECT_EQ(In(profile, "heap-unfreed"), 0);
}

TEST_F(Heap, LetsACollectorStopTheWorldWithASignal) {
  dir_.Write("app.c", R"(
    #include <pthread.h>
    #include <signal.h>
    #include <stdlib.h>
    #include <sys/mman.h>
    #include <unistd.h>
    static _Atomic int stopped, done;
    static void stop(int signal) { for (stopped = 1; stopped;) usleep(50); }
    static void* work(void* none) { while (!done) free(malloc(50)); return none; }
    int main(void) {
      pthread_t worker;
      signal(SIGUSR2, stop);
      pthread_create(&worker, NULL, work, NULL);
      for (int i = 0; i < 12; ++i) {
        usleep(300);
        pthread_kill(worker, SIGUSR2);
        while (!stopped) usleep(50);
        munmap(mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
        stopped = 0;
      }
      done = 1;
      return pthread_join(worker, NULL);
    })");
  const Profile profile = Record("-- ./app", "cc -pthread app.c -o app &&");
  EXPECT_FALSE(Says(profile, DiagnosticCode::kLostFrees));
}

TEST_F(Heap, RecordsPageFaultsOfAStaticProgram) {
  if (const auto why = Refusal("perf"); !why.empty()) GTEST_SKIP() << why;
  const Profile profile = Record("-- touch_static 64");
  EXPECT_THAT(last_.err, HasSubstr("is statically linked"));
  EXPECT_EQ(profile.metrics[profile.info.default_metric].name, "memory-touched");
  if (profile.info.lost_samples > 0) return;  // On a loaded machine.
  EXPECT_NEAR(In(profile, "", "fill_small"), 64 * kMiB, 16 * kMiB);
  EXPECT_NEAR(In(profile, "", "fill_large"), 192 * kMiB, 32 * kMiB);
}

TEST_F(Heap, NamesAStaticChildThatItCannotSee) {
  if (const auto why = Refusal("perf"); !why.empty()) GTEST_SKIP() << why;
  Record("-- sh -c 'workload_static 300; true'");
  EXPECT_THAT(last_.err, HasSubstr("the heap of workload_static is left out"));
}

TEST_F(Heap, NeverDisturbsItsTarget) {
  const ProcessResult result = Run(fmt::format(
      "for backend in auto timer; do for interval in '' '--heap-interval 1' '--heap-interval 4K'; "
      "do "
      "timeout 120 fg-record -q --heap $interval --backend $backend -- memory stress {} || echo $?;"
      "done; done",
      BuildPath("samples/memory_plugin.so")));
  EXPECT_EQ(result.out, "done\ndone\ndone\ndone\ndone\ndone\n") << result.err;
}

}  // namespace fg::heap_test
