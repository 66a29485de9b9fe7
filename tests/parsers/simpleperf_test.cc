#include <string>

#include "model/metrics.h"
#include "tests/parsers/fixtures.h"
#include "tests/parsers/perf_data_writer.h"
#include "tests/parsers/proto_writer.h"

namespace fg::simpleperf_test {

using fake_proto::LittleEndian;
using fake_proto::Nested;
using fake_proto::Number;
using testing::HasSubstr;
using std::string_literals::operator""s;

std::string Sized(const std::string& bytes) { return LittleEndian(bytes.size(), 4) + bytes; }

std::string Entry(std::uint64_t file, std::int64_t symbol) {
  return Nested(3, Number(1, 0x1a4) + Number(2, file) + Number(3, symbol));
}

std::string SampleOf(int time, int count, int event, const std::string& rest) {
  return Sized(
      Nested(1, Number(1, time) + Number(2, 42) + rest + Number(4, count) + Number(5, event)));
}

/// What the text of the fixture says, after `samples`.
std::string Report(const std::string& samples = "") {
  const auto file = [](int id, const std::string& path, const std::string& symbols) {
    return Sized(Nested(3, Number(1, id) + Nested(2, path) + symbols));
  };
  return "SIMPLEPERF\1\0"s +
         Sized(Nested(5, Nested(1, "cpu-clock") + Nested(1, "sched:sched_switch") +
                             Nested(2, "com.example.shop") + Number(6, 1))) +
         samples + SampleOf(1000, 1, 1, Entry(0, -1) + Entry(1, 0)) +
         Sized(Nested(6, Number(1, 1) + Number(2, 1700) + Number(3, 42))) +
         SampleOf(2000, 250, 0, Entry(2, 0) + Entry(1, 0)) +
         Sized(Nested(2, Number(1, 2) + Number(2, 3))) + file(0, "[kernel.kallsyms]", "") +
         file(1, "/data/app/shop/base.apk", Nested(3, "shop.Cart.main") + Nested(4, "a.b.c")) +
         file(2, "/data/app/shop/lib/libshop.so",
              Nested(3, "shop::Price(int)") + Nested(4, "_ZN4shop5PriceEi")) +
         Sized(Nested(4, Number(1, 42) + Number(2, 40) + Nested(3, "Render Thread"))) + Sized("");
}

TEST(Simpleperf, ReadsBothFormsOfTheReportAlike) {
  {
    const std::string bytes = Report();
    FILE* f = fopen("/tmp/wt/jvm/tests/data/simpleperf/report.trace", "w");
    fwrite(bytes.data(), 1, bytes.size(), f);
    fclose(f);
  }  // DUMP
  for (const char* name : {"simpleperf/report.txt", "simpleperf/report.trace"}) {
    const Profile profile = ReadFixture(name, {.timeline = true});
    EXPECT_EQ(Emit(ViewOf(profile), "folded"), "Render_Thread;shop.Cart.main;shop::Price 250\n");
    EXPECT_EQ(DefaultMetric(profile).unit, "nanoseconds");
    EXPECT_EQ(StackCosts(profile, "wait"), (Costs{{"shop.Cart.main;[kernel.kallsyms]", 700}}));
    EXPECT_EQ(ModuleOf(profile, "shop.Cart.main"), "/data/app/shop/base.apk");
    EXPECT_EQ(profile.stacks().timeline[1].time, 2000);
    EXPECT_EQ(profile.threads[profile.stacks().timeline[1].sample.thread].tid, 42);
    EXPECT_EQ(profile.info.lost_samples, 3);
    EXPECT_EQ(profile.info.command, "com.example.shop");
    EXPECT_EQ(NotesOf(profile), "");
  }
}

TEST(Simpleperf, TellsOfDamageInTheProtobuf) {
  for (const std::string& bad : {SampleOf(5, 9, 0, Entry(7, 0)), SampleOf(5, 9, 0, Entry(1, 1)),
                                 SampleOf(5, 9, 2, Entry(1, 0)), Sized("\xff")}) {
    const Profile profile = Read(Report(bad));
    EXPECT_EQ(TotalOf(profile, profile.info.default_metric), 250);
    EXPECT_THAT(NotesOf(profile), HasSubstr("damaged"));
  }
  const Profile cut = Read(Report(SampleOf(5, 9, 0, Entry(1, 0) + Nested(6, Number(3, 2)))));
  EXPECT_EQ(CutCostOf(cut, cut.info.default_metric), 9);
  const Profile nameless = Read(Report().substr(0, Report().find("[kernel")));
  EXPECT_EQ(SelfCosts(nameless), (Costs{{"[unknown]", 250}}));
  EXPECT_THAT(NotesOf(nameless), HasSubstr("cut short"));
  EXPECT_THAT(ReadError("SIMPLEPERF\2\0"s), HasSubstr("version 2"));
}

TEST(Simpleperf, TellsOfDamageInTheText) {
  const std::string text = Fixture("simpleperf/report.txt");
  const Profile cut = Read(text.substr(0, text.rfind("symbol:")));
  EXPECT_THAT(NotesOf(cut), HasSubstr("input:23: this record lacks"));
  EXPECT_THAT(NotesOf(cut), HasSubstr("cut short"));
  EXPECT_EQ(SelfCosts(Read(text + text)), (Costs{{"shop::Price(int)", 500}}));
}

TEST(Simpleperf, ScriptOfReportSampleIsPerfScript) {
  const Profile profile = Read(
      "Render Thread\t40/42 [001] 684943.449406: 250000 cpu-clock:\n"
      "\t      74938fb3f0 shop::Price(int) (/data/app/shop/base.apk!/lib/arm64-v8a/libshop.so)\n"
      "\t      74938d7104 shop.Cart.main ([JIT app cache])\n\n",
      {}, {.strict = true});
  EXPECT_EQ(StackCosts(profile), (Costs{{"shop.Cart.main;shop::Price(int)", 250000}}));
  EXPECT_EQ(profile.threads[profile.stacks().samples[0].thread], (Thread{"Render Thread", 40, 42}));
}

/// A recording of native code that bytecode called from generated code. `feature` has its symbols.
std::string Recording(int feature, const std::string& files) {
  using fake_perf::Raw;
  using fake_perf::Words;
  const std::uint64_t task = fake_perf::Pair(40, 40);
  const std::string records =
      fake_perf::Mmap(1, 40, {0x10000, 0x1000, 0x3000}, "/data/libshop.so") +
      fake_perf::Mmap(1, 40, {0x20000, 0x1000, 0x100}, "/data/base.vdex",
                      PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA) +
      fake_perf::Record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
                        Raw(Words{task, 0x30000, 0x100, 0x77, 0, 0, 0, 0x4000}) +
                            fake_perf::Padded("perf.data_jit_app_cache:8-99") +
                            Raw(Words{task, 1})) +
      fake_perf::Record(66, 0, Raw(Words{24, 0, 0, 0})) +
      fake_perf::SampleOf(2, 40, {PERF_CONTEXT_USER, 0x10010, 0x20040, 0x30008, 0x40008}) +
      fake_perf::SampleOf(3, 40, {PERF_CONTEXT_USER, 0x10900});
  const std::string meta = "event_type_info\0cpu-cycles,0,0\nticks,1,0\0"s;
  const std::string& first = feature == 128 ? files : meta;
  const std::string& second = feature == 128 ? meta : files;
  const std::uint64_t entry = sizeof(perf_event_attr) + 16;
  const std::uint64_t tables = 104 + entry + records.size() + 32;
  return "PERFILE2" +
         Raw(Words{104, entry, 104, entry, 104 + entry, records.size(), 0, 0, 0, 0,
                   2U | 1U << (feature - 128U), 0}) +
         Raw(fake_perf::ClockAttr()) + Raw(Words{0, 0}) + records +
         Raw(Words{tables, first.size(), tables + first.size(), second.size()}) + first + second;
}

