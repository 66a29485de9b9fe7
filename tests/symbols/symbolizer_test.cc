#include "symbols/symbolizer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/symbols/stack_dump.h"

namespace fg::symbolizer_test {

using Kind = ModuleIdentity::Kind;

class Symbolizing : public testing::Test {
 protected:
  const CodeModule* ModuleAt(std::string_view file) {
    return modules_.Get({.path = dir_.Path(file)});
  }

  static CodeLocation Locate(const CodeModule* module, std::uint64_t address) {
    for (const Segment& segment : module->object()->segments()) {
      if (address - segment.address < segment.size) {
        return {module, address - segment.address + segment.offset};
      }
    }
    throw std::runtime_error("no such code");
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

}  // namespace fg::symbolizer_test
