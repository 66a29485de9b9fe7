#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <protozero/pbf_writer.hpp>

#include "base/compression.h"
#include "base/text.h"
#include "tests/parsers/known_calls.h"

namespace fg::pprof_test {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Not;
using testing::Pair;

/// Writes profile.proto by its field numbers, with sparse ids and numbers that are not packed.
class Proto {
 public:
  Proto& Field(int field, const std::string& text) {
    protozero::pbf_writer(bytes_).add_uint64(field, String(text));
    return *this;
  }

  Proto& Time(std::uint64_t nanoseconds) {
    protozero::pbf_writer(bytes_).add_uint64(9, nanoseconds);
    return *this;
  }

  Proto& Type(const std::string& type, const std::string& unit) {
    return Record(1, {{1, String(type)}, {2, String(unit)}});
  }

  Proto& Mapping(std::uint64_t start, std::uint64_t offset, const std::string& file,
                 const std::string& build_id) {
    return Record(
        3, {{1, 1}, {2, start}, {3, ~0ULL}, {4, offset}, {5, String(file)}, {6, String(build_id)}});
  }

  /// `stack` is as in "main;outer+inlined@file.go", where a hexadecimal number is a bare address.
  Proto& Sample(std::string_view stack, const std::vector<std::int64_t>& values,
                const std::string& label = {}) {
    std::string sample;
    protozero::pbf_writer writer(sample);
    const std::vector<std::string_view> frames = Split(stack, ';');
    for (std::size_t i = frames.size(); i-- > 0;) writer.add_uint64(1, Location(frames[i]));
    for (const std::int64_t value : values) writer.add_int64(2, value);
    if (!label.empty()) writer.add_message(3, Numbers({{1, String("job")}, {2, String(label)}}));
    protozero::pbf_writer(bytes_).add_message(2, sample);
    return *this;
  }

  std::string Bytes() const {
    std::string bytes = bytes_;
    for (const std::string& text : strings_) protozero::pbf_writer(bytes).add_string(6, text);
    return bytes;
  }

 private:
  using Fields = std::vector<std::pair<int, std::uint64_t>>;

  static std::string Numbers(const Fields& fields) {
    std::string bytes;
    for (const auto& [field, value] : fields) protozero::pbf_writer(bytes).add_uint64(field, value);
    return bytes;
  }

  Proto& Record(int field, const Fields& fields) {
    protozero::pbf_writer(bytes_).add_message(field, Numbers(fields));
    return *this;
  }

  std::uint64_t String(std::string_view text) {
    strings_.emplace_back(text);
    return strings_.size() - 1;
  }

  std::uint64_t Location(std::string_view frame) {
    const std::uint64_t id = next_id_ += 1000;
    const std::uint64_t address = frame.starts_with("0x") ? *ParseHex(frame) : 0;
    std::string location = Numbers({{1, id}, {2, 1}, {3, address}});
    std::vector<std::string_view> lines = Split(frame, '+');
    for (std::size_t i = lines.size(); address == 0 && i-- > 0;) {
      const std::uint64_t name = String(TakeUntil(lines[i], '@'));
      Record(5, {{1, id + i}, {2, name}, {4, String(lines[i])}});
      protozero::pbf_writer(location).add_message(4, Numbers({{1, id + i}, {2, 10 + i}}));
    }
    protozero::pbf_writer(bytes_).add_message(4, location);
    return id;
  }

