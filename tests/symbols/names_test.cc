// From an address to its names: tables, mappings, binaries and their debug files.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>
#include <random>

#include "base/text.h"
#include "symbols/elf/file_image.h"
#include "symbols/process/process_table.h"
#include "symbols/runtimes/jit_map.h"
#include "symbols/runtimes/kallsyms.h"
#include "symbols/unwind/cfi_table.h"
#include "tests/symbols/stack_dump.h"

namespace fg::names_test {

using testing::HasSubstr;

std::string NameAt(const SymbolTable& table, std::uint64_t address) {
  const Symbol* const symbol = table.Find(address);
  return symbol == nullptr ? "" : std::string(symbol->name);
}

TEST(SymbolTable, TheLaterOfOverlappingSymbolsWins) {
  constexpr std::string_view kLetters = "abcdefgh";
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<Symbol> symbols;
    std::vector<std::string> expected(64);
    for (std::size_t i = 0; i < kLetters.size(); ++i) {
      const std::uint64_t start = random() % 40;
      symbols.push_back({start, start + random() % 20, kLetters.substr(i, 1)});
      for (auto at = start; at < symbols.back().end; ++at) expected[at] = symbols.back().name;
    }
    const SymbolTable table(symbols);
    for (std::size_t at = 0; at < expected.size(); ++at) ASSERT_EQ(NameAt(table, at), expected[at]);
  }
}

TEST(JitMap, NamesMayHaveSpacesAndCodeMayBeReplaced) {
  const SymbolTable table =
      ParseJitMap("1000 100 JS:~old a.js:1\r\nnonsense\n0x1080 0x10 JS:*new a.js:2\n2000 8");
  EXPECT_EQ(NameAt(table, 0x1000), "JS:~old a.js:1");
  EXPECT_EQ(NameAt(table, 0x1088), "JS:*new a.js:2");
  EXPECT_EQ(NameAt(table, 0x1100), "");
  EXPECT_EQ(NameAt(table, 0x2000), "");
}

TEST(Kallsyms, ASymbolReachesToTheNextButNotAcrossAGap) {
  const Kallsyms kernel(
      "0000000000000000 A percpu\nffffffff81000000 T _text\nffffffff81000000 T startup\r\n"
      "ffffffff81000100 t last\nffffffff82000000 D data\n"
      "ffffffffc0000040 t remove\t[ext4]\nffffffffc0000000 t probe\t[ext4]\n");
  EXPECT_TRUE(kernel.usable());
  EXPECT_EQ(kernel.AddressOf("_text"), 0xffffffff81000000);
  EXPECT_EQ(kernel.NameAt(0xffffffff80ffffff), "");
  EXPECT_EQ(kernel.NameAt(0xffffffff810000ff), "startup");
  EXPECT_EQ(kernel.NameAt(0xffffffff81000100), "last");
  EXPECT_EQ(kernel.NameAt(0xffffffff81800000), "");
  EXPECT_EQ(kernel.NameAt(0xffffffff82000000), "");
  EXPECT_EQ(kernel.NameAt(0xffffffffc0000010), "probe");
  EXPECT_EQ(kernel.NameAt(0xffffffffc0000040), "remove");
  EXPECT_FALSE(Kallsyms("0000000000000000 T hidden\n").usable());
  EXPECT_FALSE(Kallsyms("").usable());
}

TEST(ProcessTable, FollowsRemappingAndForks) {
  ModuleSet modules;
  ProcessTable processes(modules);
  const auto at = [](const AddressSpace& space, std::uint64_t address) {
    const CodeLocation location = space.Locate(address);
    return fmt::format("{}+{:x}", location.module ? location.module->path() : "", location.offset);
  };
  processes.SetMaps(1,
                    "1000-5000 r-xp 00002000 08:01 7   /my app (deleted)\n"
                    "5000-6000 rw-p 00000000 08:01 7   /data\n7000-8000 rwxp 00000000 00:00 0\n");
  processes.SetName(1, 1, "parent");
  const auto before = processes.Snapshot(1);
  processes.Fork(1, 1, 2, 2);
  processes.Map(1, {.start = 0x2000, .end = 0x3000, .path = "/plugin"});

  EXPECT_EQ(at(*processes.Snapshot(1), 0x1fff), "/my app+2fff");
  EXPECT_EQ(at(*processes.Snapshot(1), 0x2000), "/plugin+0");
  EXPECT_EQ(at(*processes.Snapshot(1), 0x3000), "/my app+4000");
  EXPECT_EQ(at(*processes.Snapshot(1), 0x5000), "+5000");
  EXPECT_EQ(at(*processes.Snapshot(1), 0x7001), "/tmp/perf-1.map+7001");
  EXPECT_EQ(at(*before, 0x2000), "/my app+3000");
  EXPECT_EQ(at(*processes.Snapshot(2), 0x2000), "/my app+3000");
  EXPECT_EQ(processes.Name(2, 2), "parent");
  EXPECT_EQ(processes.Name(3, 4), ":4");
}

