#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "model/metrics.h"
#include "model/stack_tree.h"
#include "tests/parsers/fixtures.h"
#include "tests/parsers/proto_writer.h"

namespace fg::jfr_test {

using fake_proto::BigEndian;
using fake_proto::Varint;
using testing::HasSubstr;

std::string Numbers(std::initializer_list<std::uint64_t> numbers) {
  std::string bytes;
  for (const std::uint64_t number : numbers) bytes += Varint(number);
  return bytes;
}

std::string Utf8(const std::string& text) { return "\3" + Varint(text.size()) + text; }

/// Each is "name type:field...". `*` marks a constant, `[` an array and `~` a span in ticks.
const std::vector<std::string> kTypes = {
    "long",
    "int",
    "boolean",
    "java.lang.String",
    "jdk.jfr.Timespan",
    "Symbol java.lang.String:string",
    "Thread java.lang.String:osName long:osThreadId java.lang.String:javaName boolean:virtual",
    "Class *Symbol:name",
    "Method *Class:type *Symbol:name *Symbol:descriptor",
    "Frame *Method:method int:lineNumber *Symbol:type",
    "Trace boolean:truncated [Frame:frames",
    "jdk.ActiveRecording",
    "jdk.ActiveSetting long:startTime long:id java.lang.String:name java.lang.String:value",
    "jdk.ExecutionSample long:startTime *Thread:sampledThread *Trace:stackTrace *Symbol:state",
    "profiler.WallClockSample long:startTime *Trace:stackTrace *Symbol:state int:samples",
    "jdk.CPUTimeSample long:startTime *Trace:stackTrace ~long:samplingPeriod",
    "jdk.CPUTimeSamplesLost long:startTime int:lostSamples",
    "jdk.ObjectAllocationSample long:startTime *Trace:stackTrace long:weight",
    ("jdk.ObjectAllocationInNewTLAB long:startTime *Trace:stackTrace *Class:objectClass "
     "long:tlabSize"),
    "jdk.ObjectAllocationOutsideTLAB long:startTime *Trace:stackTrace long:allocationSize",
    "jdk.JavaMonitorEnter long:startTime ~long:duration *Trace:stackTrace *Class:monitorClass",
    "jdk.JVMInformation long:startTime long:pid java.lang.String:javaArguments",
    "shop.Order long:startTime *Trace:stackTrace",
    "Loop Loop:inner *Trace:stackTrace",
};

std::uint64_t IdOf(std::string_view name) {
  const auto is_it = [name](std::string_view type) { return TakeWord(type) == name; };
  return 2 + (std::ranges::find_if(kTypes, is_it) - kTypes.begin());
}

std::string Record(std::uint64_t type, const std::string& body) {
  const std::size_t size = body.size() + 3;  // The JVM pads sizes too.
  return std::string{static_cast<char>(size | 0x80U), static_cast<char>(size >> 7U)} +
         Varint(type) + body;
}

std::string Event(std::string_view type, std::initializer_list<std::uint64_t> fields) {
  return Record(IdOf(type), Numbers(fields));
}

std::string Setting(const std::string& name, const std::string& value) {
  return Record(IdOf("jdk.ActiveSetting"),
                Numbers({0, IdOf("jdk.ExecutionSample")}) + Utf8(name) + Utf8(value));
}

std::string Metadata() {
  std::vector<std::string> strings;
  const auto index = [&](const std::string& text) {
    if (std::ranges::count(strings, text) == 0) strings.push_back(text);
    return Varint(std::ranges::find(strings, text) - strings.begin());
  };
  const auto element = [&](const std::string& name, const std::map<std::string, std::string>& pairs,
                           const std::vector<std::string>& children) {
    std::string bytes = index(name) + Varint(pairs.size());
    for (const auto& [key, value] : pairs) (bytes += index(key)) += index(value);
    return bytes + Varint(children.size()) + Join(children, "");
  };
  const auto id = [](std::string_view type) { return std::to_string(IdOf(type)); };
  const std::string ticks =
      element("annotation", {{"class", id("jdk.jfr.Timespan")}, {"value", "TICKS"}}, {});
  std::vector<std::string> classes;
  for (std::string_view type : kTypes) {
    const std::string name(TakeWord(type));
    std::vector<std::string> fields;
    for (std::string_view field : SplitWords(type)) {
      std::map<std::string, std::string> pairs;
      if (ConsumePrefix(field, "*")) pairs["constantPool"] = "true";
      if (ConsumePrefix(field, "[")) pairs["dimension"] = "1";
      const std::vector<std::string> annotations(ConsumePrefix(field, "~") ? 1 : 0, ticks);
      pairs["class"] = id(TakeUntil(field, ':'));
      pairs["name"] = field;
      fields.push_back(element("field", pairs, annotations));
    }
    classes.push_back(element("class", {{"name", name}, {"id", id(name)}}, fields));
  }
  const std::string root = element("root", {}, {element("metadata", {}, classes)});
  std::string bytes = Numbers({0, 0, 0, strings.size()});
  for (const std::string& text : strings) bytes += Utf8(text);
  return Record(0, bytes + root);
}

/// Its keys count from one.
std::string Pool(std::string_view type, const std::vector<std::string>& values) {
  std::string bytes = Numbers({IdOf(type), values.size()});
  for (std::size_t i = 0; i < values.size(); ++i) bytes += Varint(i + 1) + values[i];
  return bytes;
}

enum Trace : std::uint64_t { kInJava = 1, kInKernel };
enum State : std::uint64_t { kDefault = 16, kSleeping };
constexpr std::int64_t kStart = 1'700'000'000'000'000'000;
constexpr std::int64_t kLength = 5000;

/// Its clock starts at 100, and ticks each microsecond. `method` is a whole encoded string.
std::string Chunk(const std::string& events, const std::string& method = Utf8("price"),
                  std::uint64_t start = kStart) {
  std::vector<std::string> symbols;
  for (const char* text :
       {"shop/Cart", "main", "([Ljava/lang/String;)V", "", "(I[[JLshop/Item;)J", "libc.so.6",
        "write", "()L;", "vfs_write", "Inlined", "Native", "Kernel", "[B",
        "shop/Cart$$Lambda$7+0x0000000800c01000/14", "run", "STATE_DEFAULT", "STATE_SLEEPING"}) {
    symbols.push_back(*text == 0 ? method : Utf8(text));
  }
  const std::string constants = Record(
      1, Numbers({0, 0, 0, 0, 5}) + Pool("Symbol", symbols) +
             Pool("Thread",
                  {Utf8("worker-thread-1") + Varint(42) + Utf8("worker-thread-12") + Varint(0),
                   Utf8("") + Varint(0) + Utf8("") + Varint(1)}) +
             Pool("Class", {Varint(1), Varint(6), Varint(13), Varint(14)}) +
             Pool("Method", {Numbers({1, 2, 3}), Numbers({1, 4, 5}), Numbers({2, 7, 8}),
                             Numbers({0, 9, 8}), Numbers({4, 15, 0})}) +
             Pool("Trace", {Numbers({0, 2, 2, 31, 10, 1, 9, 0}),
                            Numbers({1, 3, 4, 0, 12, 3, 0, 11, 5, 0, 0})}));
  const std::string metadata = Metadata();
  std::string header("FLR\0\0\2\0\1", 8);
  const std::uint64_t constants_at = 68 + metadata.size() + events.size();
  for (const std::uint64_t word : std::initializer_list<std::uint64_t>{
           constants_at + constants.size(), constants_at, 68, start, kLength, 100, 1'000'000}) {
    header += BigEndian(word, 8);
  }
  return header + BigEndian(1, 4) + metadata + events + constants;
}

const std::string kJavaStack = "shop.Cart.main(String[]);shop.Cart.price(int, long[][], Item)";
const std::string kKernelStack = "shop.Cart$$Lambda.run();write;vfs_write";

std::string CpuSample(std::uint64_t trace, std::uint64_t state = kDefault) {
  return Event("jdk.ExecutionSample", {103, 1, trace, state});
}

const Metric& MetricNamed(const Profile& profile, std::string_view name) {
  return profile.metrics[FindMetric(profile, name)];
}

TEST(Jfr, GivesEachEventItsMetric) {
  const std::string bytes = Chunk(
      Event("jdk.JavaMonitorEnter", {110, 7, kInJava, 1}) + CpuSample(kInJava) +
      CpuSample(kInKernel) + CpuSample(kInJava) +
      Event("profiler.WallClockSample", {120, kInKernel, kSleeping, 3}) +
      Event("jdk.ObjectAllocationInNewTLAB", {130, kInJava, 3, 4096}) +
      Event("jdk.ObjectAllocationOutsideTLAB", {131, kInJava, 9000}) +
      Event("shop.Order", {140, kInJava}) + Setting("interval", "0") + Setting("wall", "200"));
  const Profile profile = Read(bytes, {}, {.strict = true});
  EXPECT_EQ(StackCosts(profile), (Costs{{kJavaStack, 20'000'000}, {kKernelStack, 10'000'000}}));
  EXPECT_EQ(DefaultMetric(profile).name, "cpu");
  EXPECT_EQ(DefaultMetric(profile).unit, "nanoseconds");
  EXPECT_EQ(CutCostOf(profile, profile.info.default_metric), 10'000'000);
  EXPECT_EQ(StackCosts(profile, "wall"), (Costs{{kKernelStack, 600}}));
  EXPECT_EQ(SampleCountOf(profile, FindMetric(profile, "wall")), 3);
  EXPECT_EQ(StackCosts(profile, "lock"), (Costs{{kJavaStack, 7000}}));
  EXPECT_EQ(StackCosts(profile, "alloc-in-tlab"), (Costs{{kJavaStack, 4096}}));
  EXPECT_EQ(StackCosts(profile, "alloc"), (Costs{{kJavaStack, 13096}}));
  EXPECT_EQ(StackCosts(profile, "shop.Order"), (Costs{{kJavaStack, 1}}));
  EXPECT_EQ(MetricNamed(profile, "wall").kind, MetricKind::kWall);
  EXPECT_EQ(MetricNamed(profile, "lock").kind, MetricKind::kWait);
  EXPECT_EQ(MetricNamed(profile, "alloc").unit, "bytes");
  EXPECT_EQ(ModuleOf(profile, "write"), "libc.so.6");
  EXPECT_EQ(FunctionNamed(profile, "vfs_write").origin, ModuleKind::kKernel);
  EXPECT_EQ(Fixture("jfr/shop.jfr"), bytes);
}

TEST(Jfr, KeepsThreadsTimesLinesAndClasses) {
  const Profile profile = ReadFixture("jfr/shop.jfr", {.timeline = true, .lines = true});
  const std::vector<Moment>& timeline = profile.stacks().timeline;
  EXPECT_EQ(timeline[0].time, kStart + 3000);
  EXPECT_EQ(profile.threads[timeline[0].sample.thread],
            (Thread{.name = "worker-thread-12", .tid = 42}));
  const Frame& leaf = profile.frames[profile.stacks().nodes[timeline[0].sample.stack].frame];
  EXPECT_EQ(leaf.line, 31);
  EXPECT_EQ(profile.files[leaf.file], "shop/Cart.java");
  EXPECT_TRUE(leaf.inlined);
  EXPECT_EQ(timeline[3].duration, 7000);
  const auto labels = [&](std::size_t i) {
    return profile.threads[timeline[i].sample.thread].labels;
  };
  using Labels = std::vector<std::pair<std::string, std::string>>;
  EXPECT_EQ(labels(3), (Labels{{"state", "lock"}, {"waited-for", "shop.Cart"}}));
  EXPECT_EQ(labels(5), (Labels{{"class", "byte[]"}}));
  EXPECT_EQ(profile.info.start_time, kStart);
}

TEST(Jfr, LetsTheSettingsSayWhatASampleIs) {
  const std::string samples = CpuSample(kInJava) + CpuSample(kInKernel, kSleeping);
  const auto describe = [&](const std::string& settings) {
    const Profile profile = Read(Chunk(settings + samples));
    std::string text;
    for (const MetricId id : profile.metrics.ids()) {
      text += fmt::format("{} {} {};", profile.metrics[id].name, TotalOf(profile, id),
                          profile.metrics[id].unit);
    }
    return text;
  };
  EXPECT_EQ(describe(Setting("period", "20 ms")), "cpu 2 samples;");
  EXPECT_EQ(describe(Setting("event", "itimer") + Setting("interval", "5")), "cpu 10 nanoseconds;");
  EXPECT_EQ(describe(Setting("event", "wall") + Setting("interval", "0")),
            "wall 100000000 nanoseconds;");
  EXPECT_EQ(describe(Setting("event", "cpu") + Setting("interval", "5") + Setting("wall", "70")),
            "cpu 5 nanoseconds;wall 70 nanoseconds;");
  EXPECT_EQ(describe(Setting("event", "cache-misses") + Setting("interval", "9")),
            "cache-misses 18 events;");
}

TEST(Jfr, KeepsSettingsForTheLaterChunksOfOneRecording) {
  const std::string sample = CpuSample(kInJava);
  const Profile profile = Read(Chunk(Setting("event", "wall") + Setting("interval", "7") + sample) +
                               Chunk(sample, Utf8("price"), kStart + kLength) +
                               Chunk(sample, Utf8("price"), kStart + 9 * kLength));
  EXPECT_EQ(StackCosts(profile, "wall"), (Costs{{kJavaStack, 14}}));
  EXPECT_EQ(StackCosts(profile, "cpu"), (Costs{{kJavaStack, 1}}));
}

TEST(Jfr, NamesTheProcessAndVirtualThreads) {
  const std::string chunk =
      Chunk(Record(IdOf("jdk.JVMInformation"), Numbers({0, 40}) + Utf8("shop.Cart -v")) +
            Event("jdk.ExecutionSample", {103, 2, kInJava, kDefault}));
  const Profile profile = Read(chunk + chunk);
  EXPECT_EQ(profile.activity.processes, (std::vector<Process>{{40, "java shop.Cart -v"}}));
  EXPECT_EQ(profile.threads[profile.stacks().samples.at(0).thread],
            (Thread{.name = "virtual threads", .pid = 40}));
}

TEST(Jfr, PrefersTheEventsOfNewerJdks) {
  const Profile profile = Read(Chunk(CpuSample(kInJava) + Event("jdk.CPUTimeSample", {101, 1, 20}) +
                                     Event("jdk.CPUTimeSample", {102, 0, 10}) +
                                     Event("jdk.CPUTimeSamplesLost", {103, 4}) +
                                     Event("jdk.ObjectAllocationInNewTLAB", {130, 1, 3, 4096}) +
                                     Event("jdk.ObjectAllocationSample", {130, 1, 5000})));
  EXPECT_EQ(StackCosts(profile), (Costs{{kJavaStack, 20'000}, {"[unknown]", 10'000}}));
  EXPECT_EQ(StackCosts(profile, "alloc"), (Costs{{kJavaStack, 5000}}));
  EXPECT_EQ(profile.info.lost_samples, 4);
  EXPECT_THAT(NotesOf(profile), HasSubstr("lost 4 samples of cpu-time"));
}

TEST(Jfr, GivesEachChunkItsOwnConstantsInAnyEncoding) {
  const std::string sample = CpuSample(kInJava);
  const Profile profile = Read(Chunk(sample, "\5\2\xE9t") + Chunk(sample, Utf8("ét")) +
                               Chunk(sample, "\4" + Numbers({2, 0xD835, 0xDC65})) +
                               Chunk(sample + sample, Utf8("\xED\xA0\xB5\xED\xB1\xA5")));
  EXPECT_EQ(SelfCosts(profile), (Costs{{"shop.Cart.ét(int, long[][], Item)", 2},
                                       {"shop.Cart.𝑥(int, long[][], Item)", 3}}));
}

TEST(Jfr, TellsOfAllThatIsLost) {
  const std::string whole = Chunk(CpuSample(kInJava));
  const auto notes = [](const std::string& bytes, std::int64_t samples) {
    const Profile profile = Read(bytes);
    EXPECT_EQ(TotalOf(profile, profile.info.default_metric), samples);
    return NotesOf(profile);
  };
  EXPECT_THAT(notes(whole + whole.substr(0, 200), 1), HasSubstr("last chunk is unfinished"));
  EXPECT_THAT(ReadError(whole.substr(0, 200)),
              testing::StartsWith("input: byte 0: the last chunk is unfinished"));
  EXPECT_THAT(notes(whole + "junk", 1), HasSubstr("no chunk"));
  EXPECT_THAT(notes(Chunk(Record(99, "x") + CpuSample(kInJava)), 1), HasSubstr("unknown type 99"));
  EXPECT_THAT(notes(Chunk(Event("Loop", {1}) + CpuSample(kInJava)), 1), HasSubstr("holds itself"));
  EXPECT_THAT(notes(Chunk(CpuSample(77)), 1), HasSubstr("lacks the stacks of 1 event"));
  const std::string jammed = Chunk(CpuSample(kInJava) + '\0' + CpuSample(kInJava));
  EXPECT_THAT(notes(jammed, 1), HasSubstr("impossible size"));
  EXPECT_EQ(StackCosts(Read(jammed)), (Costs{{kJavaStack, 1}}));
  EXPECT_THAT(ReadError(jammed, {}, {.strict = true}), HasSubstr("impossible size"));
  EXPECT_THAT(ReadError(std::string("FLR\0\0\0\0\x09", 8) + whole), HasSubstr("version 0.9"));
  EXPECT_THAT(ReadError(Chunk("")), HasSubstr("no event in it has a stack"));
}

constexpr std::string_view kProgram = R"(
import jdk.jfr.Recording;

public class Busy {
  static volatile Object sink;
  static volatile long sum;

