#include "base/compression.h"
#include "tests/parsers/fixtures.h"

namespace fg::sysprof_capture_test {

using testing::HasSubstr;
using Addresses = std::vector<std::uint64_t>;

constexpr std::uint64_t kInKernel = ~std::uint64_t{127};
constexpr std::uint64_t kInUser = ~std::uint64_t{511};

class CaptureWriter {
 public:
  explicit CaptureWriter(bool big_endian = false) : big_endian_(big_endian) {
    bytes_ = Padded(std::string("\x5e\x97\xca\xfd\x01") + (big_endian ? "" : "\x01"), 256);
  }

  const std::string& bytes() const { return bytes_; }

  static std::string Padded(std::string text, std::size_t size) {
    text.resize(size);
    return text;
  }

  std::string Word(std::uint64_t value, int size) const {
    std::string word;
    for (int i = 0; i < size; ++i) {
      word += static_cast<char>(value >> 8 * (big_endian_ ? size - 1 - i : i));
    }
    return word;
  }

  std::string Words(const Addresses& values) const {
    std::string words;
    for (const std::uint64_t value : values) words += Word(value, 8);
    return words;
  }

  void Record(int type, int pid, const std::string& body, int time = 1) {
    const std::size_t size = (24 + body.size() + 8) / 8 * 8;
    bytes_ += Padded(
        Word(size, 2) + Word(0, 2) + Word(pid, 4) + Word(time, 8) + Padded(Word(type, 1), 8) + body,
        size);
  }

  void Sample(int pid, const Addresses& stack) {
    Record(2, pid, Word(stack.size(), 2) + Word(0, 2) + Word(pid, 4) + Words(stack));
  }

  void Allocate(int time, std::uint64_t block, std::uint64_t size, const Addresses& stack) {
    Record(14, 7,
           Words({block, size}) + Word(7, 4) + Word(stack.size(), 2) + Word(0, 2) + Words(stack),
           time);
  }

  void Chunk(const std::string& path, const std::string& data, bool is_last) {
    const int flag = big_endian_ ? 0x8000 : 1;
    Record(13, -1, Word(is_last ? flag : 0, 2) + Word(data.size(), 2) + Padded(path, 256) + data);
  }

  /// Gives the nth name the addresses from n * 0x100 on.
  void Symbols(int pid, const std::vector<std::string>& names) {
    std::string rows;
    std::string text(32, '\0');
    for (std::size_t n = 1; n <= names.size(); ++n) {
      rows += Words({n * 0x100, n * 0x100 + 0xf0}) + Word(pid, 4) +
              Word(32 * names.size() + text.size(), 4) + Word(0, 8);
      text += names[n - 1] + '\0';
    }
    Chunk("__symbols__", rows, false);
    Chunk("__symbols__", text, true);
  }