TEST(ProcessTable, ForgetsProcessesLongAfterTheyExit) {
  ModuleSet modules;
  ProcessTable processes(modules);
  processes.SetName(1, 1, "sh");
  for (int pid = 2; pid < 5000; ++pid) {
    processes.Fork(1, 1, pid, pid);
    processes.Exit(pid, pid);
    if (pid == 10) processes.Fork(1, 1, 3, 3);  // The number is used again.
  }
  EXPECT_EQ(processes.Name(2, 2), ":2");
  EXPECT_EQ(processes.Name(3, 3), "sh");
  EXPECT_EQ(processes.Name(4999, 4999), "sh");
}

// Every "function:line" chain in the symbol Leaf, innermost first.
std::vector<std::string> ChainsInLeaf(const ObjectFile& object, SymbolDetail detail) {
  const std::optional<std::uint64_t> start = object.FindSymbolValue("Leaf");
  if (!start) return {};
  std::vector<std::string> chains;
  for (auto at = *start; at < object.symbols().Find(*start)->end; ++at) {
    std::string& chain = chains.emplace_back();
    for (const SourceFrame& frame : object.Resolve(at, detail)) {
      chain += fmt::format("{}{}:{}:{} ", frame.inlined ? "inlined " : "", frame.name,
                           Basename(frame.file), frame.line);
    }
  }
  return chains;
}

std::string InLine(std::string_view function, std::string_view marker) {
  const std::string source = ReadFile(SourcePath("tests/symbols/programs/dump_stack.c"));
  const auto line = std::ranges::count(source.substr(0, source.find(marker)), '\n') + 1;
  return fmt::format("{}:dump_stack.c:{} ", function, line);
}

void ExpectFullDetail(const ObjectFile& object) {
  const std::string call = InLine("Leaf", "The inlined call");
  EXPECT_THAT(ChainsInLeaf(object, SymbolDetail::kInlines),
              testing::Contains(InLine("inlined Inlined", "The crash") + call));
  EXPECT_THAT(ChainsInLeaf(object, SymbolDetail::kLines), testing::Contains(call));
  EXPECT_THAT(ChainsInLeaf(object, SymbolDetail::kNames), testing::Each("Leaf::0 "));
}

TEST(ObjectFile, GivesLinesAndInlinedCallsForEachKindOfDwarf) {
  const std::vector<std::pair<Toolchain, std::string>> builds = {
      {kHostGcc, "-gdwarf-4"}, {kHostGcc, "-gdwarf-5 -gz"}, {kHostGcc, "-g -gsplit-dwarf"},
      {kHostGcc, "-g -flto"},  {kHostClang, "-gdwarf-5"},   {kArmGcc, "-g"}};
  for (const auto& [tools, flags] : builds) {
    SCOPED_TRACE(tools.compiler + " " + flags);
    const TempDir dir;
    if (tools.Installed(dir)) ExpectFullDetail(*ObjectFile::Open(BuildDumper(dir, tools, flags)));
  }
}

TEST(ObjectFile, ReadsDwarfThatIsCompressedWithZstd) {
  const TempDir dir;
  const std::string app = BuildDumper(dir, kHostGcc, "-g");
  if (dir.Shell("objcopy --compress-debug-sections=zstd app").status != 0) {
    GTEST_SKIP() << "needs binutils 2.40";
  }
  ExpectFullDetail(*ObjectFile::Open(app));
}

