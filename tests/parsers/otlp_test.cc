#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "analysis/estimates/unfold.h"
#include "base/escape.h"
#include "model/metrics.h"
#include "tests/parsers/fixtures.h"
#include "tests/parsers/proto_writer.h"

namespace fg::otlp_test {

using fake_proto::BigEndian;
using fake_proto::LittleEndian;
using fake_proto::Nested;
using fake_proto::Number;
using fake_proto::Packed;
using testing::HasSubstr;

constexpr Detail kTimesAndLines{.timeline = true, .lines = true};

TEST(Otlp, ReadsAnAgentsMessageInBothEncodings) {
  const Profile profile = ReadFixture("otlp/agent.pb", kTimesAndLines);
  EXPECT_EQ(profile, ReadFixture("otlp/agent.json", kTimesAndLines));
  EXPECT_EQ(StackCosts(profile), (Costs{{"main;total;price", 2}, {"main;schedule", 1}}));
  EXPECT_EQ(DefaultMetric(profile).kind, MetricKind::kCpu);
  EXPECT_EQ(SelfCosts(profile, "cpu"), (Costs{{"price", 100'000'000}, {"schedule", 50'000'000}}));
  EXPECT_EQ(StackCosts(profile, "off_cpu"), (Costs{{"main;schedule", 1000}}));
  EXPECT_EQ(SampleCountOf(profile, FindMetric(profile, "off_cpu")), 2);
  const Moment& second = profile.stacks().timeline[2];
  EXPECT_EQ(second.time, 1'700'000'000'150'000'000);
  EXPECT_EQ(profile.threads[second.sample.thread],
            (Thread{"worker", 40, 42, {{"cached", "false"}, {"service.name", "shop"}}}));
  const Frame& leaf =
      profile.frames[profile.stacks().nodes[profile.stacks().timeline[0].sample.stack].frame];
  EXPECT_TRUE(leaf.inlined);
  EXPECT_EQ(leaf.line, 31);
  EXPECT_EQ(profile.info.elapsed, 5'000'000'000);
}

std::string Wrapped(const std::string& profile) { return Nested(1, Nested(2, Nested(2, profile))); }

/// With the numbers of a dictionary's fields, plus `shift`. Stack 1 is main;work.
std::string Tables(bool has_stacks, int shift = 0) {
  std::string bytes = Nested(1 + shift, "");
  for (const int i : {0, 1, 2}) bytes += Nested(2 + shift, Nested(3, Number(1, i)));
  for (const int name : {0, 3, 4}) bytes += Nested(3 + shift, Number(1, name));
  for (const char* text : {"", "space", "bytes", "main", "work", "zone", "samples", "count"}) {
    bytes += Nested(5 + shift, text);
  }
  const std::string key = has_stacks ? Number(1, 5) : Nested(1, "zone");
  bytes += Nested(6 + shift, "") + Nested(6 + shift, key + Nested(2, Nested(1, "north")));
  return has_stacks ? bytes + Nested(7, "") + Nested(7, Packed(1, {2, 1})) : bytes;
}

const std::string kSpace = Nested(1, Number(1, 1) + Number(2, 2));
const std::string kOneTime = Nested(5, LittleEndian(9, 8));

std::string WithSample(const std::string& fields) {
  return Wrapped(kSpace + Nested(2, Number(1, 1) + fields)) + Nested(2, Tables(true));
}

TEST(Otlp, TellsTheVersionsApart) {
  const std::string columns =
      Wrapped(Nested(1, Number(1, 6) + Number(2, 7)) + kSpace +
              Nested(2, Number(1, 1) + Number(2, 2) + Packed(3, {2, 70}) + Packed(4, {1})) +
              Packed(3, {0, 2, 1}) + Number(9, 1));
  const std::map<std::string, std::string> versions = {
      {"1.6", columns + Tables(false, 1)},
      {"1.7", columns + Nested(2, Tables(false))},
      {"1.7, period first",
       Wrapped(Number(7, 0) + kSpace + Nested(2, Number(2, 2) + Number(3, 70) + Number(4, 1)) +
               Packed(3, {2, 1})) +
           Nested(2, Tables(false))},
      {"1.8", WithSample(Packed(2, {70}) + Packed(3, {1}))},
      {"1.8, not packed", WithSample(Number(2, 70) + Number(3, 1))},
      {"1.10", WithSample(Packed(2, {1}) + Packed(4, {70}))},
      {"1.10, not packed", WithSample(Number(2, 1) + Number(4, 70) + kOneTime)},
      {"1.10, dictionary first",
       Nested(2, Tables(true)) +
           Wrapped(kSpace + Nested(2, Number(1, 1) + Packed(2, {1}) + Packed(4, {70})))}};
  for (const auto& [version, bytes] : versions) {
    const Profile profile = Read(bytes, {}, {.strict = true});
    EXPECT_EQ(StackCosts(profile), (Costs{{"main;work", 70}})) << version;
    EXPECT_EQ(DefaultMetric(profile).unit, "bytes") << version;
    EXPECT_EQ(profile.threads[profile.stacks().samples[0].thread].labels.at(0).second, "north");
  }
}

TEST(Otlp, CountsEachTimeOfAnOldAgentsSample) {
  const std::string sample = Number(2, 2) + Packed(3, {1}) + Packed(6, {5, 6, 7});
  const std::string profile =
      Nested(1, Number(1, 6) + Number(2, 7)) + Nested(2, sample) + Packed(3, {2, 1});
  EXPECT_EQ(StackCosts(Read(Wrapped(profile) + Nested(2, Tables(false)))),
            (Costs{{"main;work", 3}}));
  EXPECT_EQ(StackCosts(Read(R"({"resourceProfiles": [{"scopeProfiles": [{"profiles": [{
      "sampleType": [{"typeStrindex": 1}], "locationIndices": [0, 0], "sample": [
        {"locationsLength": 2, "value": ["1"], "timestampsUnixNano": ["5", "6"]}]}]}]}],
      "dictionary": {"stringTable": ["", "samples", "f"], "locationTable": [{"line": [{}]}],
                     "functionTable": [{"nameStrindex": 2}]}})")),
            (Costs{{"f;f", 2}}));
}

