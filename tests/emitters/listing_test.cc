#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "emitters/emit_options.h"
#include "emitters/listing/annotate.h"
#include "model/builder.h"
#include "tests/parsers/perf_data_writer.h"
#include "tests/symbols/stack_dump.h"

namespace fg::listing_test {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using Place = std::pair<std::string, std::uint32_t>;

View ViewOfLines(const std::string& file,
                 const std::vector<std::pair<std::vector<Place>, int>>& stacks) {
  ProfileBuilder builder;
  const MetricId metric = builder.AddMetric({.name = "samples", .unit = "samples"});
  for (const auto& [places, value] : stacks) {
    StackId stack = kRootStack;
    for (const auto& [name, line] : places) {
      const FunctionId function = builder.AddFunction(name, kNoModule, builder.AddFile(file));
      stack = builder.AddStack(stack, builder.AddFrame({.function = function, .line = line}));
    }
    builder.AddSample({.stack = stack, .metric = metric, .value = value, .count = value});
  }
  return ViewOf(std::move(builder).Finish());
}

std::string List(const View& view, const ListingOptions& listing) {
  EmitOptions options;
  options.listing = listing;
  const std::string text = Emit(view, "list", options);
  return text.substr(text.find("\n\n") + 2);
}

TEST(SourceListing, ALineCountsOnceAStackAndNoCostIsLost) {
  const TempDir dir;
  const std::string file =
      dir.Write("walk.c", "void walk() {\r\n\twork();\r\n\twalk(); // \x1b[2J\r\n}\r\n");
  const View view = ViewOfLines(file, {{{{"walk", 3}, {"walk", 3}, {"walk", 2}, {"work", 9}}, 5},
                                       {{{"walk", 3}, {"walk", 3}}, 2},
                                       {{{"walk", 0}}, 1}});
  EXPECT_EQ(List(view, {.pattern = "^wal"}),
            "walk\n"
            "self 3 samples (37.5%), total 8 samples (100.0%)\n"
            "      self      total     line  " +
                file +
                "\n"
                "         .          .        1  void walk() {\n"
                "         .          5        2          work();\n"
                "         2          7        3          walk(); // \\x1b[2J\n"
                "         .          .        4  }\n"
                "         1          1        ?  (on no known line)\n");
}

TEST(SourceListing, FindsMovedSourcesAndSaysWhenTheyDoNotFit) {
  const TempDir dir;
  MustRun(dir, "mkdir src; seq 100 > src/a.c; echo other > a.c");
  const View view =
      ViewOfLines("/build/src/a.c", {{{{"f", 10}}, 1}, {{{"f", 50}}, 2}, {{{"g", 200}}, 3}});
  EXPECT_THAT(List(view, {.pattern = "f"}),
              ContainsRegex("--source-path.*\n +1 +1 +10\n +2 +2 +50\n"));
  EXPECT_THAT(List(view, {.pattern = "f", .source_paths = {dir.path()}}),
              ContainsRegex(" 14  14\n +\\.\\.\\.\n.* 46  46\n"));
  EXPECT_THAT(List(view, {.pattern = "g", .source_paths = {dir.path()}}), HasSubstr("is shorter"));
}

TEST(SourceListing, AnnotatesTheCostliestFunctionFirst) {
  const View view = ViewOfLines("/dev/zero", {{{{"main", 1}, {"hot", 7}}, 9}, {{{"main", 2}}, 1}});
  const auto functions = AnnotateSource(view, {}, [](FunctionId) { return true; });
  ASSERT_EQ(functions.size(), 2U);
  EXPECT_EQ(view.profile->functions[functions[0].function].name, "hot");
  EXPECT_EQ(functions[1].total, 10);
  EXPECT_EQ(functions[1].files.at(0).lines.at(0).total, 9);
}

TEST(Listing, SaysWhyThereIsNothingToList) {
  const TempDir dir;
  dir.Write("in", "main;parse 3\n");
  const auto complaint = [&](const std::string& flags) {
    const ProcessResult result = dir.Shell("fg-convert in " + flags);
    return fmt::format("{} {}", result.status, result.err);
  };
  EXPECT_THAT(complaint("--list prase"), ContainsRegex("^1 .*did you mean .parse"));
  EXPECT_THAT(complaint("--list parse"), ContainsRegex("^1 .*no lines were recorded"));
  EXPECT_THAT(complaint("--disasm parse"), ContainsRegex("^1 .*has no addresses"));
  EXPECT_THAT(complaint("--list '('"), ContainsRegex("^2 .*--list"));
  EXPECT_THAT(complaint("--list parse -o out.svg"), ContainsRegex("^2 .*writes text"));
}

// One sample in a real program: at the crash, in Inlined, in Leaf, called by Realigned.
class ListingOfBinary : public testing::Test {
 protected:
  void Prepare(const Toolchain& tools) {
    using namespace fake_perf;
    const auto object = ObjectFile::Open(BuildDumper(dir_, tools, "-g"));
    const StackDump dump(dir_, tools, "DIRECT=1");
    std::string records;
    for (const std::string_view line : Split(dump.maps, '\n')) {
      const std::optional<MappedRegion> map = ParseMapsLine(line);
      if (!map || !map->path.ends_with("/app")) continue;
      records += Mmap(1, 1, {map->start, map->end - map->start, map->offset}, map->path);
      bias_ = map->start - *object->AddressOfOffset(map->offset);
    }
    const std::uint64_t caller = tools.arch == Arch::kAarch64
                                     ? dump.registers.Get(30)
                                     : *dump.Memory().Word(dump.registers.sp());
    dir_.Write("perf.data",
               Pipe(records + SampleOf(2, 1, {PERF_CONTEXT_USER, dump.registers.pc(), caller})));
    const auto frame = [&](const std::string& name, std::uint64_t address) {
      return fmt::format("\t{:x} {}+{:#x} ({})\n", address, name,
                         address - bias_ - *object->FindSymbolValue(name), object->path());
    };
    dir_.Write("script", "app 1 2.0: 10 cpu-clock:\n" + frame("Leaf", dump.registers.pc()) +
                             frame("Realigned", caller));
  }