TEST(ObjectFile, QualifiesInlinedFunctionsThatHaveNoLinkageName) {
  const TempDir dir;
  dir.Write("a.cc",
            "volatile int sink;\n"
            "namespace geo { namespace { struct Grid { void Fill() { sink = 1; } }; } }\n"
            "int main() { geo::Grid().Fill(); }\n");
  MustRun(dir, "g++ -O2 -g a.cc -o app");
  const auto object = ObjectFile::Open(dir.Path("app"));
  const auto frames = object->Resolve(*object->FindSymbolValue("main"), SymbolDetail::kInlines);
  ASSERT_EQ(frames.size(), 2U);
  EXPECT_EQ(frames[0].name, "geo::(anonymous namespace)::Grid::Fill");
  EXPECT_EQ(frames[0].file, dir.Path("a.cc"));
}

TEST(ObjectFile, NamesPltStubsAsObjdumpDoes) {
  const std::vector<std::pair<Toolchain, std::string>> builds = {
      {kHostGcc, ""}, {kHostGcc, "-Wl,-z,ibtplt"}, {kArmGcc, ""}};
  for (const auto& [tools, flags] : builds) {
    const TempDir dir;
    if (!tools.Installed(dir)) continue;
    const auto object = ObjectFile::Open(BuildDumper(dir, tools, flags));
    const std::string objdump = tools.compiler.substr(0, tools.compiler.size() - 3) + "objdump";
    const std::string stubs = MustRun(dir, objdump + " -d app | grep '@plt>:$'");
    for (std::string_view rest = stubs; !rest.empty();) {
      std::string_view line = TakeLine(rest);
      const std::uint64_t address = *ParseHex(TakeWord(line));
      if (line.find("-0x") != std::string_view::npos) continue;
      EXPECT_EQ(" <" + NameAt(object->symbols(), address) + ">:", line) << flags;
    }
  }
}

TEST(ObjectFile, NamesMoldsStubsEvenWhenStripped) {
  const TempDir dir;
  if (dir.Shell("type mold").status != 0) GTEST_SKIP() << "needs mold";
  dir.Write("a.c", "int puts(const char*); int main(void) { return puts(\"\") + 1; }");
  MustRun(dir,
          "mkdir bin; ln -s \"$(type -p mold)\" bin/ld; gcc -Bbin a.c -o app; strip app -o bare");
  const auto object = ObjectFile::Open(dir.Path("app"));
  const std::uint64_t stub = object->FindSymbolValue("puts$plt").value();
  EXPECT_EQ(object->NameAt(stub), "puts@plt");
  EXPECT_EQ(ObjectFile::Open(dir.Path("bare"))->NameAt(stub + 5), "puts@plt");
}

TEST(ObjectFile, GivesNoLinesOfCodeThatTheLinkerDiscarded) {
  const TempDir dir;
  std::string source = "volatile long sink;\nvoid Unused(void) {";
  for (int i = 0; i < 1500; ++i) source += " sink = sink * 5 + 2;";
  dir.Write("a.c", source + "}\nint main(void) { for (int i = 0; i < 99; ++i) sink += i; }\n");
  for (const std::string flags : {"-gdwarf-4", "-gdwarf-5", "-g -gz", "-g -gz=zlib-gnu"}) {
    MustRun(dir, "gcc -ffunction-sections -Wl,--gc-sections a.c -o app " + flags);
    const auto object = ObjectFile::Open(dir.Path("app"));
    const Symbol& code = *object->symbols().Find(*object->FindSymbolValue("main"));
    for (std::uint64_t at = code.start; at < code.end; ++at) {
      ASSERT_EQ(object->Resolve(at, SymbolDetail::kLines).at(0).line, 3U) << flags;
    }
  }
}

TEST(ObjectFile, ReadsTheVdso) {
  const auto vdso = ObjectFile::OpenVdso();
  if (vdso == nullptr) GTEST_SKIP() << "this kernel has no vDSO";
  EXPECT_THAT(vdso->symbols().symbols(),
              testing::Contains(testing::Field(&Symbol::name, HasSubstr("clock_gettime"))));
}

TEST(ObjectFile, RefusesWhatIsNotABinary) {
  const TempDir dir;
  MustRun(dir, "mkfifo pipe; echo text > text; : > empty");
  for (const char* name : {"pipe", "text", "empty", "missing", "."}) {
    EXPECT_THROW(ObjectFile::Open(dir.Path(name)), ObjectError) << name;
  }
}