  static void work(int depth) {
    if (depth > 0) { work(depth - 1); return; }
    for (long end = System.nanoTime() + 60_000_000; System.nanoTime() < end;) {
      for (int i = 0; i < 20000; i++) sum += i;
      sink = new byte[20000];
    }
  }

  static synchronized void hold(int depth) { work(depth); }

  public static void main(String[] arguments) throws Exception {
    try (Recording recording = new Recording()) {
      recording.enable("jdk.ExecutionSample").with("period", "10 ms");
      recording.enable("jdk.ObjectAllocationSample").with("throttle", "100/s").withStackTrace();
      recording.enable("jdk.JavaMonitorEnter").withoutThreshold().withStackTrace();
      recording.start();
      for (int chunk = 0; chunk < 3; chunk++) {
        Thread other = new Thread(() -> hold(100), "other");
        synchronized (Busy.class) {
          other.start();
          while (other.getState() != Thread.State.BLOCKED) work(1);
          work(2);
        }
        other.join();
        try (Recording cut = new Recording()) { cut.start(); }
      }
      recording.dump(java.nio.file.Path.of("busy.jfr"));
    }
  }
}
)";

/// Prints "time metric thread cut leaf:line depth cost" for each event.
constexpr std::string_view kSummary = R"py(
import datetime, json, re, sys
for event in json.load(sys.stdin)["recording"]["events"]:
    v = event["values"]
    if not v["stackTrace"]:
        continue
    metric, cost = "cpu", 1
    if "weight" in v:
        metric, cost = "alloc", v["weight"]
    if "monitorClass" in v:
        whole, _, part = v["duration"][2:-1].partition(".")
        metric, cost = "lock", int(whole + part.ljust(9, "0"))
    date, part, zone = re.fullmatch(r"(.{19})\.?(\d*)(.*)", v["startTime"]).groups()
    seconds = datetime.datetime.strptime(date + zone, "%Y-%m-%dT%H:%M:%S%z").timestamp()
    frames = v["stackTrace"]["frames"]
    print(str(int(seconds)) + part.ljust(9, "0"), metric,
          (v.get("sampledThread") or v["eventThread"])["osThreadId"], int(v["stackTrace"]["truncated"]),
          frames[0]["method"]["name"] + ":" + str(max(frames[0]["lineNumber"], 0)), len(frames), cost)
)py";

