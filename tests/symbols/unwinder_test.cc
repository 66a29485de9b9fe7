#include "symbols/unwind/unwinder.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/parallel.h"
#include "base/text.h"
#include "symbols/process/process_table.h"
#include "symbols/unwind/cfi_table.h"
#include "tests/symbols/stack_dump.h"

namespace fg::unwinder_test {

constexpr std::string_view kThroughSignal =
    "Leaf Realigned Handler Compare Recurse Recurse Recurse main _start ";
constexpr std::string_view kDirect = "Leaf Realigned Recurse Recurse Recurse main _start ";

// The mappings of a dumped process.
class Target {
 public:
  explicit Target(const StackDump& dump) : processes_(modules_) {
    processes_.SetMaps(1, dump.maps);
    space_ = processes_.Snapshot(1);
  }

  /// The functions of the test program that are on the stack, innermost first.
  std::pair<std::string, StackEnd> Unwind(const Registers& registers,
                                          const StackMemory& memory) const {
    std::vector<CodeLocation> stack;
    const StackEnd end = Unwinder().Unwind(*space_, registers, memory, stack);
    std::string names;
    for (const CodeLocation& at : stack) {
      if (at.module == nullptr) continue;
      for (const SourceFrame& frame : at.module->Resolve(at.offset, SymbolDetail::kNames)) {
        const std::string word = std::string(frame.name) + " ";
        if ((" " + std::string(kThroughSignal)).find(" " + word) != std::string::npos)
          names += word;
      }
    }
    return {names, end};
  }