TEST(FileImage, AViewOfAFileThatShrinksHoldsZerosAndACopyStays) {
  const TempDir dir;
  const std::string path = dir.Write("large", std::string(1U << 20U, 'x'));
  const FileImage mapped(path);
  const FileImage copied(path, /*always_copy=*/true);
  const std::string_view view = mapped.View(0, UINT64_MAX);
  const std::string_view copy = copied.View(0, UINT64_MAX);
  EXPECT_EQ(view, copy);
  MustRun(dir, ": > large");
  EXPECT_EQ(view.find_first_not_of('\0'), std::string_view::npos);
  EXPECT_EQ(std::ranges::count(copy, 'x'), 1 << 20);
  EXPECT_EQ(mapped.ReadAll(), "");
}

class Binaries : public testing::Test {
 protected:
  std::string ByBuildId(const std::string& root) const {
    const std::string folder = fmt::format("{}/.build-id/{}", dir_.Path(root), id_.substr(0, 2));
    MustRun(dir_, "mkdir -p " + folder);
    return folder + "/" + id_.substr(2);
  }

  /// The module's problem, or the path of the file that was found for it.
  std::string Find(const ModuleIdentity& identity, RecordingOrigin origin = {}) {
    ModuleSet modules(paths_, std::move(origin));
    const CodeModule* const module = modules.Get(identity);
    EXPECT_EQ(module->object() == nullptr, !module->problem().empty());
    return module->object() != nullptr ? module->object()->path() : module->problem();
  }

  TempDir dir_;
  std::string app_ = BuildDumper(dir_, kHostGcc, "-g");
  std::string id_ = ObjectFile::Open(app_)->build_id();
  SymbolPaths paths_ = {.build_id_cache = dir_.Path("cache"), .debug_roots = {dir_.Path("debug")}};
};

TEST_F(Binaries, AStrippedOneNamesNoFunctionByItsNeighbour) {
  const std::uint64_t leaf = *ObjectFile::Open(app_)->FindSymbolValue("Leaf");
  MustRun(dir_, "strip app");
  const auto object = ObjectFile::Open(app_, paths_);
  EXPECT_TRUE(object->stripped());
  EXPECT_TRUE(object->Resolve(leaf, SymbolDetail::kInlines).empty());
}

TEST_F(Binaries, DebugFileIsFoundByBuildId) {
  MustRun(dir_, "objcopy --only-keep-debug app " + ByBuildId("debug") + ".debug; strip app");
  ExpectFullDetail(*ObjectFile::Open(app_, paths_));
}

TEST_F(Binaries, DwarfMayBeSharedThroughDwz) {
  if (dir_.Shell("type dwz").status != 0) GTEST_SKIP() << "needs dwz";
  MustRun(dir_, "cp app twin; dwz -m shared.debug app twin");
  ExpectFullDetail(*ObjectFile::Open(app_, paths_));
}

TEST_F(Binaries, DebugLinkIsFollowedOnlyToTheSameBuild) {
  for (const std::string flags : {"-g", "-g -Wl,--build-id=none"}) {
    BuildDumper(dir_, kHostGcc, flags);
    MustRun(dir_,
            "mkdir -p .debug; objcopy --only-keep-debug app .debug/app.dbg; strip app;"
            "objcopy --add-gnu-debuglink=.debug/app.dbg app linked");
    ExpectFullDetail(*ObjectFile::Open(dir_.Path("linked"), paths_));

    BuildDumper(dir_, kHostGcc, flags + " -O1");
    MustRun(dir_, "objcopy --only-keep-debug app .debug/app.dbg");
    EXPECT_TRUE(ObjectFile::Open(dir_.Path("linked"), paths_)->stripped());
  }
}

TEST_F(Binaries, AnotherBuildIsRefusedUntilTheRightOneIsFound) {
  const ModuleIdentity recorded = {.path = app_, .build_id = id_};
  MustRun(dir_, "mv app old");
  EXPECT_THAT(Find(recorded), HasSubstr("No such file"));
  BuildDumper(dir_, kHostGcc, "-O1");
  EXPECT_THAT(Find(recorded), HasSubstr("is not the build that was recorded"));

  const std::string entry = ByBuildId("cache");
  MustRun(dir_, fmt::format("mkdir {0}; cp old {0}/elf", entry));
  EXPECT_EQ(Find(recorded), entry + "/elf");
  paths_.binaries = {dir_.Path("old")};
  EXPECT_EQ(Find(recorded), dir_.Path("old"));
  paths_.symfs = dir_.Path("root");
  MustRun(dir_, fmt::format("install -D old root{}", app_));
  EXPECT_EQ(Find(recorded), paths_.symfs + app_);
}

