#include "parsers/native/native.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>
#include <random>

#include "base/chunk_file.h"
#include "base/descriptor.h"
#include "emitters/native/writer.h"
#include "model/edges_builder.h"
#include "model/metrics.h"
#include "model/schemas/native_schema.h"
#include "tests/support.h"

namespace fg::native_test {

using namespace std::string_literals;
using testing::Contains;
using testing::HasSubstr;

const ParseOptions kEverything{.detail = {.timeline = true, .lines = true, .addresses = true}};
constexpr std::int64_t kLarge = std::numeric_limits<std::int64_t>::max() / 2;

// The two profiles below are also stored, in version 1 of the format. A field that is added to the
// model needs a profile of its own.

void AddEveryKindOfRow(ProfileBuilder& out) {
  const ModuleId module = out.AddModule("/opt/demo/app", "00ff");
  const FileId source = out.AddFile("main.cc");
  const FunctionId main = out.AddFunction("main", module, source);
  const FunctionId odd = out.AddFunction({.name = "a;\0\xff\n"s, .verbatim = true, .marked = true});
  out.AddFrame({main, false, AddressKind::kLinked, source, 12, ~std::uint64_t{0}});
  out.AddFrame({odd, true, AddressKind::kFunctionOffset, out.AddFile("odd.h"), 4'000'000'000, 16});
  out.AddMetric({"cpu-clock", "nanoseconds", 0, true});
  out.AddMetric({"heap", "bytes", 2, false});
  out.AddThread({.name = "worker", .pid = 0, .tid = -1, .labels = {{"a", "1"}, {"b", ""}}});
  out.AddThread({.name = "nameless ids"});
  out.Note("a note");
  ProfileInfo& info = out.info();
  info.command = "app --fast";
  info.default_metric = MetricId{1};
  info.lost_samples = 3;
  info.thread_roots = info.estimated = info.prefers_icicle = info.static_graph = true;
  info.finding = "bound by memory";
}

Profile StacksProfile() {
  ProfileBuilder out;
  AddEveryKindOfRow(out);
  const StackId outer = out.AddStack(kRootStack, FrameId{0});
  const StackId inner = out.AddStack(outer, FrameId{1});
  const Sample first{inner, ThreadId{1}, MetricId{0}, true, kLarge, 2};
  const Sample second{outer, ThreadId{2}, MetricId{1}, false, -250, 0};
  out.AddSample(first);
  out.AddSample(second);
  out.AddMoment({first, kLarge, 5});
  out.AddMoment({second, -kLarge, 0});
  return std::move(out).Finish();
}

Profile EdgesProfile() {
  ProfileBuilder out;
  AddEveryKindOfRow(out);
  EdgesBuilder& edges = out.edges();
  const NodeId outer = edges.AddNode(FunctionId{1});
  const NodeId inner = edges.AddNode(FunctionId{0}, 2, 3);
  edges.AddOutsideCalls(outer, 4);
  edges.AddCallCost(edges.AddCall(outer, inner, 0), MetricId{0}, 0);
  edges.AddCallCost(edges.AddCall(inner, outer, std::nullopt), MetricId{1}, 9);
  edges.AddSelfCost(inner, MetricId{1}, 7);
  edges.AddInclusiveCost(outer, MetricId{0}, 0);
  edges.SetSharedByCalls(MetricId{1});
  edges.AddFrameCost(FrameId{0}, MetricId{1}, 7);
  edges.AddCallSiteCost(FrameId{1}, MetricId{1}, 9);
  return std::move(out).Finish();
}

std::string Store(Profile profile) {
  const MetricId metric = profile.info.default_metric;
  return Emit({.profile = std::make_shared<Profile>(std::move(profile)), .metric = metric},
              "native");
}

/// As a recorder writes it: one sample of weight 1 to a chunk.
std::string Stream(int ticks) {
  Output out;
  NativeWriter writer(out);
  writer.WriteTables(StacksProfile());
  for (std::uint32_t i = 1; i <= static_cast<std::uint32_t>(ticks); ++i) {
    writer.WriteStackNodes(std::vector<StackNode>{{kRootStack, FrameId{0}}});
    writer.WriteTicks(
        std::vector<Moment>{{.sample = {.stack = StackId{i}, .value = 1, .count = 1}, .time = i}});
  }
  writer.Finish();
  return out.Take();
}

std::string BeforeTheEnd(const std::string& file, const std::string& chunk) {
  return std::string(file).insert(file.rfind(native::kEndTag), chunk);
}

TEST(Native, KeepsEveryField) {
  EXPECT_TRUE(Read(Store(StacksProfile()), "", kEverything) == StacksProfile());
  EXPECT_TRUE(Read(Store(EdgesProfile()), "", kEverything) == EdgesProfile());
}

TEST(Native, ThreadsReadALargeFileAsOneDoesWholeOrCut) {
  std::mt19937_64 random(2);
  ProfileBuilder out;
  AddEveryKindOfRow(out);
  for (std::uint32_t i = 0; i < 30'000; ++i) {
    const StackId parent{static_cast<std::uint32_t>(random() % (i / 8 + 1))};
    const FrameId frame = out.AddFrame(
        {.function = FunctionId{i % 2}, .address_kind = AddressKind::kLinked, .address = random()});
    out.AddSample({.stack = out.AddStack(parent, frame), .value = 1, .count = 1});
  }
  const Profile profile = std::move(out).Finish();
  const std::string file = Store(profile);
  ASSERT_GT(file.size(), 256U << 10);
  EXPECT_TRUE(Read(file, "", {.detail = kEverything.detail, .jobs = 3}) == profile);
  const std::string cut = file.substr(0, file.size() - 3);
  const Profile joined = Read(cut, "", {.jobs = 3});
  EXPECT_TRUE(joined == Read(cut, "", {.jobs = 1}));
  EXPECT_EQ(TotalOf(joined, MetricId{0}), 30'000);
  EXPECT_THAT(joined.notes, Contains(HasSubstr("cut short")));
}

TEST(Native, Version1FilesStillOpen) {
  const auto open = [](const std::string& name) {
    return Read(ReadFile(SourcePath("tests/data/native/" + name)), "", kEverything);
  };
  EXPECT_TRUE(open("version1-stacks.fgs") == StacksProfile());
  EXPECT_TRUE(open("version1-edges.fgs") == EdgesProfile());
  const Profile recording = open("version1-recording.fgs");
  EXPECT_EQ(SampleCountOf(recording, MetricId{0}), 199);
  EXPECT_EQ(recording.stacks().timeline.size(), 199);
  EXPECT_EQ(TotalOf(recording, MetricId{0}), 559'362'265);
}

TEST(Native, KeepsTablesThatSpanChunks) {
  std::string folded;
  for (int i = 0; i < 70'000; ++i) folded += "main;f" + std::to_string(i) + " 1.5\n";
  const Profile profile = Read(folded, "folded", kEverything);
  EXPECT_TRUE(Read(Store(profile), "", kEverything) == profile);
}

TEST(Native, LeavesOutDetailThatIsNotAskedFor) {
  const Profile profile = Read(Store(StacksProfile()));
  EXPECT_TRUE(profile.stacks().timeline.empty());
  EXPECT_EQ(profile.frames[FrameId{1}], (Frame{.function = FunctionId{1}, .inlined = true}));
  EXPECT_EQ(StackCosts(profile), StackCosts(StacksProfile()));
}

TEST(Native, EveryPrefixGivesItsWholeChunksAndSaysItIsCut) {
  const std::string file = Stream(5);
  EXPECT_EQ(StackCosts(Read(file, "", {.strict = true})), (Costs{{"main", 5}}));
  std::int64_t total = 0;
  for (std::size_t size = 4; size < file.size(); ++size) {
    const std::string prefix = file.substr(0, size);
    EXPECT_THAT(ReadError(prefix, "", {.strict = true}), HasSubstr("cut short")) << size;
    if (total == 0 && !ReadError(prefix).empty()) continue;
    const Profile profile = Read(prefix);
    EXPECT_THAT(profile.notes, Contains(HasSubstr("cut short")));
    EXPECT_THAT(TotalOf(profile, MetricId{0}), testing::AnyOf(total, total + 1));
    total = TotalOf(profile, MetricId{0});
  }
  EXPECT_EQ(total, 5);
}

TEST(Native, NoFlippedBitGoesUnnoticed) {
  const std::string file = Stream(2);
  for (std::size_t i = 0; i < file.size(); ++i) {
    std::string damaged = file;
    damaged[i] = static_cast<char>(damaged[i] ^ 4);
    EXPECT_NE(ReadError(damaged, "native", {.strict = true}), "") << i;
  }
}

TEST(Native, SkipsChunksAndColumnsOfLaterWriters) {
  // One row: its text, code, count, line and byte, and a column that nobody knows.
  const std::string note = "\1\3\2hi\1\0\1\2\1\0\1\0\2??"s;
  const Profile profile =
      Read(BeforeTheEnd(Stream(1), EncodeChunk("NEWS", "anything") + EncodeChunk("NOTE", note)));
  EXPECT_EQ(StackCosts(profile), (Costs{{"main", 1}}));
  EXPECT_THAT(profile.notes, testing::IsSupersetOf({HasSubstr("newer fgkit"), HasSubstr("hi")}));
}

TEST(Native, ExplainsFilesThatItCannotRead) {
  const std::string file = Stream(1);
  EXPECT_THAT(ReadError(std::string(file).replace(8, 1, "\2")), HasSubstr("version 2"));
  EXPECT_THAT(ReadError(std::string(file).erase(4, 1)), HasSubstr("copied as text"));
  EXPECT_THAT(ReadError(file + file, "", {.strict = true}), HasSubstr("more after"));
  EXPECT_THAT(ReadError(BeforeTheEnd(file, EncodeChunk("SUMS", "\1\1\x7e"))),
              HasSubstr("SUMS chunk has a reference"));
  EXPECT_THAT(ReadError(BeforeTheEnd(file, EncodeChunk("NODE", "\1\1\0"s))),
              HasSubstr("calls, in a profile of stacks"));
}

TEST(Native, WrongRowsWithRightChecksumsAreRefusedOrSound) {
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 1000; ++round) {
    const std::string file = Store(round % 2 == 0 ? StacksProfile() : EdgesProfile());
    std::string changed = file.substr(0, native::kMagic.size() + 4);
    Input input = Input::FromBytes(file.substr(changed.size()));
    ChunkReader chunks(input);
    while (std::optional<Chunk> chunk = chunks.Next()) {
      std::string& bytes = chunk->contents;
      if (!bytes.empty() && random() % 8 == 0)
        bytes[random() % bytes.size()] ^= static_cast<char>(1U << random() % 8);
      changed += EncodeChunk(chunk->tag, bytes);
    }
    if (!ReadError(changed, "", kEverything).empty()) continue;
    const Profile profile = Read(changed, "", kEverything);
    EXPECT_TRUE(Read(Store(profile), "", kEverything) == profile) << round;
    ++accepted;
  }
  EXPECT_GT(accepted, 100);
  EXPECT_LT(accepted, 900);
}

TEST(Native, SummingInStagesEqualsSummingAtOnce) {
  const TempDir dir;
  dir.Write("stacks1", "main;a 1\nmain;b 2\n");
  dir.Write("stacks2", "main;b 0.25\nother 4\n");
  dir.Write("stacks3", "main;c;a 7\n");
  dir.Write("stacks4", "main;a 0.125\n");
  for (int i = 1; i <= 4; ++i) {
    const std::string n = std::to_string(i);
    dir.Write("calls" + n, fmt::format("# callgrind format\nevents: Ir\nfn=main\n1 "
                                       "{0}\ncfn=f{1}\ncalls={0} 5\n2 30\nfn=f{1}\n5 30\n",
                                       n, i % 3));
  }
  const ProcessResult result = dir.Shell(R"sh(set -e
    for kind in stacks calls; do
      fg-convert $kind[1-4] -o all.fgs
      fg-convert $kind[12] -o left.fgs
      fg-convert $kind[34] -o right.fgs
      fg-convert left.fgs right.fgs -o staged.fgs
      cmp all.fgs staged.fgs
      cmp <(fg-convert $kind[1-4] -t json) <(fg-convert staged.fgs -t json)
    done)sh");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

}  // namespace fg::native_test
