// Compiles and records the programs in planted/. Each case's problem must be the first finding, at
// its marked line, and its twin must not have it.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/text.h"
#include "emitters/emit_options.h"
#include "emitters/explain/explain.h"
#include "fgkit/filter.h"
#include "fgkit/read.h"
#include "tests/support.h"

namespace fg::planted_test {
namespace {

using explain::Finding;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kGcc = "g++";
constexpr const char* kClang = "clang++";
constexpr const char* kLibcxx = "clang++ -stdlib=libc++";

std::vector<Finding> FindingsOf(const Profile& profile, const Transforms& transforms = {}) {
  return ExplanationOf(MakeView(profile, transforms), {}).findings;
}

bool Has(const std::vector<Finding>& findings, std::string_view rule) {
  return std::ranges::count(findings, rule, &Finding::rule) > 0;
}

class Planted : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
#ifdef FGKIT_SANITIZED
    GTEST_SKIP() << "the planted programs are slow to record under a sanitizer";
#endif
    if (dir_.Shell("echo '#include <new>' | " + GetParam() + " -E -x c++ - >/dev/null").status != 0)
      GTEST_SKIP() << "needs " << GetParam();
  }

  void Compile(const std::string& name, const std::string& flags = "-O2") {
    source_ = SourcePath("tests/analysis/planted/" + name + ".cc");
    const ProcessResult built = dir_.Shell(
        fmt::format("{} -std=c++17 -g -pthread {} '{}' -o planted", GetParam(), flags, source_));
    ASSERT_EQ(built.status, 0) << built.err;
  }

  /// Timers would give too few samples.
  std::string CpuFlags() const {
    const bool has_perf = Contains(dir_.Shell("fg-record --doctor").out, "use the perf back end");
    return has_perf ? "-F 4000" : "-F 4000 --backend ptrace";
  }

  Profile Record(const std::string& flags, const std::string& command = "./planted") {
    run_ = dir_.Shell(fmt::format("fg-record {} -o run.fgs -- {}", flags, command));
    EXPECT_EQ(run_.status, 0) << run_.err;
    return ReadProfile(dir_.Path("run.fgs"));
  }

  std::set<std::uint32_t> MarkedLines(std::string_view rule) const {
    std::set<std::uint32_t> lines;
    const std::string text = ReadFile(source_);
    std::uint32_t number = 0;
    for (const std::string_view line : Split(text, '\n')) {
      ++number;
      if (line.ends_with(fmt::format("// planted: {}", rule))) lines.insert(number);
    }
    return lines;
  }

  void Check(const View& view, std::string_view name) const {
    SCOPED_TRACE(fmt::format("{}\n{}", name, Emit(view, "explain")));
    const std::vector<Finding> findings = ExplanationOf(view, {}).findings;
    if (ConsumeSuffix(name, ".fixed")) {
      EXPECT_FALSE(Has(findings, name));
      return;
    }
    ASSERT_FALSE(findings.empty());
    EXPECT_EQ(findings[0].rule, name);
    EXPECT_EQ(findings[0].at.file, source_);
    EXPECT_THAT(MarkedLines(name), testing::Contains(findings[0].at.line));
  }

  /// Checks each process of the last recording, and returns how many there were.
  int CheckEach(const Profile& profile, const std::set<std::string_view>& left_out = {}) const {
    int count = 0;
    for (std::string_view rest = run_.out; !rest.empty(); ++count) {
      std::string_view line = TakeLine(rest);
      const std::string_view name = TakeWord(line);
      if (left_out.contains(name)) continue;
      Check(MakeView(profile, {.processes = {std::string(Trim(line))}, .relative = true}), name);
    }
    return count;
  }

  TempDir dir_;
  std::string source_;
  ProcessResult run_;
};

std::string NameOf(const testing::TestParamInfo<std::string>& info) {
  return fmt::format("{}{}{}", info.param.starts_with(kGcc) ? "Gcc" : "Clang",
                     Contains(info.param, "libc++") ? "Libcxx" : "",
                     Contains(info.param, "no-inline") ? "NotInlined" : "");
}

using PlantedCpu = Planted;
INSTANTIATE_TEST_SUITE_P(With, PlantedCpu,
                         testing::Values(kGcc, kClang, kLibcxx, "g++ -fno-inline",
                                         "clang++ -stdlib=libc++ -fno-inline"),
                         NameOf);

TEST_P(PlantedCpu, EachProblemIsFirstAndNoTwinHasIt) {
  Compile("cpu");
  const Profile profile = Record(CpuFlags());
  // Only the kernel's frames show page faults, and tell large reads from small.
  const bool has_kernel = std::ranges::any_of(
      profile.functions, [](const Function& f) { return Contains(f.name, "handle_mm_fault"); });
  const std::set<std::string_view> blind = {"page-faults", "small-io.fixed"};
  EXPECT_EQ(CheckEach(profile, has_kernel ? std::set<std::string_view>() : blind), 32);
  EXPECT_FALSE(Has(FindingsOf(profile), "dynamic-linking"));
  EXPECT_TRUE(!Has(FindingsOf(profile), "profile-unoptimised") ||
              Contains(GetParam(), "no-inline"));
}

using PlantedElsewhere = Planted;
INSTANTIATE_TEST_SUITE_P(With, PlantedElsewhere, testing::Values(kGcc, kLibcxx), NameOf);

TEST_P(PlantedElsewhere, RegexInAnUnoptimisedBuild) {
  Compile("regex", "-O0");
  const Profile profile = Record(CpuFlags());
  EXPECT_EQ(CheckEach(profile), 2);
  EXPECT_THAT(run_.err, HasSubstr("fg-record: 1. "));
  EXPECT_THAT(run_.err, HasSubstr("compiling a regular expression, in Compile, at regex.cc:"));
  EXPECT_THAT(run_.err, HasSubstr("without optimisation"));
  // The twin is plain arithmetic, so only the debug information tells.
  EXPECT_TRUE(
      Has(FindingsOf(profile, {.focus = {"^Mix$"}, .relative = true}), "profile-unoptimised"));

  const Profile starts = Record(CpuFlags(), "sh -c 'for i in $(seq 60); do ./planted none; done'");
  EXPECT_EQ(FindingsOf(starts).at(0).rule, "dynamic-linking");
}

TEST_P(PlantedElsewhere, Waits) {
  Compile("waits");
  const Profile profile = Record("--waits -F 2000");
  const std::set<std::string_view> need_cores = {"serial-phase", "uneven-threads"};
  EXPECT_EQ(CheckEach(profile, profile.info.cpus == 1 ? need_cores : std::set<std::string_view>()),
            12);
}

TEST_P(PlantedElsewhere, Memory) {
  Compile("memory");
  for (const std::string name :
       {"memory-leak", "memory-growth", "memory-peak", "temporary-allocations"}) {
    Check(MakeView(Record("--heap", "./planted " + name), {}), name);
    Check(MakeView(Record("--heap", "./planted " + name + ".fixed"), {}), name + ".fixed");
    EXPECT_THAT(run_.err, Not(HasSubstr("fg-record: 1. ")));
  }
}

}  // namespace
}  // namespace fg::planted_test
