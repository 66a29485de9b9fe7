#include <string>
#include <vector>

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
  EXPECT_EQ(Fixture("simpleperf/report.trace"), Report());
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

using fake_perf::Raw;
using fake_perf::Words;

/// `feature` is the section that holds `files`. Event N has the id N.
std::string Recording(const std::vector<perf_event_attr>& events, const std::string& records,
                      const std::string& meta, int feature, const std::string& files) {
  const std::string& first = feature == 128 ? files : meta;
  const std::string& second = feature == 128 ? meta : files;
  const std::uint64_t entry = sizeof(perf_event_attr) + 16;
  std::string ids;
  std::string attrs;
  for (const perf_event_attr& attr : events) {
    attrs += Raw(attr) + Raw(Words{104 + ids.size(), 8});
    ids += Raw(Words{ids.size() / 8});
  }
  const std::uint64_t data = 104 + ids.size() + attrs.size();
  const std::uint64_t tables = data + records.size() + 32;
  return "PERFILE2" +
         Raw(Words{104, entry, 104 + ids.size(), attrs.size(), data, records.size(), 0, 0, 0, 0,
                   2U | 1U << (feature - 128U), 0}) +
         ids + attrs + records +
         Raw(Words{tables, first.size(), tables + first.size(), second.size()}) + first + second;
}

/// Native code that bytecode called from generated code, which is older than the recording.
std::string Recording(int feature, const std::string& files) {
  const std::uint64_t task = fake_perf::Pair(40, 40);
  const std::string records =
      fake_perf::Mmap(0, 40, {0x10000, 0x1000, 0x3000}, "/data/libshop.so") +
      fake_perf::Mmap(0, 40, {0x11000, 0x1000, 0x8000}, "/data/libshop.so") +
      fake_perf::Mmap(0, 40, {0x20000, 0x1000, 0x100}, "/data/base.vdex",
                      PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA) +
      fake_perf::Record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
                        Raw(Words{task, 0x30000, 0x100, 0x77, 0, 0, 0, 0x4000}) +
                            fake_perf::Padded("perf.data_jit_app_cache:8-99") +
                            Raw(Words{task, 1})) +
      fake_perf::Record(66, 0, Raw(Words{24, 0, 0, 0})) +
      fake_perf::SampleOf(200, 40, {PERF_CONTEXT_USER, 0x10010, 0x20040, 0x30008, 0x40008}) +
      fake_perf::SampleOf(300, 40, {PERF_CONTEXT_USER, 0x10900});
  return Recording({fake_perf::ClockAttr()}, records,
                   "event_type_info\0cpu-cycles,0,0\nticks,1,0\0"s, feature, files);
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
    EXPECT_EQ(profile.info.elapsed, 100);
    EXPECT_EQ(NotesOf(profile), "");
  }
  EXPECT_THAT(NotesOf(Read(Recording(128, plain.substr(0, 70)))), HasSubstr("are damaged"));
}

TEST(Simpleperf, OldSymbolsCountFromTheFirstMappingOfTheirFile) {
  const std::string file = "/data/libshop.so\0"s + LittleEndian(2, 4) + LittleEndian(0x4000, 8) +
                           LittleEndian(1, 4) + LittleEndian(0x4000, 8) + LittleEndian(0x20, 4) +
                           "price\0"s;
  EXPECT_EQ(SelfCosts(Read(Recording(128, Sized(file)))),
            (Costs{{"price", 10}, {"[libshop.so]", 10}}));
}

TEST(Simpleperf, AWaitLastsUntilItsThreadIsSeenAgain) {
  perf_event_attr clock = fake_perf::ClockAttr();
  clock.sample_type |= PERF_SAMPLE_ID;
  perf_event_attr leaving = clock;
  leaving.type = PERF_TYPE_TRACEPOINT;
  const std::uint64_t task = fake_perf::Pair(40, 40);
  const auto sample = [&](std::uint64_t time, std::uint64_t event) {
    return fake_perf::Record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
                             Raw(Words{0x10, task, time, event, 1, 0}));
  };
  const std::string records = sample(100, 1) +
                              fake_perf::Record(PERF_RECORD_SWITCH, 0, Raw(Words{task, 130, 0})) +
                              sample(150, 0) + sample(200, 1) + sample(600, 0);
  const Profile profile = Read(Recording(
      {clock, leaving}, records,
      "event_type_info\0cpu-clock,1,0\nsched:sched_switch,2,0\0trace_offcpu\0true\0"s, 132, ""));
  EXPECT_EQ(DefaultMetric(profile).name, "cpu-clock");
  EXPECT_EQ(TotalOf(profile, FindMetric(profile, "wait")), 30 + 400);
}

}  // namespace fg::simpleperf_test