TEST(Otlp, RefusesOtherSchemasByName) {
  EXPECT_THAT(ReadError(Wrapped(kSpace + Nested(2, Packed(3, {1})) + Nested(10, ""))),
              HasSubstr("opentelemetry-proto 1.5 or earlier"));
  EXPECT_THAT(ReadError(R"({"resourceProfiles": [{"scopeProfiles": [{"profiles": [{}]}]}]})"),
              HasSubstr("opentelemetry-proto 1.5 or earlier"));
  EXPECT_THAT(ReadError(Wrapped(Nested(1, "0123456789abcdef") + "\x11" + LittleEndian(5, 8))),
              HasSubstr("opentelemetry-proto 1.3 or earlier"));
  // One value at one time, or one attribute.
  EXPECT_THAT(ReadError(WithSample(Packed(2, {1}) + kOneTime)), HasSubstr("both"));
  EXPECT_THAT(ReadError(WithSample(Packed(3, {1}) + Packed(4, {70}))),
              HasSubstr("no known schema"));
}

TEST(Otlp, SumsMessagesThatFollowOneAnother) {
  const std::string first = Fixture("otlp/agent.pb");
  const std::string second = WithSample(Packed(4, {70}));
  const auto framed = [](const std::string& bytes) { return BigEndian(bytes.size(), 4) + bytes; };
  for (const std::string& bytes : {first + second, framed(first) + framed(second)}) {
    EXPECT_EQ(StackCosts(Read(bytes)), StackCosts(Read(first)));
    EXPECT_EQ(StackCosts(Read(bytes), "space"), (Costs{{"main;work", 70}}));
    EXPECT_THAT(NotesOf(Read(bytes.substr(0, bytes.size() - 3))), HasSubstr("cut short"));
  }
  EXPECT_THAT(ReadError(first.substr(0, first.size() - 3)), HasSubstr("cut short"));
  std::string line = Fixture("otlp/agent.json");
  std::erase(line, '\n');
  EXPECT_EQ(SelfCosts(Read(line + "\r\n\r\n" + line + "\n"))["price"], 4);
  EXPECT_THAT(NotesOf(Read(line + "\n" + line.substr(0, 99))), HasSubstr("cut short"));
}

