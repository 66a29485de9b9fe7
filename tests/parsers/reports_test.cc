#include "model/metrics.h"
#include "parsers/common/csv.h"
#include "tests/parsers/fixtures.h"

namespace fg::reports_test {

using testing::HasSubstr;

TEST(Massif, ReadsThePeakWithCallersAsRoots) {
  const Profile profile = ReadFixture("massif/massif.out");
  EXPECT_EQ(StackCosts(profile), (Costs{{"main;Grow(int)", 5000},
                                        {"main;Load();Grow(int)", 2950},
                                        {"[below threshold];Grow(int)", 50},
                                        {"(below main);[libstdc++.so.6]", 1920},
                                        {"[below threshold]", 80}}));
  EXPECT_EQ(DefaultMetric(profile).unit, "bytes");
  EXPECT_EQ(profile.info.command, "./app input");
  EXPECT_THAT(NotesOf(profile), HasSubstr("snapshot 1, the peak"));
}

TEST(Massif, ReadsAChosenSnapshot) {
  const std::string file = Fixture("massif/massif.out");
  EXPECT_EQ(StackCosts(Read(file, {}, {.snapshot = "2"})), (Costs{{"main", 64}}));
  EXPECT_EQ(StackCosts(Read(file, {}, {.snapshot = "last"})), (Costs{{"main", 64}}));
  EXPECT_THAT(ReadError(file, {}, {.snapshot = "0"}), HasSubstr("choose one of 1, 2"));
  EXPECT_THROW(Read(file, {}, {.snapshot = "first"}), UsageError);
}

TEST(Massif, WithNoPeakReadsTheLargest) {
  std::string file = Fixture("massif/massif.out");
  file.replace(file.find("=peak"), 5, "=detailed");
  EXPECT_EQ(TotalOf(Read(file), MetricId{0}), 10000);
}

TEST(VtuneTopDown, EachColumnThatAddsUpIsAMetric) {
  const Profile profile = ReadFixture("vtune/top-down.csv");
  EXPECT_EQ(DefaultMetric(profile), (Metric{"CPU Time", "seconds", 6, false, MetricKind::kCpu}));
  EXPECT_EQ(StackCosts(profile), (Costs{{"main", 250'000},
                                        {"main;Sum<int, \"big\">", 1'500'000},
                                        {"main;Sum<int, \"big\">;func@0x180019140", 16'612},
                                        {"main;Load", 750'000}}));
  EXPECT_EQ(profile.metrics.size(), 2);
  EXPECT_EQ(TotalOf(profile, FindMetric(profile, "Instructions Retired")), 12'000);
}

TEST(VtuneTopDown, ReadsWhatASpreadsheetSaved) {
  EXPECT_EQ(StackCosts(Read("\"Function Stack\";\"CPU Time:Self\";\n\"Total\";0;\n\" a\";0,5;\n;;\n"
                            "\"  b;c\";1,25s;\n")),
            (Costs{{"a", 500'000}, {"a;b;c", 1'250'000}}));
}

TEST(Toplev, DrawsSlotsAndKeepsOtherUnitsApart) {
  const Profile profile = ReadFixture("toplev/level3.txt");
  EXPECT_EQ(StackCosts(profile), (Costs{{"Frontend_Bound", 20'00},
                                        {"Backend_Bound", 5'00},
                                        {"Backend_Bound;Memory_Bound", 10'50},
                                        {"Backend_Bound;Core_Bound", 40'00},
                                        {"Retiring;Light_Operations", 15'00},
                                        {"[not listed]", 9'50}}));
  EXPECT_EQ(StackCosts(profile, "Core_Bound.clocks"),
            (Costs{{"Divider", 9'50}, {"Ports_Utilization", 48'10}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("did not print Retiring"));
  EXPECT_TRUE(profile.info.prefers_icicle);
}

TEST(Toplev, MarksTheBottleneckAndItsLastAncestorInSlots) {
  const Profile profile = ReadFixture("toplev/level3.txt");
  EXPECT_TRUE(FunctionNamed(profile, "Ports_Utilization").marked);
  EXPECT_TRUE(FunctionNamed(profile, "Core_Bound").marked);
  EXPECT_FALSE(FunctionNamed(profile, "Backend_Bound").marked);
  EXPECT_THAT(Emit(ViewOf(profile), "flame"), HasSubstr("Ports_Utilization, 48.1% of clocks"));
}

TEST(Toplev, AveragesIntervalsAndCpus) {
  const Profile profile = ReadFixture("toplev/intervals.csv");
  EXPECT_EQ(StackCosts(profile), (Costs{{"Backend_Bound", 15'00},
                                        {"Backend_Bound;Memory_Bound", 25'00},
                                        {"Retiring", 60'00}}));
  EXPECT_EQ(StackCosts(profile, "Memory_Bound.stalls"), (Costs{{"DRAM_Bound", 20'00}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("plain means over 2"));
}

TEST(Toplev, PrefersItsOwnSummary) {
  EXPECT_EQ(StackCosts(Read("1.0 RET Retiring % Slots 10.0\nSUMMARY RET Retiring % Slots 100.0\n")),
            (Costs{{"Retiring", 100'00}}));
}

TEST(Toplev, PartsNeverWidenTheirWhole) {
  const std::string whole = "BE  Backend_Bound  % Slots 100.0\nBE  Backend_Bound.A  % Slots 51.0\n";
  EXPECT_EQ(StackCosts(Read(whole + "BE  Backend_Bound.B  % Slots 51.0\n")),
            (Costs{{"Backend_Bound;A", 50'00}, {"Backend_Bound;B", 50'00}}));
  const Profile overlapping = Read(whole + "BE  Backend_Bound.B  % Slots 90.0\n");
  EXPECT_EQ(StackCosts(overlapping), (Costs{{"Backend_Bound", 100'00}}));
  EXPECT_EQ(StackCosts(overlapping, "Backend_Bound.slots"), (Costs{{"A", 51'00}, {"B", 90'00}}));
}

TEST(Toplev, ReportsADamagedRow) {
  for (const std::string row : {"n/a,S0,Retiring,5.0,% Slots", "1.0,S0,Retiring,#N/A,% Slots"}) {
    EXPECT_THAT(NotesOf(Read("1.0,S0,Backend_Bound,9.0,% Slots\n" + row)), HasSubstr("input:2"))
        << row;
  }
}

TEST(Toplev, ReadsOlderLayouts) {
  const Costs expected = {{"Backend_Bound;Core_Bound", 62'50}, {"[not listed]", 37'50}};
  EXPECT_EQ(StackCosts(Read("C0 BE Backend_Bound: 62.50 +- 0.00 % Slots [100.00%]\n"
                            "C0 BE/Core Backend_Bound.Core_Bound: 62.50 % Slots below <==\n")),
            expected);
  EXPECT_EQ(
      StackCosts(Read("BE Backend_Bound: 62,50%\nBE/Core Backend_Bound.Core_Bound: 62,50%\n")),
      expected);
}

TEST(Toplev, NamesTheOptionsWhoseOutputIsAmbiguous) {
  EXPECT_THAT(ReadError("BE Backend_Bound % Slots 9.0\nBE ...Core_Bound % Slots 5.0\n"),
              HasSubstr("--abbrev"));
  EXPECT_THAT(ReadError("BE Backend_Bound  9.0  8.0  % Slots\n"), HasSubstr("--columns"));
}

TEST(Nvprof, KeepsTheDevicesTimeApartFromTheHosts) {
  for (const char* name : {"nvprof/summary.txt", "nvprof/summary.csv"}) {
    const Profile profile = ReadFixture(name);
    EXPECT_EQ(StackCosts(profile), (Costs{{"void scale<float>(float*, int)", 1'500'000'000},
                                          {"[CUDA memcpy HtoD]", 1'500'500}}));
    EXPECT_EQ(StackCosts(profile, "api-time"),
              (Costs{{"cudaDeviceSynchronize", 1'600'000'000}, {"cudaLaunchKernel", 12'500}}));
    EXPECT_EQ(TotalOf(profile, FindMetric(profile, "gpu-calls")), 302);
  }
}

TEST(Nvprof, ReadsTabs) {
  EXPECT_EQ(
      StackCosts(Read("Type\tTime(%)\tTime\tCalls\tAvg\tMin\tMax\tName\n\t%\tus\t\tus\tus\tus\t\n"
                      "GPU activities\t100\t2.5\t1\t2.5\t2.5\t2.5\tadd\n")),
      (Costs{{"add", 2'500}}));
}

TEST(Nvprof, ReadsOldSectionsAndLeavesOutRanges) {
  const std::string header = "Time(%)      Time     Calls       Avg       Min       Max  Name\n";
  const std::string row = "100.00%  2.0000us         1  2.0000us  2.0000us  2.0000us  ";
  const Profile profile =
      Read("==1== Profiling result:\n" + header + row + "add(int)\n==1== API calls:\n" + header +
           row + "cudaFree\n==1== NVTX result:\n" + header + row + "add(int)\n");
  EXPECT_EQ(StackCosts(profile), (Costs{{"add(int)", 2'000}}));
  EXPECT_EQ(StackCosts(profile, "api-time"), (Costs{{"cudaFree", 2'000}}));
}

TEST(Nsys, KernelsAreTheDefaultAmongTheTables) {
  const Costs kernels = {{"void scale<float>(float *, int)", 3'000'000},
                         {"reduce(float *)", 1'000'000}};
  EXPECT_EQ(StackCosts(ReadFixture("nsys/kernels.csv")), kernels);
  const Profile profile = ReadFixture("nsys/stats.txt");
  EXPECT_EQ(StackCosts(profile), kernels);
  EXPECT_EQ(TotalOf(profile, FindMetric(profile, "gpu-calls")), 1204);
  EXPECT_EQ(StackCosts(profile, "os-time"), (Costs{{"poll", 900'000'000}}));
  EXPECT_EQ(StackCosts(profile, "api-time"), (Costs{{"cudaMalloc", 86'755'035}}));
  EXPECT_EQ(StackCosts(profile, "memory-time"), (Costs{{"[CUDA memcpy Host-to-Device]", 64'000}}));
}

TEST(Nsys, ReadsOtherLocalesUnitsAndBorders) {
  EXPECT_EQ(StackCosts(Read(" Time (%)  Total Time (ns)  Instances  Avg (ns)  Name\n"
                            "    100,0        1.234.567      1.000   1.234,6  add(int)\n")),
            (Costs{{"add(int)", 1'234'567}}));
  EXPECT_EQ(StackCosts(Read("+---+\n| Time (%) | Total Time (ms) | Instances | Name |\n+---+\n"
                            "|    100.0 |           1.500 |         2 | add(int) |\n+---+\n")),
            (Costs{{"add(int)", 1'500'000}}));
}

TEST(Nsys, ADamagedRowOrAnAddedColumnLosesNoOtherRow) {
  const Profile profile =
      Read("Time (%),Total Time (ns),Instances,Name,Remark\nns,ns,,,\n9.0,5,1,add,slow\n");
  EXPECT_EQ(StackCosts(profile), (Costs{{"add", 5}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("input:2"));
}

TEST(Nsys, CountsKernelsOnceThatTwoTablesList) {
  const Profile profile =
      Read(Fixture("nsys/kernels.csv") +
           "\nTime (%),Total Time (ns),Instances,Category,Operation\n"
           "90.0,4000000,1204,CUDA_KERNEL,all\n10.0,64,1,MEMORY_OPER,[CUDA memset]\n");
  EXPECT_EQ(TotalOf(profile, profile.info.default_metric), 4'000'000);
  EXPECT_EQ(StackCosts(profile, "memory-time"), (Costs{{"[CUDA memset]", 64}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("second table of gpu-time"));
}

TEST(Nsys, ReadsATableCopiedFromTheGui) {
  EXPECT_EQ(StackCosts(ReadFixture("nsys/gui.tsv")),
            (Costs{{"void scale<float>(float *, int)", 3'000'000}, {"reduce(float *)", 999'500}}));
}

TEST(Nsys, MpiCallsAreNoKernels) {
  const Profile profile = Read(
      " Time (%)  Total Time (ns)  Instances  Avg (ns)  Source  Name\n"
      "    100.0               50          2      25.0  p2p     MPI_Recv\n\n" +
      Fixture("nsys/stats.txt"));
  EXPECT_EQ(StackCosts(profile, "mpi-time"), (Costs{{"MPI_Recv", 50}}));
  EXPECT_EQ(TotalOf(profile, profile.info.default_metric), 4'000'000);
}

TEST(Toplev, KeepsAHybridProcessorsKindsOfCoreApart) {
  const Profile profile = ReadFixture("toplev/hybrid.txt");
  EXPECT_EQ(StackCosts(profile), (Costs{{"Backend_Bound", 60'00}, {"Retiring", 40'00}}));
  EXPECT_EQ(StackCosts(profile, "atom.slots"),
            (Costs{{"Backend_Bound", 80'00}, {"Retiring", 20'00}}));
  EXPECT_EQ(StackCosts(profile, "atom.Backend_Bound_Aux.slots"),
            (Costs{{"Backend_Bound_Aux", 10'00}, {"Backend_Bound_Aux;Resource_Bound", 70'00}}));
  EXPECT_THAT(profile.info.finding, HasSubstr("atom.bottleneck: Backend_Bound, 80.0%"));
}

TEST(Reports, MayBePastedFromATerminalOrAWebPage) {
  for (const char* name :
       {"toplev/level3.txt", "nvprof/summary.txt", "nsys/stats.txt", "perf-report/children.txt"}) {
    std::string pasted;
    for (const char c : Fixture(name)) {
      pasted += c == ' ' ? "\xC2\xA0" : c == '%' ? "%\x1b[0;31m" : std::string(1, c);
    }
    EXPECT_EQ(StackCosts(Read(pasted, {}, {.strict = true})), StackCosts(ReadFixture(name)))
        << name;
  }
}

TEST(Reports, PerfsMayBeQuotedInMail) {
  const std::string report = Fixture("perf-report/children.txt");
  std::string quoted;
  for (const std::string_view line : Split(report, '\n'))
    quoted.append("> > ").append(line) += '\n';
  EXPECT_EQ(StackCosts(Read(quoted)), StackCosts(Read(report)));
}

/// The table in `text` with small letters in its headings, and its columns from right to left.
std::string Rearranged(std::string_view text) {
  std::string result;
  CsvSplitter splitter;
  for (bool in_table = false; !text.empty();) {
    const std::string_view line = TakeLine(text);
    const auto cells = splitter.Split(line, ',');
    for (auto cell = cells.rbegin(); cells.size() > 3 && cell != cells.rend(); ++cell) {
      result += '"';
      for (const char c : in_table ? std::string(*cell) : ToLower(*cell))
        result.append(c == '"' ? 2 : 1, c);
      result += "\",";
    }
    result.append(cells.size() > 3 ? "" : line) += '\n';
    in_table = cells.size() > 3;
  }
  return result;
}

TEST(Csv, ColumnsMayHaveAnyOrderAndCase) {
  for (const char* name :
       {"vtune/top-down.csv", "toplev/intervals.csv", "nvprof/summary.csv", "nsys/kernels.csv"}) {
    const Profile profile = Read(Rearranged(Fixture(name)), {}, {.strict = true});
    EXPECT_EQ(StackCosts(profile), StackCosts(ReadFixture(name))) << name;
    EXPECT_EQ(profile.info.finding, ReadFixture(name).info.finding) << name;
  }
}

TEST(Csv, AMissingColumnIsNamed) {
  EXPECT_THAT(ReadError("Time(%),Time,Calls\n%,us,\n100,2.5,1\n"),
              HasSubstr("lacks the column Name"));
  EXPECT_THAT(ReadError("Time (%),Total Time (ns),Name\n100,5,add\n"),
              HasSubstr("lacks the column Instances"));
  EXPECT_THAT(ReadError("Function Stack  CPU Time:Total  CPU Time:Self\n"),
              HasSubstr("-format csv"));
}

TEST(Massif, EverySnapshotIsAReadingOfTheHeap) {
  const Profile profile = Read(
      "time_unit: ms\nsnapshot=0\ntime=2\nmem_heap_B=10\nmem_heap_extra_B=8\nheap_tree=empty\n"
      "snapshot=1\ntime=5\nmem_heap_B=64\nmem_heap_extra_B=16\nheap_tree=peak\nn0: 64 (heap)\n",
      "", {.detail = {.timeline = true}});
  EXPECT_EQ(profile.activity.counters,
            (std::vector<CounterReading>{{kNoThread, "heap", "bytes", 2'000'000, 10},
                                         {kNoThread, "heap overhead", "bytes", 2'000'000, 8},
                                         {kNoThread, "heap", "bytes", 5'000'000, 64},
                                         {kNoThread, "heap overhead", "bytes", 5'000'000, 16}}));
}

}  // namespace fg::reports_test
