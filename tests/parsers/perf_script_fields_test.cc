// The fields of perf script -F that need hardware or a later perf, laid out as perf's source does.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/parsers/fixtures.h"

namespace fg::perf_script_fields_test {

const std::vector<std::string> kStarts = {"shop    7001    52.000100:        250 cycles: ",
                                          "shop    7001        250 cycles: ",
                                          "shop    7001    52.000100:        250 ",
                                          "shop       1/1              250 ",
                                          "shop    7001 U            250 ",
                                          "shop        250 ",
                                          "VM:  812 VCPU:001 shop    7001        250 "};

const std::vector<std::string> kPayloads = {
    "",
    fmt::format("{:16x}", 0x7ffc1000),
    fmt::format("{:16x} table+0x8 (/srv/shop)", 0x4000),
    fmt::format("{:16}{:16}{:16}", 300, 12, 4),
    fmt::format("  {:21} ", "jcc"),
    fmt::format("{:16x} |OP LOAD|LVL L1 hit|SNP None{:16}", 0x68100142, 35),
    " /system.slice/shop.service"};

const std::vector<std::string> kTrailers = {
    "",
    " 4K N/A",
    " /user.slice",
    " unknown",
    " ilen: 3 insn: 48 01 d8",
    "\t\tadd %rbx, %rax",
    " ABI:2    AX:0x1c    BX:0x0 ",
    " 0x401000/0x401020/P/-/-/3/COND/-  0x401100/0x401000/M/-/-/0//- ",
    " add(int, int)+0x4(/srv/shop)/main+0x9(/srv/shop)/P/-/-/3 ",
    fmt::format("{:16x} 2M", 0x1f000),
    " \t IPC: 0.52 (11/21) ",
    "\n\tadd+12:\n\t0000000000401000\tinsn: c3\t# PRED 3 cycles\n\t... not reaching sample ...",
    "\n      BPF output: 0000: 68 69 00 00 00 00 00 00  hi......\n      BPF string: \"hi\"",
    "\n|12       wait 1.500: done"};

void ExpectTwoSamples(const std::string& sample, const std::string& stack) {
  SCOPED_TRACE(sample);
  const Profile profile = Read(sample + sample);
  EXPECT_EQ(StackCosts(profile), (Costs{{stack, 500}}));
  EXPECT_EQ(profile.threads[profile.stacks().samples.front().thread].name, "shop");
  EXPECT_EQ(ModuleOf(profile, "price"), "/srv/shop");
  for (const Diagnostic& note : profile.diagnostics) {
    EXPECT_EQ(note.code, DiagnosticCode::kMissingDetail) << note.message;
  }
}

void ExpectInBothLayouts(const std::string& header, const std::string& trailer) {
  const std::string leaf = fmt::format("{:16x} price+0x4 (/srv/shop+0x1a2b)", 0x1a2b);
  const std::string root = fmt::format("{:16x} main (/srv/shop+0x2000)", 0x2000);
  ExpectTwoSamples(fmt::format("{} {}{}\n", header, leaf, trailer), "price");
  ExpectTwoSamples(fmt::format("{}\n\t{}\n\t{}\n{}\n", header, leaf, root, trailer), "main;price");
}

TEST(PerfScriptFields, NoneBeforeTheFramesIsTakenForThePeriod) {
  for (const std::string& start : kStarts) {
    for (const std::string& payload : kPayloads) ExpectInBothLayouts(start + payload, "");
  }
}

TEST(PerfScriptFields, NoneAfterTheFramesIsPartOfAName) {
  for (const std::string& start : kStarts) {
    for (const std::string& trailer : kTrailers) ExpectInBothLayouts(start, trailer);
  }
}

TEST(PerfScriptFields, MetricLinesAreNoSamples) {
  const Profile profile = Read(fmt::format(
      "{} {:16x} price (/srv/shop)\nshop    7001    52.000100: \tmetric:    0.50  insn per cycle\n",
      kStarts[0], 0x1a2b));
  EXPECT_EQ(profile.metrics.size(), 1U);
}

TEST(PerfScriptFields, SourceLineKeepsItsNumberBeforeOtherFields) {
  const Profile profile =
      Read(fmt::format("{} {:16x} price (/srv/shop)\n  cart.h:12 ilen: 3 4K\n", kStarts[0], 0x1a2b),
           "", {.detail = {.lines = true}});
  const Frame& leaf =
      profile.frames[profile.stacks().nodes[profile.stacks().samples[0].stack].frame];
  EXPECT_EQ(profile.files[leaf.file], "cart.h");
  EXPECT_EQ(leaf.line, 12U);
}

TEST(PerfScriptFields, AmbiguousLayoutsSaySo) {
  for (const std::string& sample :
       {fmt::format("{}{:16x} table (/srv/shop)\n", kStarts[0], 0x4000),
        fmt::format("{:16x}\n\t{:16x} price\n{:16x}\n", 0x4000, 0x1a2b, 0x1f000)}) {
    EXPECT_THAT(
        Read(sample + sample).diagnostics,
        testing::Contains(testing::Field(&Diagnostic::code, DiagnosticCode::kAmbiguousInput)))
        << sample;
  }
}

TEST(PerfScriptFields, ArmClustersAreOneEvent) {
  const auto sample = [](std::string_view event) {
    return fmt::format("shop 7001 52.000100: 250 {}: \n\t{:16x} price (/srv/shop)\n\n", event, 16);
  };
  const std::string little = sample("armv8_cortex_a53/cycles/u");
  const Profile profile = Read(little + sample("armv9_cortex_x2/cycles/u"));
  EXPECT_EQ(DefaultMetric(profile).name, "cycles:u");
  EXPECT_EQ(StackCosts(profile), (Costs{{"price", 500}}));
  EXPECT_EQ(Read(little).metrics.size(), 1U);
}

}  // namespace fg::perf_script_fields_test
