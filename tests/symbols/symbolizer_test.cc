#include "symbols/symbolizer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "model/names/unnamed_code.h"
#include "tests/symbols/stack_dump.h"

namespace fg::symbolizer_test {

using Kind = ModuleIdentity::Kind;

class Symbolizing : public testing::Test {
 protected:
  const CodeModule* ModuleAt(std::string_view file) {
    return modules_.Get({.path = dir_.Path(file)});
  }

  static CodeLocation Locate(const CodeModule* module, std::uint64_t address) {
    return {module, module->object()->OffsetOfAddress(address).value()};
  }

  CodeLocation StartOf(std::string_view file, std::string_view symbol) {
    const CodeModule* const module = ModuleAt(file);
    return Locate(module, module->object()->FindSymbolValue(symbol).value());
  }

  Function FunctionAt(const CodeLocation& location) {
    const FrameId frame = symbolizer_.At(location).front();
    return out_.profile().functions[out_.profile().frames[frame].function];
  }

  Module ModuleOf(const ModuleIdentity& identity) {
    const ModuleId id = FunctionAt({modules_.Get(identity), 1}).module;
    return out_.profile().modules[id];
  }

  TempDir dir_;
  ModuleSet modules_;
  ProfileBuilder out_;
  Symbolizer symbolizer_{{}, out_};
};

TEST_F(Symbolizing, TakesALanguageFromDwarfWhereNamesDoNotTell) {
  dir_.Write("a.txt", "int main(void) { return 0; }\n");
  MustRun(dir_, "gcc -g -xc a.txt -o c; gcc -g -xc++ a.txt -o cpp; gcc -xc a.txt -o bare");
  EXPECT_EQ(FunctionAt(StartOf("c", "main")).language, Language::kC);
  EXPECT_EQ(FunctionAt(StartOf("cpp", "main")).language, Language::kCpp);
  EXPECT_EQ(FunctionAt(StartOf("bare", "main")).language, Language::kUnknown);
}

TEST_F(Symbolizing, StatesAModulesKindAndWhetherItCanBeRead) {
  EXPECT_EQ(ModuleOf({.kind = Kind::kKernel, .path = "trampoline"}).kind, ModuleKind::kKernel);
  const Module generated = ModuleOf({.kind = Kind::kJit, .path = dir_.Write("names", "")});
  EXPECT_EQ(generated.kind, ModuleKind::kJit);
  EXPECT_FALSE(generated.unreadable);
  EXPECT_TRUE(ModuleOf({.path = dir_.Path("gone")}).unreadable);
}

TEST_F(Symbolizing, KeepsUnnamedFunctionsApartByTheUnwindTables) {
  // A static program has no index of those tables.
  for (const std::string name : {"pie", "static"}) {
    BuildDumper(dir_, kHostGcc, "-" + name);
    MustRun(dir_, fmt::format("strip app -o {0}; mv app {0}.full", name));
    const ObjectFile& full = *ModuleAt(name + ".full")->object();
    for (const char* symbol : {"Leaf", "main"}) {
      const Symbol& code = *full.symbols().Find(*full.FindSymbolValue(symbol));
      const Function function = FunctionAt(Locate(ModuleAt(name), code.end - 1));
      EXPECT_EQ(function.name, fmt::format("[{}+{:#x}]", name, code.start));
      EXPECT_TRUE(IsUnknownSymbol(function.name, dir_.Path(name)));
    }
    EXPECT_EQ(FunctionAt({ModuleAt(name), 1}).name, "[" + name + "]");
  }
}

TEST(UnnamedCode, OnlyAnAddressIsTakenOffAName) {
  EXPECT_EQ(WithoutFunctionStart("[g+++0x1a2b30]"), "[g++]");
  for (const std::string name : {"[app]", "[a+0x]", "[a+0x1.so]", "f+0x10", "[", ""}) {
    EXPECT_EQ(WithoutFunctionStart(name), name);
  }
  EXPECT_FALSE(IsUnknownSymbol("[other+0x10]", "/opt/app"));
}

// Each function that is named From... makes one call, after which `callee` is found running.
constexpr std::string_view kTailCaller = R"(
  #include <string.h>
  #include <unistd.h>
  #define F __attribute__((noinline)) int
  volatile int sink;
  int (*volatile pointer)(int);
  int InLibrary(int);
  F Work(int x) { return sink += x; }
  F Other(int x) { return sink -= x; }
  F Audit(int x) { sink = 1; return fsync(x); }
  F Inner(int x) { sink = 2; return Work(x); }
  F Outer(int x) { sink = 3; return Inner(x); }
  F Second(int x) { sink = 4; return Work(x + 1); }
  F Either(int x) { sink = 5; return sink ? Inner(x) : Second(x); }
  F OneWay(int x) { sink = 6; return sink ? Other(x) : Inner(x); }
  F Indirect(int x) { sink = 7; return pointer(x); }
  F Calling(int x) { return Work(x) + sink; }
  #define FROM(f) F From##f(int x) { return f(x) + sink; }
  FROM(Work) FROM(Audit) FROM(Outer) FROM(Either) FROM(OneWay) FROM(Indirect) FROM(Calling)
  FROM(InLibrary) FROM(fsync)
  int main(void) {})";

