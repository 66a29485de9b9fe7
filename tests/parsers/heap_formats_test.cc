// heaptrack, jemalloc and DHAT: on samples, and live against each tool's own report.
#include <fmt/format.h>

#include <string>

#include "analysis/view.h"
#include "model/metrics.h"
#include "tests/parsers/fixtures.h"

namespace fg::heap_formats_test {

using testing::Contains;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using testing::UnorderedElementsAre;

/// The samples are of this program too.
constexpr std::string_view kProgram = R"(
  #include <stdlib.h>
  void* volatile kept;
  static inline __attribute__((always_inline)) void* grab(size_t n) { return kept = malloc(n); }
  __attribute__((noinline)) void leak(void) { for (int i = 0; i < 4; ++i) grab(1000); }
  __attribute__((noinline)) void churn(void) { for (int i = 0; i < 10; ++i) free(grab(100)); }
  __attribute__((noinline)) void work(void) {
    void* table = grab(50000);
    leak();
    free(table);
    churn();
    kept = 0;
  }
  int main(int argc, char** argv) {
    for (int i = argc > 1 ? atoi(argv[1]) : 1; i > 0; --i) work();
    return 0;
  })";

std::int64_t EventTotal(const Profile& profile, std::string_view metric) {
  return TotalOf(profile, FindMetric(profile, metric));
}

void ExpectTheProgramsSizes(const Profile& profile) {
  EXPECT_EQ(DefaultMetric(profile).name, "heap-peak");
  EXPECT_THAT(StackCosts(profile), Contains(Pair(EndsWith("main;work;grab"), 50000)));
  EXPECT_THAT(StackCosts(profile, "heap-unfreed"),
              UnorderedElementsAre(Pair(EndsWith("main;work;leak;grab"), 4000)));
  EXPECT_EQ(InclusiveCosts(profile, "heap-allocated").at("work"), 55000);
  EXPECT_EQ(InclusiveCosts(profile, "heap-allocations").at("churn"), 10);
  EXPECT_THAT(Caption(ViewOf(profile)), Contains("exact"));
}

TEST(Heaptrack, ReadsStacksLinesAndCounters) {
  const Profile profile =
      ReadFixture("heaptrack/interpreted.txt", {.timeline = true, .lines = true});
  ExpectTheProgramsSizes(profile);
  EXPECT_EQ(InclusiveCosts(profile, "heap-temporary").at("churn"), 10);
  EXPECT_EQ(profile.info.command, "./app");
  EXPECT_EQ(ModuleOf(profile, "leak"), "/opt/demo/app");
  ASSERT_EQ(profile.activity.counters.size(), 2);
  EXPECT_EQ(profile.activity.counters[0].value, EventTotal(profile, "heap-peak"));
  EXPECT_EQ(profile.activity.counters[1].counter, "resident");
}