TEST(Otlp, SkipsASampleThatPointsNowhere) {
  const std::string good = Nested(2, Number(1, 1) + Packed(4, {70}));
  for (const std::string& bad : {Number(1, 9) + Packed(4, {1}), Number(1, -1) + Packed(4, {1}),
                                 Number(3, 5) + Packed(4, {1}), Packed(2, {8}) + Packed(4, {1}),
                                 Packed(4, {1, 2}) + kOneTime, std::string()}) {
    const Profile profile =
        Read(Wrapped(fmt::format("{}{}{}{}", kSpace, good, good, Nested(2, bad))) +
             Nested(2, Tables(true)));
    EXPECT_EQ(StackCosts(profile), (Costs{{"main;work", 140}}));
    EXPECT_THAT(NotesOf(profile), HasSubstr("skipped"));
  }
}

TEST(Otlp, IsNotTakenForPprofNorTracesForIt) {
  const std::string many =
      Repeated(Wrapped(kSpace + Nested(2, Number(1, 1) + Packed(4, {2}))), 300) +
      Nested(2, Tables(true));
  EXPECT_LT(FindParser("pprof").sniff(many), FindParser("otlp").sniff(many));
  const std::string span = Wrapped(Nested(1, "0123456789abcdef") + Nested(2, "01234567"));
  const std::string pprof = Input::FromBytes(Emit(ViewOf(Read("a;b 1\n")), "pprof")).ReadAll();
  EXPECT_EQ(FindParser("otlp").sniff(span), Confidence::kNo);
  EXPECT_EQ(FindParser("otlp").sniff(pprof), Confidence::kNo);
}

/// The value and the count for each stack, thread and, with `by_time`, time since the first.
std::map<std::string, std::pair<std::int64_t, std::int64_t>> Rows(const Profile& profile,
                                                                  MetricId metric, bool by_time) {
  std::vector<Moment> moments;
  for (const Sample& sample : profile.stacks().samples) moments.push_back({sample});
  if (by_time) moments = profile.stacks().timeline;
  std::erase_if(moments, [metric](const Moment& m) { return m.sample.metric != metric; });
  std::int64_t first = INT64_MAX;
  for (const Moment& moment : moments) first = std::min(first, moment.time);
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> rows;
  for (const auto& [sample, time, duration] : moments) {
    const Thread& thread = profile.threads[sample.thread];
    std::string key = fmt::format("{} {} {} {} {} {}", time - first, thread.name, thread.labels,
                                  thread.pid.value_or(-1), thread.tid.value_or(-1), sample.cut);
    for (StackId at = sample.stack; at != kRootStack; at = profile.stacks().nodes[at].parent) {
      const Function& function = profile.functions[profile.LeafFunction(at)];
      key += fmt::format(";{} {} {} {}", function.name, profile.modules[function.module].path,
                         profile.files[function.file], function.verbatim);
    }
    key = ValidUtf8(key);  // Protobuf's strings can hold nothing else.
    rows[key].first += sample.value;
    if (profile.metrics[metric].sampled) rows[key].second += sample.count;
  }
  return rows;
}

void ExpectToReadBack(const View& view) {
  const Profile back = Read(Emit(view, "otlp"), {}, {.detail = kTimesAndLines, .strict = true});
  const View chosen = StacksOf(view);
  EXPECT_EQ(DefaultMetric(back).name, chosen.profile->metrics[chosen.metric].name);
  EXPECT_EQ(back.info.estimated, chosen.profile->info.estimated);
  EXPECT_EQ(back.info.lost_samples, view.profile->info.lost_samples);
  EXPECT_EQ(back.info.command, view.profile->info.command);
  for (const MetricId id : view.profile->metrics.ids()) {
    if (id != view.metric && HasOnlyCalls(*view.profile, id)) continue;
    const View stacks = StacksOf(WithMetric(view, id));
    const Profile& profile = *stacks.profile;
    const auto found = std::ranges::find(back.metrics, profile.metrics[stacks.metric]);
    ASSERT_NE(found, back.metrics.end()) << profile.metrics[stacks.metric].name;
    const auto same = static_cast<MetricId>(found - back.metrics.begin());
    EXPECT_EQ(Rows(back, same, false), Rows(profile, stacks.metric, false));
    if (std::ranges::any_of(profile.stacks().timeline, &Moment::time)) {
      EXPECT_EQ(Rows(back, same, true), Rows(profile, stacks.metric, true));
    }
  }
}