 private:
  bool big_endian_;
  std::string bytes_;
};

TEST(SysprofCapture, ReadsWhatSysprofsLibraryWrote) {
  const Profile profile = ReadFixture("sysprof-capture/app.syscap", {.timeline = true});
  EXPECT_EQ(StackCosts(profile),
            (Costs{{"main;mix", 3}, {"main;do_syscall_64", 1}, {"main;draw (ui.js:3)", 1}}));
  EXPECT_EQ(StackCosts(profile, "heap-peak"), (Costs{{"main;mix", 300}}));
  EXPECT_EQ(StackCosts(profile, "marks"),
            (Costs{{"ui: frame", 3000}, {"ui: frame;ui: layout", 1000}}));
  EXPECT_EQ(ModuleOf(profile, "mix"), "/opt/demo/app");
  EXPECT_EQ(profile.threads[ThreadId{2}], (Thread{"app", 412, 413}));
  EXPECT_EQ(profile.activity.marks.front().name, "ui: frame (first)");
  EXPECT_EQ(profile.stacks().timeline.front().time, 2000);
  EXPECT_EQ(profile.info.elapsed, 6000);
  EXPECT_EQ(NotesOf(profile), "");
}

TEST(SysprofCapture, ReadsBothByteOrders) {
  for (const bool big_endian : {false, true}) {
    CaptureWriter writer(big_endian);
    writer.Record(4, 7, "Web Content");
    writer.Record(3, 7, writer.Words({0x100, 0x1000, 0, 0}) + "/opt/demo/gone");
    writer.Record(5, 7, writer.Word(8, 4));
    writer.Sample(7, {kInKernel, 0xffffffff81000110, kInUser, 0x2f0, 0x110});
    writer.Sample(7, {0x310, 0x110});
    writer.Sample(8, {0x110});
    writer.Record(12, -1,
                  writer.Word(0, 8) + CaptureWriter::Padded("Sampler", 32) + "Lost 9 samples");
    writer.Symbols(7, {"main", "mix", "In File /opt/demo/gone+0x210"});
    writer.Chunk("/proc/kallsyms.gz",
                 Gzip("ffffffff81000100 T sys_read\nffffffff81000200 T _etext\n"), true);
    const Profile profile = Read(writer.bytes(), {}, {.strict = true});
    EXPECT_EQ(StackCosts(profile),
              (Costs{{"main;mix;sys_read", 1}, {"main;[gone]", 1}, {"[gone]", 1}}));
    EXPECT_EQ(profile.threads[ThreadId{2}], (Thread{"Web Content", 8, 8}));
    EXPECT_EQ(profile.info.lost_samples, 9);
  }
}

TEST(SysprofCapture, ReplaysAllocationsInTheOrderOfTheirTimes) {
  CaptureWriter writer;
  writer.Allocate(3, 0xa0, 0, {});
  writer.Allocate(1, 0xa0, 100, {0x110});
  writer.Allocate(2, 0xb0, 30, {0x210});
  writer.Allocate(4, 0xa0, 50, {0x310, 0x210});
  writer.Allocate(5, 0xa0, 0, {});
  writer.Symbols(7, {"load", "keep", "malloc"});
  const Profile profile = Read(writer.bytes());
  EXPECT_EQ(SelfCosts(profile), (Costs{{"load", 100}, {"keep", 30}}));
  EXPECT_EQ(SelfCosts(profile, "heap-unfreed"), (Costs{{"keep", 30}}));
  EXPECT_EQ(SelfCosts(profile, "heap-allocated"), (Costs{{"load", 100}, {"keep", 80}}));
  EXPECT_EQ(SelfCosts(profile, "heap-allocations"), (Costs{{"load", 1}, {"keep", 2}}));
  EXPECT_EQ(SelfCosts(profile, "heap-temporary"), (Costs{{"keep", 1}}));
}

TEST(SysprofCapture, NamesAddressesFromTheProgramWithTheRecordedBuildId) {
  const TempDir dir;
  dir.Write("app.c", "void leaf(void) {}\nint main(void) { leaf(); }\n");
  const ProcessResult nm = dir.Shell(
      "cc -g -fPIE -pie -Wl,--build-id=0x0123456789abcdef app.c -o app && nm app | grep -w leaf");
  std::string_view row = nm.out;
  const std::uint64_t leaf = ParseHex(TakeWord(row)).value();
  const auto read = [&](std::string_view build_id) {
    CaptureWriter writer;
    writer.Record(3, 7,
                  writer.Words({0x500000, 0x600000, 0, 0}) + dir.Path("app") + '\0' + "@" +
                      std::string(build_id));
    writer.Sample(7, {kInUser, 0x500000 + leaf});
    return SelfCosts(Read(writer.bytes()));
  };
  EXPECT_EQ(read("0123456789abcdef"), (Costs{{"leaf", 1}}));
  EXPECT_EQ(read("ffffffffffffffff"), (Costs{{"[app]", 1}}));
}

TEST(SysprofCapture, TellsOfDamage) {
  CaptureWriter writer;
  writer.Sample(7, {0x110});
  writer.Record(2, 7, writer.Word(500, 2));
  writer.Sample(7, {0x110});
  const Profile profile = Read(writer.bytes().substr(0, writer.bytes().size() - 9));
  EXPECT_EQ(SelfCosts(profile), (Costs{{"[unknown]", 1}}));
  EXPECT_THAT(NotesOf(profile), HasSubstr("byte 304: a record's fields"));
  EXPECT_THAT(NotesOf(profile), HasSubstr("byte 336: the capture is cut"));
  EXPECT_THAT(ReadError(writer.bytes().substr(0, 100)), HasSubstr("header"));
}

}  // namespace fg::sysprof_capture_test