TEST(Simpleperf, RecordingIsNamedByItsOwnSymbols) {
  struct File {
    std::string path;
    int kind;
    std::uint64_t address;
    std::string name;
  };
  std::string plain;
  std::string protobuf;
  for (const auto& [path, kind, address, name] :
       {File{"/data/libshop.so", 2, 0x5000, "price"}, File{"/data/base.vdex", 3, 0x140, "Cart.add"},
        File{"perf.data_jit_app_cache:8-99", 2, 0x30000, "Cart.main"},
        File{"perf-40.map", 4, 0x40000, "script"}}) {
    plain +=
        Sized(Join({path, "\0"s, LittleEndian(kind, 4), LittleEndian(0x4000, 8), LittleEndian(1, 4),
                    LittleEndian(address, 8), LittleEndian(0x20, 4), name, "\0"s,
                    kind == 2 ? LittleEndian(0x2000, 8) : LittleEndian(0, kind == 3 ? 4 : 0)},
                   ""));
    protobuf += Sized(Nested(1, path) + Number(2, kind) + Number(3, 0x4000) +
                      Nested(4, Number(1, address) + Number(2, 0x20) + Nested(3, name)) +
                      (kind == 2 ? Nested(6, Number(1, 0x2000)) : ""));
  }
  for (const std::string& bytes : {Recording(128, plain), Recording(132, protobuf)}) {
    const Profile profile = Read(bytes, {}, {.strict = true});
    EXPECT_EQ(StackCosts(profile),
              (Costs{{"script;Cart.main;Cart.add;price", 10}, {"[libshop.so]", 10}}));
    EXPECT_EQ(DefaultMetric(profile).name, "ticks");
    EXPECT_EQ(ModuleOf(profile, "Cart.main"), "[JIT app cache]");
    EXPECT_EQ(NotesOf(profile), "");
  }
  EXPECT_THAT(NotesOf(Read(Recording(128, plain.substr(0, 70)))), HasSubstr("are damaged"));
}

}  // namespace fg::simpleperf_test