  std::string bytes_;
  std::vector<std::string> strings_ = {""};
  std::uint64_t next_id_ = 0;
};

Proto Cpu() { return Proto().Type("cpu", "nanoseconds"); }

TEST(Pprof, ReadsEveryTypeWithInlinedFramesAndLabels) {
  Proto proto;
  proto.Type("samples", "count").Type("cpu", "ms");
  proto.Sample("main;run+small", {2, 20}, "a").Sample("main", {1, 10}, "b");
  for (const std::string& bytes : {proto.Bytes(), Gzip(proto.Bytes())}) {
    const Profile profile = Read(bytes);
    EXPECT_EQ(StackCosts(profile), (Costs{{"main", 10}, {"main;run;small", 20}}));
    EXPECT_EQ(profile.metrics[MetricId{1}].unit, "milliseconds");
    EXPECT_EQ(SampleCountOf(profile, MetricId{1}), 3);
    EXPECT_EQ(std::ranges::count(profile.frames, true, &Frame::inlined), 1);
    EXPECT_THAT(profile.threads[ThreadId{1}].labels, ElementsAre(Pair("job", "a")));
  }
  EXPECT_EQ(Total(Read(proto.Field(14, "samples").Bytes())), 3);
}

TEST(Pprof, TypesOfOneNameStayApart) {
  const Profile profile = Read(Cpu().Type("cpu", "nanoseconds").Sample("f", {1, 2}).Bytes());
  EXPECT_EQ(Total(profile, "cpu"), 1);
  EXPECT_EQ(Total(profile), 2);
}

TEST(Pprof, FileTellsFunctionsApartUnlessTheNameIsUnique) {
  EXPECT_EQ(Read(Cpu().Sample("init@a.py;init@b.py", {1}).Bytes()).functions.size(), 2U);
  EXPECT_EQ(Read(Cpu().Sample("p.F@a.go;p.F@b.go", {1}).Bytes()).functions.size(), 1U);
  EXPECT_EQ(Read(Cpu().Sample("@a.go;@b.go", {1}).Bytes()).functions.size(), 1U);
}

TEST(Pprof, DropFramesSparesTheRootEndAndWhatIsKept) {
  Proto proto = Cpu();
  proto.Field(7, R"(rt\..*|alloc)").Field(8, R"(rt\.call)");
  proto.Sample("rt.start;rt.main;main;alloc(int);memset", {1});
  proto.Sample("main;rt.call;work+rt.check+deep;deeper", {2});
  proto.Sample("rt.gc;rt.sweep", {4});
  proto.Sample("main;allocate", {8});
  EXPECT_EQ(StackCosts(Read(proto.Bytes())), (Costs{{"rt.start;rt.main;main", 1},
                                                    {"main;rt.call;work", 2},
                                                    {"rt.gc;rt.sweep", 4},
                                                    {"main;allocate", 8}}));
  EXPECT_THAT(Read(Cpu().Field(7, "(").Sample("f", {1}).Bytes()).notes,
              ElementsAre(HasSubstr("drop_frames")));
}

TEST(Pprof, DamageIsReported) {
  const std::string bytes = Cpu().Sample("f", {1}).Sample("g", {1, 2}).Bytes();
  EXPECT_EQ(StackCosts(Read(bytes)), (Costs{{"f", 1}}));
  EXPECT_THAT(ReadError(bytes, "", {.strict = true}), HasSubstr("2 values"));
  EXPECT_THAT(ReadError(Cpu().Bytes()), HasSubstr("empty"));
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_NE(ReadError(bytes.substr(0, size), "pprof"), "") << size;
  }
}

TEST(Pprof, BareAddressesAreNamedOnlyFromTheRecordedBuild) {
  const TempDir dir;
  BuildCalls(dir, "calls", "-O0 -fPIE -pie -Wl,--build-id=0xabcdef0123456789");
  BuildCalls(dir, "other", "-O0 -fPIE -pie -Wl,--build-id=0x1111111111111111");
  const std::string stack =
      Succeed(dir, R"(printf 0x7f%010x $((0x$(nm calls | awk '$3 == "Parse" { print $1 }'))))");
  const auto proto = [&](const std::string& file) {
    return Cpu().Mapping(0x7f0000000000, 0, file, "abcdef0123456789").Sample(stack, {5}).Bytes();
  };
  EXPECT_EQ(SelfCosts(Read(proto(dir.Path("calls")))), (Costs{{"Parse", 5}}));
  EXPECT_EQ(SelfCosts(Read(proto("/gone/app"), "", {.binary = dir.Path("calls")})),
            (Costs{{"Parse", 5}}));

  const Profile missing = Read(proto("/gone/app"));
  EXPECT_EQ(SelfCosts(missing), (Costs{{"[app]", 5}}));
  EXPECT_THAT(missing.notes, ElementsAre(AllOf(HasSubstr("/gone/app"), HasSubstr("--binary"))));
  const Profile wrong = Read(proto("/gone/app"), "", {.binary = dir.Path("other")});
  EXPECT_THAT(SelfCosts(wrong), Not(Contains(Key("Parse"))));
  EXPECT_THAT(wrong.notes, ElementsAre(HasSubstr("build id")));
}