  std::string Convert(const std::string& arguments) const {
    return MustRun(dir_, "fg-convert " + arguments);
  }

  void ExpectCostsAtTheRightPlaces(const std::string& input) const {
    SCOPED_TRACE(input);
    EXPECT_THAT(Convert(input + " --list Realigned"),
                ContainsRegex("\\. +10 ns +[0-9]+ +Leaf\\(\\);"));
    EXPECT_THAT(Convert(input + " --list Leaf"), ContainsRegex("10 ns +[0-9]+ +Inlined\\(\\);"));
    EXPECT_THAT(Convert(input + " --disasm Realigned"),
                ContainsRegex("\\. +10 ns +[0-9a-f]+ +(call|bl) +[0-9a-f]+ <Leaf>"));
    EXPECT_THAT(Convert(input + " --disasm Leaf"),
                ContainsRegex("10 ns +10 ns +[0-9a-f]+ +(mov|str)"));
  }

  TempDir dir_;
  std::uint64_t bias_ = 0;
};

TEST_F(ListingOfBinary, FromPerfDataPerfScriptAndOurOwnFormat) {
  Prepare(kHostGcc);
  ExpectCostsAtTheRightPlaces("perf.data");
  ExpectCostsAtTheRightPlaces("perf.data --inline");
  ExpectCostsAtTheRightPlaces("script");
  EXPECT_THAT(Convert("perf.data --inline --list Inlined"),
              ContainsRegex("10 ns +10 ns +[0-9]+ +\\*nowhere"));
  EXPECT_THAT(Convert("perf.data --inline --disasm Inlined"), HasSubstr("Leaf  [app]"));
  Convert("perf.data -o kept.fgs");
  ExpectCostsAtTheRightPlaces("kept.fgs");
}

TEST_F(ListingOfBinary, FromTheLibraryWithDefaultOptions) {
  Prepare(kHostGcc);
  const View view = ViewOf(Read(ReadFile(dir_.Path("script")), "", {.detail = kSourceDetail}));
  EXPECT_THAT(Emit(view, "disasm"), ContainsRegex("10 ns +10 ns +[0-9a-f]+ +(mov|str)"));
  EXPECT_THAT(Emit(view, "list"), ContainsRegex("10 ns +[0-9]+ +Inlined\\(\\);"));
}

TEST_F(ListingOfBinary, FromAnotherProcessor) {
  if (!kArmGcc.Installed(dir_)) GTEST_SKIP() << "needs the aarch64 compiler and qemu";
  Prepare(kArmGcc);
  ExpectCostsAtTheRightPlaces("perf.data");
}

TEST_F(ListingOfBinary, AnotherBuildIsNotDisassembled) {
  Prepare(kHostGcc);
  Convert("perf.data -o kept.fgs; mv app old");
  BuildDumper(dir_, kHostGcc, "-g -O1");
  EXPECT_THAT(dir_.Shell("fg-convert kept.fgs --disasm Leaf").err, HasSubstr("not the build"));
  EXPECT_THAT(Convert("kept.fgs --disasm Leaf --binary old"), HasSubstr("10 ns"));
}

TEST(Listing, FromCallgrind) {
  const TempDir dir;
  if (dir.Shell("type valgrind").status != 0) GTEST_SKIP() << "needs valgrind";
  dir.Write("a.c",
            "volatile int sink;\nvoid Tick(void) { sink = 1; }\n"
            "int main(void) {\n  for (int i = 0; i < 7; ++i)\n    Tick();\n}\n");
  MustRun(dir,
          "gcc -gdwarf-4 a.c -o app;"
          "valgrind -q --tool=callgrind --dump-instr=yes --callgrind-out-file=out ./app");
  EXPECT_THAT(MustRun(dir, "fg-convert out --list '^main$'"),
              ContainsRegex(" 7 +[1-9][0-9] +5 +Tick"));
  const std::string assembly = MustRun(dir, "fg-convert out --disasm '^Tick$'");
  EXPECT_THAT(assembly, ContainsRegex(" 7 +7 +[0-9a-f]+ +ret"));
  EXPECT_THAT(assembly, Not(HasSubstr("main")));
}

}  // namespace fg::listing_test