TEST(Otlp, ReadsBackWhatWasWrittenFromEveryFormat) {
  std::set<std::string_view> formats;
  for (const Parser& parser : BuiltInParsers()) {
    const std::string folder = SourcePath("tests/data/" + std::string(parser.name));
    // These two need other files beside them.
    if (parser.summary.empty() || parser.name == "gmon" || parser.name == "otf2") continue;
    if (!std::filesystem::is_directory(folder)) continue;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      SCOPED_TRACE(file.path());
      ExpectToReadBack(
          ViewOf(Read(Input::Open(file.path()).ReadAll(), {}, {.detail = kTimesAndLines})));
      formats.insert(parser.name);
    }
  }
  EXPECT_GT(formats.size(), 30);
}

TEST(Otlp, ReadsBackOddLabelsAndMarkedNames) {
  Profile profile = Read("main;f(int);read_[k] 1.25\nmain -3\n");
  const ThreadId odd = profile.threads.Add({"t", 0, -1, {{"a", ""}, {"b", "1"}, {"b", "2"}}});
  profile.stacks().samples[0].thread = odd;
  const View view = ViewOf(profile);
  ExpectToReadBack(view);
  EXPECT_EQ(Emit(ViewOf(Read(Emit(view, "otlp"))), "folded"), Emit(view, "folded"));
}

/// Checks the schema's rules, prints "type thread stack sum times" for each sample, and writes the
/// message again in both encodings.
constexpr std::string_view kCheck = R"(
from google.protobuf import json_format
from opentelemetry.proto.collector.profiles.v1development import profiles_service_pb2
data = profiles_service_pb2.ExportProfilesServiceRequest.FromString(open("ours", "rb").read())
size = data.ByteSize()
data.DiscardUnknownFields()
assert data.ByteSize() == size
d = data.dictionary
text = d.string_table
assert text[0] == "" and len(set(text)) == len(text) and not any(d.link_table[0].trace_id)
for table in d.mapping_table, d.location_table, d.function_table, d.attribute_table, d.stack_table:
    assert table[0].ByteSize() == 0 and len({e.SerializeToString() for e in table}) == len(table)
for profile in data.resource_profiles[0].scope_profiles[0].profiles:
    for sample in profile.samples:
        assert len(sample.values) == len(sample.timestamps_unix_nano)
        for time in sample.timestamps_unix_nano:
            assert 0 <= time - profile.time_unix_nano < profile.duration_nano
        pairs = [d.attribute_table[i] for i in sample.attribute_indices]
        labels = {text[pair.key_strindex]: pair.value for pair in pairs}
        assert len(labels) == len(pairs)
        names = [text[d.function_table[line.function_index].name_strindex]
                 for i in d.stack_table[sample.stack_index].location_indices
                 for line in d.location_table[i].lines]
        print(text[profile.sample_type.type_strindex], text[profile.sample_type.unit_strindex],
              labels["thread.id"].int_value, ";".join(reversed(names)), *sample.values)
open("again.json", "w").write(json_format.MessageToJson(data))
open("again.pb", "wb").write(data.SerializeToString())
)";

TEST(Otlp, PassesThroughOpenTelemetrysOwnClasses) {
  const char* const python = std::getenv("FGKIT_FLEET_PYTHON");
  const auto probe =
      python == nullptr ? std::nullopt : RunProcess({python, "-c", "import opentelemetry.proto"});
  if (!probe || probe->status != 0) {
    GTEST_SKIP() << "FGKIT_FLEET_PYTHON names no Python with conda-forge's opentelemetry-proto";
  }
  const TempDir dir;
  const std::string ours = Emit(ViewOf(ReadFixture("otlp/agent.json", kTimesAndLines)), "otlp");
  dir.Write("ours", ours);
  dir.Write("check.py", kCheck);
  const ProcessResult result = dir.Shell("\"$FGKIT_FLEET_PYTHON\" check.py");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out,
            "samples count 42 main;total;price 1 1\n"
            "samples count 42 main;schedule 1\n"
            "cpu nanoseconds 42 main;total;price 50000000 50000000\n"
            "cpu nanoseconds 42 main;schedule 50000000\n"
            "off_cpu nanoseconds 42 main;schedule 700 300\n");
  for (const char* name : {"again.json", "again.pb"}) {
    EXPECT_EQ(Read(Input::Open(dir.Path(name)).ReadAll(), {}, {.detail = kTimesAndLines}),
              Read(ours, {}, {.detail = kTimesAndLines}));
  }
}

}  // namespace fg::otlp_test
