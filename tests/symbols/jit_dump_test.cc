#include "symbols/runtimes/jit_dump.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <fstream>
#include <string>

#include "symbols/unwind/frame_rule.h"
#include "tests/support.h"

namespace fg::jit_dump_test {

using namespace std::string_literals;
using Word = std::uint64_t;

template <typename... Fields>
std::string Pack(Fields... fields) {
  return (std::string(reinterpret_cast<const char*>(&fields), sizeof fields) + ...);
}

std::string Record(std::uint32_t kind, Word time, const std::string& body) {
  return Pack(kind, static_cast<std::uint32_t>(body.size() + 16), time) + body;
}

std::string Header() { return Pack(0x4A695444, 1, 40, 62, 0, 1, Word{0}, Word{0}); }

std::string Load(Word time, Word start, Word size, Word id, const std::string& name) {
  return Record(0, time, Pack(1, 1, start, start, size, id) + name + '\0' + std::string(size, 'x'));
}

std::string NameAt(JitDump& dump, Word address, std::int64_t time) {
  return std::string(dump.Resolve(dump.Pin(address, time)).value_or(SourceFrame{}).name);
}

TEST(JitDump, NamesTheCodeThatWasThereAtTheTime) {
  const TempDir dir;
  const std::string move = Pack(1, 1, Word{0x5ff0}, Word{0x1000}, Word{0x5ff0}, Word{32}, Word{7});
  JitDump dump(dir.Write("d", Header() + Load(10, 0x1000, 32, 7, "first") + Record(1, 20, move) +
                                  Load(30, 0x1010, 32, 8, "second")));
  EXPECT_EQ(NameAt(dump, 0x1018, 15), "first");
  EXPECT_EQ(NameAt(dump, 0x1018, 35), "second");
  EXPECT_EQ(NameAt(dump, 0x1018, INT64_MAX), "second");
  EXPECT_EQ(NameAt(dump, 0x6008, 25), "first");
  EXPECT_EQ(dump.Address(dump.Pin(0x6008, 25)), 0x6008U);
  EXPECT_EQ(dump.Pin(0x6010, 25), 0x6010U);
}

TEST(JitDump, GivesLinesAndUnwindingRules) {
  const TempDir dir;
  const std::string lines = Pack(Word{0x1000}, Word{2}, Word{0x1000}, 3, 0) + "a.lua\0"s +
                            Pack(Word{0x1008}, 9, 0) + "\xff\0"s;
  // The return address is on top at first, and 16 bytes further from the fourth byte on.
  const std::string common = Pack(0) + "\x03zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01"s;
  const std::string entry = Pack(0, 0, 32) + "\0\x44\x0e\x18"s;
  const std::string frames =
      Pack(static_cast<int>(common.size())) + common + Pack(static_cast<int>(entry.size())) + entry;
  JitDump dump(dir.Write(
      "d", Header() + Record(2, 1, lines) +
               Record(4, 1, Pack(Word{frames.size() + 4}, Word{4}, Word{0}) + frames + "hdr.") +
               Load(2, 0x1000, 32, 1, "f") + Load(3, 0x2000, 32, 2, "g")));
  EXPECT_EQ(dump.Resolve(dump.Pin(0x1007, 5))->line, 3U);
  EXPECT_EQ(dump.Resolve(dump.Pin(0x1008, 5))->line, 9U);
  EXPECT_EQ(dump.Resolve(dump.Pin(0x1008, 5))->line_file, "a.lua");
  EXPECT_EQ(dump.Resolve(dump.Pin(0x2008, 5))->line, 0U);
  EXPECT_EQ(dump.RuleAt(0x1003, 5, Arch::kX86_64).value().cfa_offset, 8);
  EXPECT_EQ(dump.RuleAt(0x1004, 5, Arch::kX86_64).value().cfa_offset, 24);
  EXPECT_FALSE(dump.RuleAt(0x2004, 5, Arch::kX86_64));
}

TEST(JitDump, ReadsAGrowingFileFromAnyCut) {
  const TempDir dir;
  const std::string whole = Header() + Load(1, 0x1000, 8, 1, "f");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const std::string path = dir.Write("d", whole.substr(0, size));
    JitDump dump(path);
    EXPECT_EQ(NameAt(dump, 0x1000, 2), "");
    std::ofstream(path, std::ios::app) << whole.substr(size);
    dump.ReadNewRecords();
    EXPECT_EQ(NameAt(dump, 0x1000, 2), "f");
  }
}

}  // namespace fg::jit_dump_test
