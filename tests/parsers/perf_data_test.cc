#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/text.h"
#include "model/metrics.h"
#include "parsers/perf_data/workload.h"
#include "symbols/process/perf_event.h"
#include "tests/parsers/perf_data_writer.h"
#include "tests/symbols/stack_dump.h"

namespace fg::perf_data_test {

using namespace fake_perf;
using testing::HasSubstr;
using testing::Key;

constexpr std::uint64_t kUser = PERF_CONTEXT_USER;
constexpr std::uint64_t kKernel = PERF_CONTEXT_KERNEL;

std::string Notes(const Profile& profile) { return Join(profile.notes, "\n"); }

// Two processes with remapping, in the order that two processors' buffers might give.
std::string TwoProcesses() {
  return SampleOf(5, 1, {kUser, 0x1010, 0x2010}) + SampleOf(8, 2, {kUser, 0x1010}) +
         SampleOf(9, 1, {kUser, 0x1010, 0x9999}) + Comm(1, 1, "shell") +
         Mmap(2, 1, {0x1000, 0x2000, 0}, "/gone/old") + Round() + Fork(6, 1, 2) +
         Mmap(7, 1, {0x1000, 0x1000, 0}, "/gone/new") + Comm(10, 2, "child") +
         SampleOf(11, 2, {kUser, 0x2010}) + Round();
}

const Costs kTwoProcesses = {{"[old];[old]", 10}, {"[old]", 20}, {"[unknown];[new]", 10}};

TEST(PerfData, PlaysRecordsInTimeOrder) {
  const Profile profile = Read(Pipe(TwoProcesses()), "", {.detail = {.timeline = true}});
  EXPECT_EQ(StackCosts(profile), kTwoProcesses);
  std::string threads;
  for (const Moment& moment : profile.stacks().timeline) {
    const Thread& thread = profile.threads[moment.sample.thread];
    threads += fmt::format("{} {}/{}, ", moment.time, thread.name, *thread.pid);
  }
  EXPECT_EQ(threads, "5 shell/1, 8 shell/2, 9 shell/1, 11 child/2, ");
  EXPECT_EQ(profile.metrics[MetricId{0}].unit, "nanoseconds");
  EXPECT_THAT(Notes(profile), HasSubstr("cannot open /gone/old"));
}

// The same made-up recording of two events in each wrapping.
TEST(PerfData, ReadsEventNamesAndBuildIdsFromEachWrapping) {
  for (const std::string name : {"file", "compressed", "pipe"}) {
    const Profile profile = Read(ReadFile(SourcePath("tests/data/perf-data/" + name + ".data")));
    EXPECT_EQ(profile.metrics[profile.info.default_metric].name, "cpu-clock:u");
    EXPECT_EQ(StackCosts(profile), (Costs{{"[app];[libwork.so]", 500}}));
    EXPECT_EQ(StackCosts(profile, "faults"), (Costs{{"[app];[libwork.so]", 3}}));
    EXPECT_EQ(profile.modules[ModuleId{1}],
              (Module{"/opt/demo/app", "0102030405060708090a0b0c0d0e0f1011121314", ModuleKind::kOwn,
                      true}));
  }
}

TEST(PerfData, GarbageInAUserChainIsNoMarker) {
  const std::string records = Mmap(1, 1, {0x1000, 0x1000, 0}, "/gone/a") +
                              SampleOf(2, 1, {kUser, 0x1010, UINT64_MAX, 0x1020});
  EXPECT_EQ(StackCosts(Read(Pipe(records))), (Costs{{"[a];[unknown];[a]", 10}}));
}

TEST(PerfData, ReadsAKilledRecordingAsFarAsItGoes) {
  const std::string bytes = UnfinishedFile(TwoProcesses() + SampleOf(12, 1, {}).substr(0, 20));
  const Profile profile = Read(bytes);
  EXPECT_EQ(StackCosts(profile), kTwoProcesses);
  EXPECT_THAT(Notes(profile), HasSubstr("perf was killed"));
  EXPECT_THAT(ReadError(bytes, "", {.strict = true}), HasSubstr("the last record is cut short"));
}

TEST(PerfData, CompressedRecordsMayStraddleTheirWrappers) {
  const std::string packed = RunTool({"zstd", "-c"}, TwoProcesses()).out;
  for (const bool padded : {false, true}) {
    std::string records;
    for (std::size_t at = 0; at < packed.size(); at += 13) {
      const std::string part = packed.substr(at, 13);
      records +=
          padded ? Record(83, 0, Raw(Words{part.size()}) + Padded(part)) : Record(81, 0, part);
    }
    EXPECT_EQ(StackCosts(Read(Pipe(records))), kTwoProcesses);
  }
}

TEST(PerfData, SkipsTracepointFormats) {
  const std::string formats = Record(66, 0, Raw(Words{16})) + std::string(16, 'x');
  EXPECT_EQ(StackCosts(Read(Pipe(formats + TwoProcesses()))), kTwoProcesses);
}

TEST(PerfData, CountsLostSamplesOnceAndDamagedOnes) {
  const Profile profile =
      Read(Pipe(TwoProcesses() + Record(PERF_RECORD_LOST, 0, Raw(Words{1, 7, 0, 20})) +
                Record(PERF_RECORD_LOST_SAMPLES, 0, Raw(Words{7, 0, 21})) +
                Record(PERF_RECORD_SAMPLE, 0, Raw(Words{0, 0, 22, 10, 1000}))));
  EXPECT_EQ(profile.info.lost_samples, 7);
  EXPECT_EQ(StackCosts(profile), kTwoProcesses);
  EXPECT_THAT(Notes(profile), HasSubstr("a record of type 9 is damaged"));
}

TEST(PerfData, SamplesThatAFilterDroppedAreNotLost) {
  const Profile profile =
      Read(Pipe(TwoProcesses() + Record(PERF_RECORD_LOST_SAMPLES, 1U << 15, Raw(Words{70, 0, 0}))));
  EXPECT_EQ(profile.info.lost_samples, 0);
  EXPECT_THAT(Notes(profile), HasSubstr("--filter left out 70 samples"));
}

TEST(PerfData, NamesBpfProgramsByTheirRecords) {
  const auto program = [](std::uint64_t time, const std::string& name) {
    return Record(PERF_RECORD_KSYMBOL, 0,
                  Raw(Words{0xffffffffc0001000, Pair(0x100, PERF_RECORD_KSYMBOL_TYPE_BPF)}) +
                      Padded(name) + Raw(Words{0, time}));
  };
  const Words chain = {kKernel, 0xffffffffc0001010};
  const Profile profile = Read(Pipe(program(1, "bpf_prog_1_old") + SampleOf(2, 1, chain) +
                                    program(3, "bpf_prog_2_new") + SampleOf(4, 1, chain)));
  EXPECT_EQ(StackCosts(profile), (Costs{{"bpf_prog_1_old", 10}, {"bpf_prog_2_new", 10}}));
  EXPECT_EQ(profile.modules[ModuleId{1}], (Module{"[bpf]", "", ModuleKind::kKernel}));
  EXPECT_THAT(Advice(profile, ""), testing::IsEmpty());
}

TEST(PerfData, TakesOffCpuWaitsFromThePayloadWithTheirIdsInEitherOrder) {
  perf_event_attr attr = ClockAttr();
  attr.config = PERF_COUNT_SW_BPF_OUTPUT;
  attr.sample_type |= PERF_SAMPLE_RAW;
  const auto wait = [](std::uint64_t time, const Words& payload) {
    const auto size = static_cast<std::uint32_t>(payload.size() * 8 + 4);
    return SampleOf(time, 99, {}, Raw(size) + Raw(payload) + Raw(std::uint32_t{0}));
  };
  const Profile profile = Read(Pipe(
      Record(78, 0, Raw(Words{2, 1}) + Padded("offcpu-time")) +
          Mmap(1, 7, {0x1000, 0x1000, 0}, "/gone/a") + Mmap(1, 7, {0x2000, 0x1000, 0}, "/gone/b") +
          wait(2, {Pair(8, 7), 900, 3, kUser, 0x2010, 0x1010, 0}) + wait(3, {Pair(7, 8), 1, 99}) +
          wait(UINT64_MAX << 32, {Pair(7, 8), 50, 2, kUser, 0x1010, 0}),
      attr));
  EXPECT_EQ(StackCosts(profile), (Costs{{"[a];[b]", 900}, {"[a]", 50}}));
  EXPECT_EQ(profile.metrics[MetricId{0}].kind, MetricKind::kWait);
  for (const Sample& sample : profile.stacks().samples) {
    EXPECT_EQ(profile.threads[sample.thread].tid, 8);
  }
  EXPECT_THAT(Notes(profile), HasSubstr("is damaged"));
}

TEST(PerfData, FindsTheStackAfterVectorRegisters) {
  const PerfLayout layout = {.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                             .sample_regs_user = 1};
  for (const Words& sizes : {Words{1, 2, 1, 1}, Words{0x0001'0001'0002'0001}}) {
    const std::string record = Record(
        PERF_RECORD_SAMPLE, 0,
        Raw(Words{PERF_SAMPLE_REGS_ABI_64 | 4U, 11}) + Raw(sizes) + Raw(Words{7, 7, 7, 8, 22, 8}));
    const PerfSample sample = DecodePerfSample(layout, AsBytes(record)).value();
    EXPECT_EQ(FieldReader(sample.user_registers).Word(), 11U);
    EXPECT_EQ(FieldReader(sample.user_stack).Word(), 22U);
  }
}

TEST(PerfData, FindsTheCommandAmongPerfsArguments) {
  const auto workload = [](std::string_view line) {
    const std::vector<std::string_view> words = SplitWords(line);
    const std::vector<std::string> arguments(words.begin(), words.end());
    return fmt::format("{}", fmt::join(perf_data::WorkloadOf(arguments), " "));
  };
  EXPECT_EQ(workload("perf record -gF 99 -o app --call-graph dwarf -z app -- -x"), "app -- -x");
  EXPECT_EQ(workload("perf record -ecpu-clock --output=a -a -- sleep 1"), "sleep 1");
  EXPECT_EQ(workload("perf record -p 12"), "");
  EXPECT_EQ(workload("perf inject -i a"), "");
}

TEST(PerfData, KeepsTheDateAndTheLivesAndStatesOfThreads) {
  constexpr std::uint16_t kOut = PERF_RECORD_MISC_SWITCH_OUT;
  const auto turn = [](std::uint64_t time, std::uint16_t misc) {
    return Record(PERF_RECORD_SWITCH, misc, Raw(Words{Pair(2, 2), time}));
  };
  const std::string bytes = Pipe(
      Feature(3, "db1") + Record(80, 0, Raw(Words{29, Pair(1, 1), 5000, 4})) + Fork(10, 1, 2) +
      turn(12, 0) + SampleOf(13, 2, {}) + turn(15, kOut | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) +
      turn(19, 0) + turn(20, kOut) + turn(30, 0) +
      Record(PERF_RECORD_EXIT, 0, Raw(Words{Pair(2, 1), Pair(2, 1), 35, Pair(2, 2), 35})));
  const Profile profile = Read(bytes, "", {.detail = {.timeline = true}});
  EXPECT_EQ(profile.info.host, "db1");
  EXPECT_EQ(profile.info.start_time, 5006);
  EXPECT_EQ(profile.info.elapsed, 25);
  const ThreadId thread{1};
  EXPECT_EQ(profile.activity.lives, (std::vector<ThreadLife>{{thread, 10, 35}}));
  using enum ThreadState;
  EXPECT_EQ(profile.activity.states, (std::vector<StateSpan>{{thread, kRunnable, 10, 2},
                                                             {thread, kRunning, 12, 3},
                                                             {thread, kRunnable, 15, 4},
                                                             {thread, kRunning, 19, 1},
                                                             {thread, kBlocked, 20, 10},
                                                             {thread, kRunning, 30, 5}}));
  EXPECT_THAT(Read(bytes).activity.states, testing::IsEmpty());
}

TEST(PerfData, RefusesByNameWhatOnlyPerfDecodes) {
  const std::string trace = ReadError(Pipe(Record(70, 0, Raw(Words{1}))));
  EXPECT_THAT(trace, HasSubstr("Intel Processor Trace"));
  EXPECT_THAT(trace, HasSubstr("perf script -i input --itrace"));
  EXPECT_THAT(ReadError("2ELIFREP" + Raw(Words{0})), HasSubstr("big-endian"));
  EXPECT_THAT(ReadError(Pipe(Record(80, 0, Raw(Words{24, 1})))), HasSubstr("--threads"));
  EXPECT_THAT(ReadError(Pipe(Record(76, 0, ""))), HasSubstr("perf stat record"));
  EXPECT_THAT(ReadError(Pipe("")), HasSubstr("perf took no samples"));
}

TEST(PerfData, NamesAnotherKernelOnlyFromItsOwnSymbols) {
  const TempDir dir;
  const std::string bytes = Pipe(Feature(4, "0.1-elsewhere") +
                                 Mmap(0, 0, {0xffffffff81000000, 0x1000000, 0xffffffff81000000},
                                      "[kernel.kallsyms]_text", PERF_RECORD_MISC_KERNEL) +
                                 SampleOf(1, 1, {kKernel, 0xffffffff81000100, 0xffffffff81000100}));
  EXPECT_THAT(Notes(Read(bytes)), HasSubstr("--kallsyms"));
  EXPECT_EQ(StackCosts(Read(bytes)), (Costs{{"[kernel.kallsyms];[kernel.kallsyms]", 10}}));

  // From another boot. The return address is just past its function, which never returns.
  const std::string moved = dir.Write("kallsyms",
                                      "ffffffff92000000 T _text\nffffffff92000080 t caller\n"
                                      "ffffffff92000100 t callee\n");
  EXPECT_EQ(StackCosts(Read(bytes, "", {.kallsyms = moved})), (Costs{{"caller;callee", 10}}));
}

TEST(PerfData, NamesGeneratedCodeFromItsMap) {
  const TempDir dir;
  MustRun(dir, "mkdir tmp; echo '7000 20 JS:*render app.js:3' > tmp/perf-5.map");
  const std::string bytes = Pipe(Mmap(1, 5, {0x7000, 0x1000, 0x7000}, "//anon") +
                                 SampleOf(2, 5, {kUser, 0x7010, 0x7800}));
  EXPECT_EQ(StackCosts(Read(bytes, "", {.symfs = dir.path()})),
            (Costs{{"[perf-5.map];JS:*render app.js:3", 10}}));
}

TEST(PerfData, TakesCallsFromTheLastBranchRecord) {
  perf_event_attr attr = ClockAttr();
  attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
  attr.branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_HW_INDEX;
  const std::string records = Mmap(1, 1, {0x1000, 0x1000, 0}, "/gone/a") +
                              Mmap(1, 1, {0x2000, 0x1000, 0}, "/gone/b") +
                              SampleOf(2, 1, {kUser, 0x1010, 0x9999},
                                       Raw(Words{2, 0, 0x2010, 0x1000, 0, 0x1050, 0x2000, 0}));
  EXPECT_EQ(StackCosts(Read(Pipe(records, attr))), (Costs{{"[a];[b];[a]", 10}}));
}

TEST(PerfData, DamageGivesAProfileOrAnError) {
  std::mt19937 random(1);
  int readable = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string bytes = round % 2 == 0 ? Pipe(TwoProcesses()) : UnfinishedFile(TwoProcesses());
    for (int i = 0; i < 3; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    readable += ReadError(bytes, "perf-data", {.jobs = 2}).empty() ? 1 : 0;
  }
  EXPECT_GT(readable, 500);
}

// A real aarch64 stack, from a machine whose files are under a symfs.
class PerfDataFromArm : public testing::Test {
 protected:
  void SetUp() override {
    if (!kArmGcc.Installed(dir_)) GTEST_SKIP() << "needs the aarch64 compiler and qemu";
    BuildDumper(dir_, kArmGcc, "-g -static");
    dump_.emplace(dir_, kArmGcc, "DIRECT=1");
    records_ = Feature(6, "aarch64");
    for (const std::string_view line : Split(dump_->maps, '\n')) {
      const std::optional<MappedRegion> map = ParseMapsLine(line);
      if (!map || !map->path.ends_with("/app")) continue;
      records_ += Mmap(1, 1, {map->start, map->end - map->start, map->offset}, "/app");
    }
  }

  TempDir dir_;
  std::optional<StackDump> dump_;
  std::string records_;
  perf_event_attr attr_ = ClockAttr();
};

TEST_F(PerfDataFromArm, UnwindsDwarfStacks) {
  attr_.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr_.sample_regs_user = 0x1ffffffff;
  const std::string size = Raw(Words{dump_->stack.size()});
  records_ += SampleOf(
      2, 1, {},
      Raw(Words{PERF_SAMPLE_REGS_ABI_64}) + Raw(dump_->words) + size + dump_->stack + size);
  const Profile profile = Read(Pipe(records_, attr_), "", {.symfs = dir_.path()});
  EXPECT_THAT(StackCosts(profile),
              testing::ElementsAre(Key(testing::MatchesRegex(
                  "_start;.*;main;Recurse;Recurse;Recurse;Realigned;Leaf;Inlined"))));
  EXPECT_EQ(CutCostOf(profile, MetricId{0}), 0);
}

TEST_F(PerfDataFromArm, FindsALeafsCallerInTheLinkRegister) {
  attr_.sample_type |= PERF_SAMPLE_REGS_USER;
  attr_.sample_regs_user = 1U << 30;
  const std::uint64_t walked = *dump_->Memory().Word(dump_->registers.Get(29) + 8);
  records_ += SampleOf(2, 1, {kUser, dump_->registers.pc(), walked},
                       Raw(Words{PERF_SAMPLE_REGS_ABI_64, dump_->registers.Get(30)}));
  EXPECT_EQ(StackCosts(Read(Pipe(records_, attr_), "", {.symfs = dir_.path()})),
            (Costs{{"Recurse;Realigned;Leaf", 10}}));
}

}  // namespace fg::perf_data_test