TEST(Pprof, BareAddressesAreListedUnlessTheBinaryIsNewerThanTheRecording) {
  const TempDir dir;
  dir.Write("a.c", "void Tick(void) {}\nint main(void) {\n  Tick();\n  return 0;\n}\n");
  const std::string stack = Succeed(dir, R"(gcc -g -fPIE -pie a.c -o app &&
      after=$(objdump -d app | grep -A1 -E '(call|bl).*<Tick>' | awk -F: 'END { print $1 }') &&
      printf '0x7f%010x;0x7f%010x' $((0x${after// /} - 1)) 0x$(nm app | awk '$3 == "Tick" { print $1 }'))");
  Proto proto = Cpu().Mapping(0x7f0000000000, 0, dir.Path("app"), "").Sample(stack, {5});
  dir.Write("in.pb", proto.Bytes());
  EXPECT_THAT(Succeed(dir, "fg-convert in.pb --list main"),
              testing::ContainsRegex("\\. +5 ns +3 +Tick"));
  const std::string assembly = Succeed(dir, "fg-convert in.pb --disasm 'main|Tick'");
  EXPECT_THAT(assembly, testing::ContainsRegex("\\. +5 ns +[0-9a-f]+ +(call|bl) .*<Tick>"));
  EXPECT_THAT(assembly, testing::ContainsRegex("5 ns +5 ns +[0-9a-f]+ "));

  const Profile old = Read(proto.Time(1'100'000'000'000'000'000).Bytes());
  EXPECT_EQ(SelfCosts(old), (Costs{{"[app]", 5}}));
  EXPECT_THAT(old.notes, ElementsAre(HasSubstr("newer than the profile")));
}

TEST(PprofLegacy, GoTextIsNamedByItsComments) {
  const Profile profile = Read(
      "goroutine profile: total 3\n"
      "2 @ 0x11 0x21 0x31\n"
      "# labels: {\"job\":\"a \\\"b\\\"\"}\n"
      "#\t0x10\tmain.(*T).wait+0x4\t\t/my src/a.go:7\n"
      "#\t0x20\tmain.main+0x8\t/my src/a.go:20\n\n"
      "1 @ 0x41\n");
  EXPECT_EQ(StackCosts(profile), (Costs{{"main.main;main.(*T).wait", 2}, {"[unknown]", 1}}));
  EXPECT_EQ(profile.files[FileId{1}], "/my src/a.go");
  EXPECT_THAT(profile.threads[ThreadId{1}].labels, ElementsAre(Pair("job", "a \"b\"")));
}

TEST(PprofLegacy, SamplingIsUndone) {
  // An allocation of the mean size is sampled with the chance 1 - 1/e.
  const Profile heap =
      Read("heap profile: 1: 1000 [10: 10000] @ heap/2000\n1: 1000 [10: 10000] @ 0x1\n");
  EXPECT_EQ(Total(heap), 1581);
  EXPECT_EQ(Total(heap, "alloc_objects"), 15);

  const Profile mutex =
      Read("--- mutex:\ncycles/second=2000000000\nsampling period=5\n100 3 @ 0x1\n");
  EXPECT_EQ(Total(mutex, "delay"), 250);
  EXPECT_EQ(Total(mutex, "contentions"), 15);
}

TEST(PprofLegacy, CpuProfileInBigEndianWordsOfFourBytes) {
  std::string bytes;
  // The unwinder starts in the handler, at 0x90, and passes through the leaf again.
  for (const int word : {0, 3, 0, 100, 0, 7, 4, 0x10, 0x90, 0x10, 0x21, 0, 1, 0}) {
    bytes += std::string(3, '\0') + static_cast<char>(word);
  }
  const Profile profile =
      Read(bytes + "dir=/gone\n0010-0020: $dir/leaf\n0020-0030: /gone/caller\n");
  EXPECT_EQ(StackCosts(profile), (Costs{{"[caller];[leaf]", 700'000}}));
  EXPECT_THAT(profile.notes, Contains(HasSubstr("/gone/leaf")));
  EXPECT_THAT(Read(bytes.substr(0, bytes.size() - 6)).notes, Contains(HasSubstr("breaks off")));
}

TEST(PprofLegacy, JavaIsRefusedWithAWayRound) {
  EXPECT_THAT(ReadError("--- heapz 1 ---\nformat = java\n"), HasSubstr("go tool pprof -proto"));
}

class Gperftools : public testing::Test {
 protected:
  std::int64_t PprofTotal(const std::string& arguments) const {
    return std::stoll(
        Succeed(dir_, "google-pprof --text " + arguments + " | awk '/^Total/ { print $2 }'"));
  }

  TempDir dir_;
};

TEST_F(Gperftools, CpuProfileFindsItsBinaryAndRefusesOthers) {
  BuildCalls(dir_, "calls", "-O1");
  Succeed(dir_,
          "LD_PRELOAD=libprofiler.so.0 CPUPROFILE_FREQUENCY=250 CPUPROFILE=cpu ./calls 1500000");
  const auto names_main = [&](const std::string& binary) {
    const Profile profile = ReadPath(dir_.Path("cpu"), {.binary = binary});
    const bool named = InclusiveCosts(profile).contains("main");
    const std::string notes = Join(profile.notes, "\n");
    EXPECT_EQ(fg::Contains(notes, "no names"), !named) << notes;
    return named;
  };
  const Profile profile = ReadPath(dir_.Path("cpu"));
  EXPECT_EQ(Total(profile, "samples"), PprofTotal("calls cpu"));
  EXPECT_THAT(StackCosts(profile), Contains(Key(EndsWith("main;Parse;Scan;Spin"))));

  Succeed(dir_, "mv calls moved");
  EXPECT_FALSE(names_main(""));
  EXPECT_TRUE(names_main(dir_.Path("moved")));
  Succeed(dir_, "cp -p moved calls");
  EXPECT_FALSE(names_main(""));
  EXPECT_TRUE(names_main(dir_.Path("calls")));
  BuildCalls(dir_, "calls", "-O2");
  EXPECT_FALSE(names_main(""));
  EXPECT_FALSE(names_main(dir_.Path("calls")));
}

TEST_F(Gperftools, ABinaryNewerThanItsProfileIsNotTrusted) {
  // The rebuild has the same code under other names, and takes over the inode.
  BuildCalls(dir_, "calls", "-O1");
  BuildCalls(dir_, "renamed", "-O1 -DKeep=Hold");
  Succeed(dir_,
          "LD_PRELOAD=libtcmalloc.so.4 HEAPPROFILE=h ./calls 0 && cp calls copy && "
          "cat renamed > calls && touch -d '1 minute' calls copy");
  for (const std::string& binary : {std::string(), dir_.Path("calls")}) {
    const Profile profile = ReadPath(dir_.Path("h.0001.heap"), {.binary = binary});
    EXPECT_THAT(SelfCosts(profile), AllOf(Contains(Key("[calls]")), Not(Contains(Key("Hold")))));
    EXPECT_THAT(profile.notes, ElementsAre(HasSubstr("it is newer than the profile")));
  }
  const Profile copy = ReadPath(dir_.Path("h.0001.heap"), {.binary = dir_.Path("copy")});
  EXPECT_EQ(SelfCosts(copy)["Keep"], 400'000);
  EXPECT_THAT(copy.notes, ElementsAre(HasSubstr("if it was rebuilt")));
}

TEST_F(Gperftools, HeapProfileHasTheKnownAllocations) {
  BuildCalls(dir_, "calls", "-O1");
  Succeed(dir_, "LD_PRELOAD=libtcmalloc.so.4 HEAPPROFILE=h ./calls 0");
  const Profile profile = ReadPath(dir_.Path("h.0001.heap"));
  EXPECT_THAT(profile.notes, IsEmpty());
  EXPECT_EQ(SelfCosts(profile)["Keep"], 400'000);
  EXPECT_EQ(SelfCosts(profile, "alloc_objects")["Churn"], 200);
  for (const std::string event : {"inuse_space", "inuse_objects", "alloc_space", "alloc_objects"}) {
    EXPECT_EQ(Total(profile, event), PprofTotal("--show_bytes --" + event + " calls h.0001.heap"));
  }
}

TEST_F(Gperftools, SampledHeapHasGooglePprofsTotals) {
  dir_.Write("sampled.cc", R"(
    #include <gperftools/malloc_extension.h>
    #include <iostream>
    char* volatile block;
    [[gnu::noinline]] void Fill() {
      for (int i = 0; i < 20000; ++i) block = new char[100 + i % 5000];
    }
    int main() {
      Fill();
      std::string sample;
      MallocExtension::instance()->GetHeapSample(&sample);
      std::cout << sample;
    })");
  Succeed(dir_, "g++ -O1 sampled.cc -ltcmalloc && TCMALLOC_SAMPLE_PARAMETER=65536 ./a.out >heap");
  const Profile profile = ReadPath(dir_.Path("heap"));
  EXPECT_NEAR(Total(profile), PprofTotal("--show_bytes a.out heap"), 1);
  EXPECT_NEAR(Total(profile, "inuse_objects"), PprofTotal("--inuse_objects a.out heap"), 1);
  EXPECT_GT(SelfCosts(profile)["_Z4Fillv"], Total(profile) * 9 / 10);
}

}  // namespace fg::pprof_test