TEST_F(Binaries, OneThatIsOverwrittenKeepsWhatWasReadAndGivesNothingElse) {
  for (const std::string change : {": > app", "truncate -s $(stat -c %s app) new; cat new > app"}) {
    BuildDumper(dir_, kHostGcc, "-g -gsplit-dwarf -static");
    // Too large to be copied, if it were not mostly a hole.
    MustRun(dir_, change == ": > app" ? "truncate -s 1G app" : "touch -d @1000 app");
    const auto used = ObjectFile::Open(app_, paths_);
    const auto unused = ObjectFile::Open(app_, paths_);
    const std::uint64_t leaf = *used->FindSymbolValue("Leaf");
    used->Resolve(leaf, SymbolDetail::kInlines);
    MustRun(dir_, change + "; truncate -s 0 *.dwo");
    ExpectFullDetail(*used);
    EXPECT_TRUE(unused->Resolve(leaf, SymbolDetail::kInlines).empty());
    EXPECT_FALSE(unused->cfi().Find(leaf).has_value());
    EXPECT_EQ(unused->Bytes(leaf + 0x10000, 1), "");
  }
}

TEST_F(Binaries, OneThatARunningProcessMappedKeepsItsNamesWhenReplaced) {
  struct stat status {};
  ASSERT_EQ(stat(app_.c_str(), &status), 0);
  const std::uint64_t leaf = *ObjectFile::Open(app_)->FindSymbolValue("Leaf");
  ModuleSet modules(paths_, {.live = true});
  ProcessTable processes(modules);
  MappedRegion region = {.start = 0x1000, .end = 0x2000, .path = app_, .inode = status.st_ino};
  constexpr std::int32_t kNoSuchProcess = INT32_MAX;
  processes.Map(kNoSuchProcess, region);
  MustRun(dir_, "echo other > new; mv new app");
  region.path += " (deleted)";
  processes.Map(kNoSuchProcess - 1, region);
  for (const std::int32_t pid : {kNoSuchProcess, kNoSuchProcess - 1}) {
    const CodeModule& module = *processes.Snapshot(pid)->Locate(0x1000).module;
    ASSERT_EQ(module.problem(), "");
    EXPECT_EQ(module.object()->NameAt(leaf), "Leaf");
  }
}

TEST_F(Binaries, WithoutABuildIdOnlyAnUnchangedFileIsTrusted) {
  struct stat status {};
  ASSERT_EQ(stat(app_.c_str(), &status), 0);
  MustRun(dir_, "touch -d @1000.5 app");
  EXPECT_EQ(Find({.path = app_, .inode = status.st_ino}, {.end_time = 1000'500'000'000}), app_);
  EXPECT_THAT(Find({.path = app_, .inode = status.st_ino + 1}), HasSubstr("has changed"));
  const RecordingOrigin earlier = {.end_time = 999'900'000'000};
  EXPECT_THAT(Find({.path = app_}, earlier), HasSubstr("has changed"));
  paths_.binaries = {app_};
  EXPECT_THAT(Find({.path = app_, .inode = status.st_ino}, earlier), HasSubstr("has changed"));
  EXPECT_THAT(Find({.path = app_, .inode = status.st_ino + 1}, earlier), HasSubstr("has changed"));
  EXPECT_EQ(Find({.path = "/elsewhere/app", .inode = status.st_ino + 1}, earlier), app_);
  EXPECT_EQ(Find({.path = "/elsewhere/old-name", .inode = status.st_ino}), app_);
  EXPECT_THAT(Find({.path = "/elsewhere/other", .inode = 1}), HasSubstr("No such file"));
  paths_.binaries = {};

  paths_.symfs = dir_.Path("empty");
  EXPECT_THAT(Find({.path = app_}), HasSubstr("No such file"));
  paths_.binaries = {app_};
  EXPECT_EQ(Find({.path = "/elsewhere/app", .inode = 1}), app_);
}

}  // namespace fg::names_test