class TailCallsOf : public Symbolizing, public testing::WithParamInterface<const char*> {
 protected:
  // Any byte of the function may be the last of its call.
  std::string Hidden(std::string_view caller, const CodeLocation& callee) {
    const CodeModule* const app = ModuleAt("app");
    const Symbol& code = *app->object()->symbols().Find(*app->object()->FindSymbolValue(caller));
    std::vector<std::string> names;
    for (std::uint64_t at = code.start; at < code.end; ++at) {
      for (const FrameId frame : symbolizer_.Between(Locate(app, at), callee)) {
        names.push_back(out_.profile().functions[out_.profile().frames[frame].function].name);
      }
    }
    return Join(names, ";");
  }
};

TEST_P(TailCallsOf, AreRestoredAsFarAsTheyAreCertain) {
  const std::string compiler = GetParam();
  if (dir_.Shell("type " + compiler.substr(0, compiler.find(' '))).status != 0) {
    GTEST_SKIP() << "needs " << compiler;
  }
  dir_.Write("app.c", kTailCaller);
  dir_.Write("audit.c", "int fsync(int); int InLibrary(int x) { return fsync(x + 1); }");
  dir_.Write("sync.c", "int fsync(int x) { return x; }");
  MustRun(dir_, fmt::format("{0} -shared -fPIC sync.c -o libsync.so;"
                            "{0} -O2 -shared -fPIC audit.c -o libaudit.so;"
                            "{0} -O2 app.c -L. -laudit -lsync -o app",
                            compiler));
  ModuleAt("libaudit.so");
  const CodeLocation work = StartOf("app", "Work");
  const CodeLocation sync = StartOf("libsync.so", "fsync");
  EXPECT_EQ(Hidden("FromAudit", sync), "Audit");
  EXPECT_EQ(Hidden("FromInLibrary", sync), "InLibrary");
  EXPECT_EQ(Hidden("FromOuter", work), "Outer;Inner");
  EXPECT_EQ(Hidden("FromOneWay", work), "OneWay;Inner");
  EXPECT_EQ(Hidden("FromEither", work), "Either");
  EXPECT_THAT(Hidden("FromIndirect", work), testing::AnyOf("Indirect", ""));
  EXPECT_EQ(Hidden("FromWork", work), "");
  EXPECT_EQ(Hidden("Fromfsync", sync), "");
  EXPECT_EQ(Hidden("FromCalling", work), "");
  EXPECT_EQ(Hidden("FromOuter", StartOf("app", "Other")), "");
}

INSTANTIATE_TEST_SUITE_P(Compilers, TailCallsOf,
                         testing::Values("gcc -gdwarf-5", "gcc -gdwarf-4", "gcc -g -fno-plt",
                                         "gcc -g -gsplit-dwarf", "clang -gdwarf-5",
                                         "clang -gdwarf-4", "aarch64-linux-gnu-gcc -g"));

}  // namespace fg::symbolizer_test
