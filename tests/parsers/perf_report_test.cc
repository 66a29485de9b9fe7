#include <fmt/format.h>

#include "model/metrics.h"
#include "tests/parsers/fixtures.h"

namespace fg::perf_report_test {

using testing::HasSubstr;

TEST(PerfReport, TurnsPercentagesIntoEachEventsUnit) {
  const Profile profile = ReadFixture("perf-report/flat.txt");
  EXPECT_EQ(DefaultMetric(profile),
            (Metric{"cpu-clock", "nanoseconds", 0, true, MetricKind::kCpu}));
  EXPECT_EQ(StackCosts(profile), (Costs{{"Grid::fill(int, char)", 750'000'000},
                                        {"clear_page", 200'000'000},
                                        {"[libc.so.6]", 50'000'000}}));
  EXPECT_EQ(SampleCountOf(profile, MetricId{0}), 1000);
  EXPECT_EQ(StackCosts(profile, "page-faults"), (Costs{{"sysmalloc", 200}}));
  EXPECT_EQ(profile.threads[ThreadId{1}].name, "my worker");
}

TEST(PerfReport, CountsChildrenOnce) {
  const Profile profile = ReadFixture("perf-report/children.txt");
  EXPECT_EQ(StackCosts(profile),
            (Costs{{"main;walk;spin", 5000}, {"main;spin", 4000}, {"main;walk", 1000}}));
  EXPECT_EQ(profile.functions.size(), 3);
}

TEST(PerfReport, ReadsOldFractalGraphs) {
  const Profile profile = ReadFixture("perf-report/old-fractal.txt");
  EXPECT_EQ(DefaultMetric(profile).unit, "percent");
  EXPECT_EQ(StackCosts(profile), (Costs{{"main;walk;spin", 60'0000},
                                        {"main;spin", 16'0000},
                                        {"spin", 4'0000},
                                        {"main;walk", 20'0000}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("no callers for 4.0%"));
}

TEST(PerfReport, ReadsPastedRowsAndSaysWhatIsMissing) {
  const Profile profile =
      Read("$ perf report\n  60,50% my app libc.so.6 [.] memcpy\n  9,50%  [k] idle\n");
  EXPECT_EQ(StackCosts(profile), (Costs{{"memcpy", 60'5000}, {"idle", 9'5000}}));
  EXPECT_EQ(ModuleOf(profile, "memcpy"), "libc.so.6");
  EXPECT_THAT(NotesOf(profile), HasSubstr("add up to 70.0%"));
}

TEST(PerfReport, ReadsTheInteractiveBrowsersRows) {
  EXPECT_EQ(StackCosts(Read("Samples: 4K of event 'cycles', Event count (approx.): 1000\n"
                            "  Children      Self  Command  Shared Object  Symbol\n"
                            "+  100.00%    40.00%  app      app            [.] main\n"
                            "+   60.00%    60.00%  app      app            [.] spin\n")),
            (Costs{{"main", 400}, {"spin", 600}}));
}

TEST(PerfReport, TheTopOfAReportGivesItsFirstCallGraph) {
  const std::string whole = Fixture("perf-report/children.txt");
  const Profile profile = Read(whole.substr(0, whole.find("    90.00%")));
  EXPECT_EQ(StackCosts(profile),
            (Costs{{"main;walk;spin", 5000}, {"main;spin", 4000}, {"main;walk", 1000}}));
  EXPECT_TRUE(profile.info.estimated);
}

TEST(PerfReport, AFiltersNameStandsForItsColumn) {
  const Profile profile = Read(
      "# comm: app\n# dso: app\n# symbol: spin\n# Event count (approx.): 1000\n"
      "# Children      Self  Samples\n"
      "    90.00%     0.00%        0\n            |\n            ---main\n               spin\n\n"
      "    70.00%    70.00%        7\n            |\n            ---main\n               spin\n");
  EXPECT_EQ(StackCosts(profile), (Costs{{"main;spin", 700}}));
  EXPECT_EQ(ModuleOf(profile, "spin"), "app");
  EXPECT_EQ(profile.threads[profile.stacks().samples.front().thread].name, "app");
}

TEST(PerfReport, RowsWithNoSymbolKeepOnlyGraphsThatCanBeRead) {
  const auto report = [](std::string_view columns, std::string_view first, std::string_view next) {
    return Read(fmt::format(
        "# Event count (approx.): 1000\n# {}  app\n        |\n        ---{}\n           {}\n",
        columns, first, next));
  };
  constexpr std::string_view kSelf = "Overhead  Shared Object\n  100.00%";
  EXPECT_EQ(StackCosts(report(kSelf, "spin", "main")), (Costs{{"main;spin;[app]", 1000}}));
  for (const Profile& unclear :
       {report(kSelf, "_start", "main"),
        report("Children  Self  Shared Object\n  100.00%  100.00%", "main", "spin")}) {
    EXPECT_EQ(StackCosts(unclear), (Costs{{"[app]", 1000}}));
    EXPECT_THAT(NotesOf(unclear), HasSubstr("were left out"));
  }
}

/// The share of the total that is in other stacks, or with `self_only` functions, than it should
/// be.
double Misplaced(const Profile& profile, const Profile& truth, bool self_only) {
  const auto shares = [&](const Profile& source) {
    const auto total = static_cast<double>(TotalOf(source, source.info.default_metric));
    std::map<std::string, double> result;
    for (const auto& [key, cost] : self_only ? SelfCosts(source) : StackCosts(source)) {
      // Call graphs do not say which module an unknown frame is in.
      const std::size_t main = key.find("main");
      result[main == std::string::npos ? "" : key.substr(main)] +=
          static_cast<double>(cost) / total;
      if (self_only && key.starts_with("spin")) result[key] = static_cast<double>(cost) / total;
    }
    return result;
  };
  std::map<std::string, double> difference = shares(truth);
  for (const auto& [key, share] : shares(profile)) difference[key] -= share;
  double sum = 0;
  for (const auto& [key, share] : difference) sum += std::abs(share);
  return sum / 2;
}

TEST(PerfReport, EveryLayoutOfRealPerfAgreesWithPerfScript) {
  const TempDir dir;
  dir.Write("app.c", R"(
    #define WORK(n) for (volatile long i = 0; i < (n) * 4000000L; ++i)
    void spin_a(int n) { WORK(n); }
    void spin_b(int n) { WORK(n); spin_a(n); }
    void walk(int depth) { WORK(1); if (depth > 0) walk(depth - 1); spin_b(1); }
    int main(void) { spin_a(3); walk(2); spin_b(2); })");
  const ProcessResult recorded = dir.Shell(
      "cc -O0 app.c -o app && perf record -q -N -g -e cpu-clock:u -F 2000 ./app && perf script");
  if (recorded.status != 0) GTEST_SKIP() << "perf cannot record here: " << recorded.err;
  const Profile truth = Read(recorded.out);
  const auto report = [&](std::string_view flags) {
    return Read(dir.Shell(fmt::format("perf report --stdio {}", flags)).out, {}, {.strict = true});
  };

  for (const char* flags :
       {"", "--header", "--no-children", "--no-children -g caller", "--no-children -g fractal",
        "--no-children -g flat", "--no-children -g folded", "-g folded,0,caller,count",
        "--no-children -g graph,0,callee,function,period", "--no-children --sort sym",
        "-n --show-total-period"}) {
    const Profile profile = report(flags);
    EXPECT_LT(Misplaced(profile, truth, false), 0.03) << flags;
    EXPECT_NEAR(TotalOf(profile, MetricId{0}), TotalOf(truth, MetricId{0}),
                TotalOf(truth, MetricId{0}) * 0.002)
        << flags;
  }
  for (const char* flags :
       {"-g none", "-g callee", "-g fractal,0.5,caller", "-g none -t ,", "-g none --sort sym,dso",
        "--no-children -g none --hierarchy", "-g none --sort pid,sym"}) {
    EXPECT_LT(Misplaced(report(flags), truth, true), 0.005) << flags;
  }
}

}  // namespace fg::perf_report_test