TEST(Jfr, AgreesWithJfrPrintOnEachEventOfALiveRecording) {
  const TempDir dir;
  dir.Write("Busy.java", kProgram);
  dir.Write("summary.py", kSummary);
  const ProcessResult printed = dir.Shell(
      "java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.io.tmpdir=. Busy.java >&2 && "
      "jfr -J-XX:TieredStopAtLevel=1 print --json --stack-depth 99 "
      "--events ExecutionSample,ObjectAllocationSample,JavaMonitorEnter busy.jfr | "
      "python3 summary.py");
  ASSERT_EQ(printed.status, 0) << printed.err;

  const Profile profile = Read(Input::Open(dir.Path("busy.jfr")).ReadAll(), {},
                               {.detail = {.timeline = true, .lines = true}, .strict = true});
  using Events = std::map<std::string, std::vector<std::int64_t>>;  // With their times.
  Events ours;
  std::vector<FrameId> frames;
  for (const auto& [sample, time, duration] : profile.stacks().timeline) {
    FramesOf(profile.stacks().nodes, sample.stack, frames);
    const Frame& leaf = profile.frames[frames.back()];
    std::string_view name = profile.functions[leaf.function].name;
    if (name == "[unknown]") continue;
    name = TakeUntil(name, '(');
    ours[fmt::format("{} {} {:d} {}:{} {} {}", profile.metrics[sample.metric].name,
                     profile.threads[sample.thread].tid.value_or(0), sample.cut,
                     name.substr(name.rfind('.') + 1), leaf.line, frames.size(), sample.value)]
        .push_back(time);
  }
  Events theirs;
  for (std::string_view line : Split(Trim(printed.out), '\n')) {
    const std::int64_t time = ParseInteger(TakeUntil(line, ' ')).value_or(0);
    theirs[std::string(line)].push_back(time);
  }
  // jfr dates all chunks by the clock of the first, and we each by its own.
  const auto are_near = [](std::int64_t a, std::int64_t b) { return std::abs(a - b) < 5'000'000; };
  EXPECT_EQ(ours.size(), theirs.size());
  for (auto& [event, times] : theirs) {
    std::ranges::sort(times);
    EXPECT_TRUE(std::ranges::equal(ours[event], times, are_near)) << event;
  }
  EXPECT_GT(InclusiveCosts(profile, "cpu")["Busy.work(int)"], 0);
  EXPECT_GT(InclusiveCosts(profile, "alloc")["Busy.work(int)"], 0);
  EXPECT_GT(InclusiveCosts(profile, "lock")["Busy.hold(int)"], 100'000'000);
}

}  // namespace fg::jfr_test