 private:
  ModuleSet modules_;
  ProcessTable processes_;
  std::shared_ptr<const AddressSpace> space_;
};

struct Build {
  std::string name;
  Toolchain tools;
  std::string flags;
};

void PrintTo(const Build& build, std::ostream* out) { *out << build.name; }

const std::string kNoEhFrame = "-fno-asynchronous-unwind-tables -fno-unwind-tables ";

class UnwindBuild : public testing::TestWithParam<Build> {};

TEST_P(UnwindBuild, ReachesTheEntryThroughLibcAndASignalHandler) {
  const TempDir dir;
  const Toolchain& tools = GetParam().tools;
  if (!tools.Installed(dir)) GTEST_SKIP() << "needs " << tools.compiler << " " << tools.runner;
  BuildDumper(dir, tools, GetParam().flags);
  const StackDump dump(dir, tools);

  const auto [names, end] = Target(dump).Unwind(dump.registers, dump.Memory());

  EXPECT_EQ(names, kThroughSignal);
  EXPECT_EQ(end, StackEnd::kComplete);
}

INSTANTIATE_TEST_SUITE_P(
    All, UnwindBuild,
    testing::Values(Build{"EhFrame", kHostGcc, "-fomit-frame-pointer"},
                    Build{"Static", kHostGcc, "-static"},
                    Build{"Clang", kHostClang, "-fomit-frame-pointer -no-pie"},
                    Build{"DebugFrame", kHostGcc, kNoEhFrame + "-g -gz -fomit-frame-pointer"},
                    Build{"ArmEhFrame", kArmGcc, "-fomit-frame-pointer"},
                    Build{"ArmStatic", kArmGcc, "-static"},
                    Build{"ArmSignedReturns", kArmGcc, "-mbranch-protection=pac-ret+leaf"},
                    Build{"ArmDebugFrame", kArmGcc, kNoEhFrame + "-g -fomit-frame-pointer"}),
    testing::PrintToStringParamName());

TEST(Unwind, FollowsFramePointersWhereThereIsNoCfi) {
  for (const Toolchain& tools : {kHostClang, kArmGcc}) {
    const TempDir dir;
    if (!tools.Installed(dir)) GTEST_SKIP() << "needs " << tools.compiler;
    BuildDumper(dir, tools, kNoEhFrame + "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer");
    const StackDump dump(dir, tools, "DIRECT=1");

    const auto [names, end] = Target(dump).Unwind(dump.registers, dump.Memory());

    EXPECT_EQ(names, kDirect) << tools.compiler;
    EXPECT_EQ(end, StackEnd::kComplete);
  }
}

TEST(Unwind, LeavesAStubThatHasNeitherCfiNorAFrame) {
  if (kHostArch != Arch::kX86_64) GTEST_SKIP() << "the stub is x86-64 assembly";
  const TempDir dir;
  dir.Write("leaf.s",
            ".globl Leaf\n.type Leaf, @function\nLeaf: nop\nmovl $0, 0\n.size Leaf, .-Leaf\n");
  BuildDumper(dir, kHostGcc, "leaf.s -Wl,--allow-multiple-definition");
  const StackDump dump(dir, kHostGcc);
  EXPECT_EQ(Target(dump).Unwind(dump.registers, dump.Memory()).first, kThroughSignal);
}

class UnwindDump : public testing::Test {
 protected:
  TempDir dir_;
  std::string program_ = BuildDumper(dir_, kHostGcc, "");
  StackDump dump_{dir_, kHostGcc};
  Target target_{dump_};
};

TEST_F(UnwindDump, AShortCopyGivesTheInnerFramesAndSaysSo) {
  for (std::size_t size = 0; size < dump_.stack.size(); size += 20) {
    StackMemory memory = dump_.Memory();
    memory.copy = memory.copy.first(size);

    const auto [names, end] = target_.Unwind(dump_.registers, memory);

    EXPECT_THAT(std::string(kThroughSignal), testing::StartsWith(names));
    EXPECT_EQ(end, names == kThroughSignal ? StackEnd::kComplete : StackEnd::kCut) << size;
  }
}

TEST_F(UnwindDump, ReadsMemoryThroughACallback) {
  const StackMemory copy = dump_.Memory();
  const StackMemory memory = {.read = [&](std::uint64_t address) { return copy.Word(address); }};
  EXPECT_EQ(target_.Unwind(dump_.registers, memory).first, kThroughSignal);
}

TEST_F(UnwindDump, ThreadsShareModules) {
  ParallelFor(16, 4, [&](std::size_t) {
    EXPECT_EQ(target_.Unwind(dump_.registers, dump_.Memory()).first, kThroughSignal);
  });
}

TEST_F(UnwindDump, AScrambledStackStillEnds) {
  std::mt19937_64 random(1);
  const std::size_t words = dump_.stack.size() / 8;
  for (int round = 0; round < 300; ++round) {
    const std::string word = dump_.stack.substr(random() % words * 8, 8);
    dump_.stack.replace(random() % words * 8, 8, word);
    EXPECT_THAT(target_.Unwind(dump_.registers, dump_.Memory()).first, testing::StartsWith("Leaf"));
  }
}

TEST(Unwind, StripsSignaturesForEachSizeOfAddressSpace) {
  for (const unsigned bits : {39U, 42U, 48U, 52U}) {
    const std::uint64_t top = std::uint64_t{1} << bits;
    const std::uint64_t signature = (std::uint64_t{1} << 55U) - top;
    ModuleSet modules;
    AddressSpace space;
    space.Map({top - 0x9000, top - 0x8000, 0, modules.Get({.path = "/gone"})});
    Registers registers(Arch::kAarch64, top - 0x8f00);
    registers.Set(registers.sp_number(), top - 0x100);
    registers.Set(registers.fp_number(), top - 0x100);
    const std::array<std::uint64_t, 2> record = {0, (top - 0x8800) | signature};
    std::vector<CodeLocation> stack;
    Unwinder().Unwind(space, registers, {top - 0x100, std::as_bytes(std::span(record))}, stack);
    ASSERT_EQ(stack.size(), 2U) << bits;
    EXPECT_EQ(stack[1].offset, 0x7ffU);
  }
}

TEST(EhFrame, ReadsMostRulesAndEachAsLibdwDoes) {
  const TempDir dir;
  for (const Toolchain& tools : {kHostGcc, kArmGcc}) {
    if (!tools.Installed(dir)) continue;
    for (const std::string library : {"libc.so.6", "libstdc++.so.6"}) {
      const std::string path(Trim(MustRun(dir, tools.compiler + " -print-file-name=" + library)));
      const ElfFile file(path);
      const EhFrame direct(file);
      const CfiTable table(file, [] { return nullptr; });
      const GElf_Shdr& text = file.FindSection(".text")->header;
      int covered = 0;
      int read = 0;
      for (auto at = text.sh_addr; at < text.sh_addr + text.sh_size; at += 37) {
        const std::optional<FrameRule> expected = table.FindWithLibdw(at);
        RuleReach reach;
        const std::optional<FrameRule> rule = direct.Find(at, &reach);
        covered += expected ? 1 : 0;
        read += rule ? 1 : 0;
        ASSERT_TRUE(!rule || rule == expected) << fmt::format("{} at {:#x}", path, at);
        if (!rule || reach.after == 0) continue;
        for (const auto end : {at - reach.before, at + reach.after - 1})
          ASSERT_TRUE(table.FindWithLibdw(end) == rule) << fmt::format("{} at {:#x}", path, end);
      }
      EXPECT_GT(read, covered * 0.95) << path;
    }
  }
}

TEST(CfiTable, LibdwFindsEntriesInAFileLinkedByGold) {
  const TempDir dir;
  if (dir.Shell("type ld.gold").status != 0) GTEST_SKIP() << "needs gold";
  const auto object = ObjectFile::Open(BuildDumper(dir, kHostGcc, "-fuse-ld=gold"));
  const std::uint64_t leaf = *object->FindSymbolValue("Leaf");
  ASSERT_TRUE(object->cfi().Find(leaf).has_value());
  EXPECT_EQ(object->cfi().FindWithLibdw(leaf), object->cfi().Find(leaf));
  EXPECT_TRUE(object->cfi().Find(object->entry() + 8).value_or(FrameRule{}).outermost);
}

TEST(Registers, EveryKernelLayoutAgreesOnX86) {
  // ax bx cx dx si di bp sp ip, then r8 to r15
  const std::array<std::uint64_t, 17> perf = {0, 3, 2,  1,  4,  5,  6,  7, 99,
                                              8, 9, 10, 11, 12, 13, 14, 15};
  // r15 r14 r13 r12 bp bx r11 r10 r9 r8 ax cx dx si di orig_ax ip cs flags sp
  const std::array<std::uint64_t, 20> ptrace = {15, 14, 13, 12, 6, 3,  11, 10, 9,  8,
                                                0,  2,  1,  4,  5, 77, 99, 77, 77, 7};
  EXPECT_EQ(PerfRegisterMask(Arch::kX86_64), 0xff01ffU);
  for (const Registers& registers :
       {RegistersFromPerf(Arch::kX86_64, 0xff01ff, std::as_bytes(std::span(perf))),
        RegistersFromPtrace(Arch::kX86_64, ptrace)}) {
    EXPECT_EQ(registers.pc(), 99U);
    for (unsigned number = 0; number < 16; ++number) EXPECT_EQ(registers.Get(number), number);
    EXPECT_FALSE(registers.Has(16));
  }
}

}  // namespace fg::unwinder_test