TEST(Heaptrack, ReadsOlderVersionsAndHeedsSuppressions) {
  const Profile profile = Read(
      "v 10200 2\nX a\nS leak:cache\ns /bin/a\ns main\ns fill cache\ni 10 1 2\ni 20 1 3\n"
      "t 1 0\nt 2 1\na 8 1\na 20 2\n+ 0\n+ 1\n");
  EXPECT_EQ(StackCosts(profile), (Costs{{"main", 8}, {"main;fill cache", 32}}));
  EXPECT_EQ(StackCosts(profile, "heap-unfreed"), (Costs{{"main", 8}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("leaves out 32 B"));
}

TEST(Heaptrack, CountsDamagedRecords) {
  const std::string file = Fixture("heaptrack/interpreted.txt");
  for (const char* damage : {"+ 99", "- 3", "t 1 ff", "i 1 ff", "a 8", "+ x", "what"}) {
    const Profile profile = Read(file + damage + "\n");
    EXPECT_THAT(NotesOf(profile), HasSubstr("skipped")) << damage;
    EXPECT_EQ(EventTotal(profile, "heap-unfreed"), 4000) << damage;
  }
}

TEST(Dhat, ReadsTheHeap) {
  const Profile profile = ReadFixture("dhat/dhat.json");
  ExpectTheProgramsSizes(profile);
  EXPECT_EQ(EventTotal(profile, "heap-peak"), 54000);
}

TEST(Dhat, ReadsOtherModesAndTheRustCrate) {
  const auto file = [](std::string_view mode, std::string_view frame) {
    return fmt::format(R"({{"dhatFileVersion":2,"mode":"{}","pps":[{{"tb":64,"tbk":2,"gb":32,)"
                       R"("fs":[1]}},{{"tb":1,"fs":[7]}}],"ftbl":["[root]","0x1: {}"]}})",
                       mode, frame);
  };
  const Profile copies = Read(file("copy", "memcpy (in /lib/libc.so.6)"));
  EXPECT_EQ(StackCosts(copies, "copied"), (Costs{{"memcpy", 64}}));
  EXPECT_THAT(NotesOf(copies), HasSubstr("skipped"));
  const Profile rust = Read(file("rust-heap", "app::load (src/main.rs:12:5)"));
  EXPECT_EQ(StackCosts(rust), (Costs{{"app::load", 32}}));
  EXPECT_EQ(rust.files[FunctionNamed(rust, "app::load").file], "src/main.rs");
}

TEST(Jemalloc, LeavesOutItsOwnFramesAndSaysWhenCutShort) {
  const std::string file = Fixture("jemalloc/jeprof.heap");
  const Profile profile = Read(file);
  EXPECT_EQ(EventTotal(profile, "heap-unfreed"), 86016);
  EXPECT_EQ(EventTotal(profile, "heap-allocations"), 16);
  EXPECT_EQ(SelfCosts(profile).at("[app]"), 4096);
  EXPECT_THAT(NotesOf(Read(file.substr(0, file.find("MAPPED")))), HasSubstr("ends before"));
}

class RealHeapTool : public testing::Test {
 protected:
  /// What `script` prints, in a folder with the program.
  std::string Run(const std::string& script) const {
    dir_.Write("app.c", kProgram);
    const ProcessResult result = dir_.Shell(
        "set -e; unset DEBUGINFOD_URLS; [ -f app ] || cc -O1 -g app.c -o app; " + script);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }

  static Profile ReadStrictly(const std::string& bytes) {
    return Read(bytes, {}, {.strict = true});
  }

  /// The number that follows `label`, which may have commas in it.
  static double NumberAfter(std::string report, std::string_view label) {
    std::erase(report, ',');
    const std::size_t at = report.find(label);
    return at == std::string::npos ? -1 : std::stod(report.substr(at + label.size()));
  }

  TempDir dir_;
};

TEST_F(RealHeapTool, HeaptrackAgreesWithItsReport) {
  const std::string report = Run("heaptrack -o out ./app >/dev/null; heaptrack_print out.*");
  const Profile profile = ReadStrictly(Run("cat out.*"));
  ExpectTheProgramsSizes(profile);
  EXPECT_EQ(EventTotal(profile, "heap-allocations"),
            NumberAfter(report, "\ncalls to allocation functions:"));
  EXPECT_EQ(EventTotal(profile, "heap-temporary"),
            NumberAfter(report, "temporary memory allocations:"));
  EXPECT_NEAR(EventTotal(profile, "heap-peak") / 1e3,
              NumberAfter(report, "peak heap memory consumption:"), 0.006);
  EXPECT_EQ(EventTotal(profile, "heap-unfreed") / 1e3, NumberAfter(report, "total memory leaked:"));
}

TEST_F(RealHeapTool, HeaptracksRawFileIsNamedFromTheBinary) {
  // Only newer releases have --raw, which does this.
  const std::string raw =
      Run("DUMP_HEAPTRACK_OUTPUT=raw LD_PRELOAD=/usr/lib/heaptrack/libheaptrack_preload.so ./app; "
          "cat raw");
  const Profile profile = ReadStrictly(raw);
  ExpectTheProgramsSizes(profile);
  const Profile interpreted =
      ReadStrictly(Run("/usr/lib/heaptrack/libexec/heaptrack_interpret <raw"));
  for (const Metric& metric : profile.metrics) {
    EXPECT_EQ(EventTotal(profile, metric.name), EventTotal(interpreted, metric.name))
        << metric.name;
  }

  Run("cc -O0 app.c -o app");
  const Profile rebuilt = Read(raw);
  EXPECT_THAT(NotesOf(rebuilt), HasSubstr("is not the binary that was recorded"));
  EXPECT_THAT(InclusiveCosts(rebuilt), Not(Contains(testing::Key("work"))));
}

TEST_F(RealHeapTool, JemallocAgreesWithJeprof) {
  const Profile profile = ReadStrictly(
      Run("MALLOC_CONF=prof:true,prof_final:true,prof_accum:true,lg_prof_sample:14,prof_prefix:out "
          "LD_PRELOAD=libjemalloc.so.2 ./app 2000; cat out.*"));
  const auto reported = [&](const std::string& flag) {
    return NumberAfter(Run("jeprof --text --show_bytes " + flag + " app out.*"), "Total:");
  };
  EXPECT_NEAR(EventTotal(profile, "heap-unfreed"), reported("--inuse_space"), 5);
  EXPECT_NEAR(EventTotal(profile, "heap-allocated"), reported("--alloc_space"), 5);
  // jemalloc counts 1,024 bytes for 1,000.
  EXPECT_NEAR(InclusiveCosts(profile).at("leak"), 2000 * 4096, 2000 * 4096 * 0.25);
  EXPECT_THAT(SelfCosts(profile), Contains(testing::Key("grab")));
  EXPECT_THAT(Caption(ViewOf(profile)), Contains(testing::StartsWith("sampled, ±")));
}

TEST_F(RealHeapTool, DhatAgreesWithItsSummary) {
  const std::string report = Run("valgrind --tool=dhat --dhat-out-file=out ./app 2>&1");
  const Profile profile = ReadStrictly(Run("cat out"));
  ExpectTheProgramsSizes(profile);
  EXPECT_EQ(EventTotal(profile, "heap-allocated"), NumberAfter(report, "Total:"));
  EXPECT_EQ(EventTotal(profile, "heap-peak"), NumberAfter(report, "At t-gmax:"));
  EXPECT_EQ(EventTotal(profile, "heap-unfreed"), NumberAfter(report, "At t-end:"));
}

}  // namespace fg::heap_formats_test
