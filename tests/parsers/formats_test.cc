// What must hold for all formats alike. tests/data/NAME holds files of the format NAME.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <random>
#include <set>

#include "fgkit/emitter.h"
#include "fgkit/parser.h"
#include "model/metrics.h"
#include "tests/parsers/fixtures.h"

namespace fg::formats_test {

namespace fs = std::filesystem;
using testing::HasSubstr;

struct File {
  std::string format;
  std::string path;
  std::string Bytes() const { return Input::Open(path).ReadAll(); }
};

std::vector<fs::path> Entries(const fs::path& folder) {
  std::vector<fs::path> paths;
  if (fs::is_directory(folder)) paths.assign(fs::directory_iterator(folder), {});
  std::ranges::sort(paths);
  return paths;
}

std::vector<File> Fixtures(bool readable_only = true) {
  std::vector<File> files;
  for (const Parser& parser : BuiltInParsers()) {
    if (readable_only && !HasReadableFixtures(parser)) continue;
    for (const fs::path& path : Entries(SourcePath("tests/data") / fs::path(parser.name))) {
      files.push_back({std::string(parser.name), path});
    }
  }
  return files;
}

/// The right sniffer must be surer than every other, so that the order of the table never decides.
void ExpectDetected(std::string_view bytes, std::string_view format, std::string_view what) {
  const std::string_view head = bytes.substr(0, kSniffBytes);
  const Parser& right = FindParser(format);
  const Confidence confidence = right.sniff(head);
  for (const Parser& other : BuiltInParsers()) {
    if (other.name == right.name) continue;
    EXPECT_LT(other.sniff(head), confidence) << what << " is " << format << ", not " << other.name;
  }
}

TEST(Detection, ConfusesNoPairOfFixtures) {
  ASSERT_GT(Fixtures().size(), 30);
  for (const File& file : Fixtures(false)) ExpectDetected(file.Bytes(), file.format, file.path);
}

TEST(Detection, IsNotMisledByNamesInOurOwnOutputs) {
  for (const File& file : Fixtures()) {
    const View view = ViewOf(Read(file.Bytes()));
    for (const char* type :
         {"pprof", "callgrind", "native", "chrome", "dot", "firefox", "speedscope", "otlp"}) {
      ExpectDetected(Input::FromBytes(Emit(view, type)).ReadAll(), type, file.path);
    }
    ExpectDetected(Emit(view, "folded"), "folded", file.path);
  }
}

TEST(Detection, ConfusesNoPairInTheCorpus) {
  if (CorpusPath("").empty()) GTEST_SKIP() << "there is no corpus";
  const auto expect = [](const fs::path& path, std::string_view format) {
    ExpectDetected(Input::Open(path).Peek(kSniffBytes), format, path.string());
  };
  for (const char* part : {"cases", "public"}) {
    for (const fs::path& folder : Entries(CorpusPath(part))) {
      const std::string name = folder.filename();
      if (Contains(Input::Open(folder / "expect.json").ReadAll(), "\"error\"")) continue;
      for (const fs::path& path : Entries(folder)) {
        if (path.filename().string().starts_with("input"))
          expect(path, name.substr(0, name.find('-')));
      }
    }
  }
  const std::pair<std::string_view, std::string_view> formats[] = {
      {"dtrace", "dtrace"},   {"gprof", "gprof"},          {"nautilus", "sysprof"},
      {"node", "cpuprofile"}, {"pprof", "pprof-legacy"},   {"trace", "chrome"},
      {"xctrace", "xctrace"}, {"vtune-top-down", "vtune"}, {"vtune-gprof-cc", "vtune-gprof-cc"}};
  for (const fs::path& path : Entries(CorpusPath("other"))) {
    for (const auto& [prefix, format] : formats) {
      if (path.filename().string().starts_with(prefix)) expect(path, format);
    }
  }
}

TEST(Detection, ClaimsNoSourceCodeOrManual) {
  for (const char* folder : {"base", "model", "cli", "bench", "cmake", "parsers/dumps"}) {
    for (const fs::path& path : Entries(SourcePath(folder))) {
      if (!fs::is_regular_file(path)) continue;
      const Parser* parser = DetectParser(Input::Open(path).Peek(kSniffBytes));
      EXPECT_EQ(parser, nullptr) << path << " is not " << parser->name;
    }
  }
}

TEST(Unread, GetsItsNameAndTheExportCommand) {
  using std::string_literals::operator""s;
  EXPECT_THAT(ReadError(Fixture("unread/trace.otf")), HasSubstr("an OTF trace"));
  EXPECT_THAT(ReadError("7z\xBC\xAF\x27\x1C\0\4"s), HasSubstr("7z x"));
  EXPECT_THAT(ReadError("Rar!\x1A\x07\1\0"s), HasSubstr("unrar x"));
  EXPECT_THAT(ReadError("NVIDIA Tegra Profiler Report 2024@1", "nsys"), HasSubstr("nsys stats"));
  EXPECT_THAT(ReadError("\x17\x08\x44tracing6\0"s), HasSubstr("trace-cmd report"));
  EXPECT_THAT(ReadError("<?xml version=\"1.0\"?>\n<trace-toc/>"), HasSubstr("xctrace export"));
  EXPECT_THAT(ReadError(R"({"type": "attached_probes", "data": {"probes": 1}})"),
              HasSubstr("without -f json"));
  EXPECT_THAT(ReadError("# tracer: function\n#\n"), HasSubstr("function_graph"));
  EXPECT_THAT(ReadError("% time     seconds  usecs/call     calls    errors syscall\n"),
              HasSubstr("strace -f -k"));
  EXPECT_THAT(ReadError("Function,CPU Time,CPU Time:Effective Time\n"), HasSubstr("top-down"));
  EXPECT_THAT(ReadError("Start (ns),Duration (ns),CorrId,GrdX,Name\n"),
              HasSubstr("cuda_gpu_kern_sum"));
  EXPECT_THAT(ReadError("Command: ls\nms_print arguments: m.out\n"), HasSubstr("massif.out.PID"));
  EXPECT_THAT(ReadError("---\nProfile data file 'c.out'\n"), HasSubstr("callgrind.out.PID"));
  EXPECT_THAT(
      ReadError("   ncalls  tottime  percall  cumtime  percall filename:lineno(function)\n"),
      HasSubstr("cProfile -o"));
  EXPECT_THAT(ReadError("Function     was called by...\n"), HasSubstr("cProfile -o"));
  EXPECT_THAT(ReadError("Function     called...\n"), HasSubstr("cProfile -o"));
  EXPECT_THAT(ReadError(" Percent |\tSource code & Disassembly of app for cycles\n"),
              HasSubstr("perf annotate"));
  EXPECT_THAT(ReadError("Showing nodes accounting for 1s, 100% of 1s total\n"),
              HasSubstr("-proto"));
  EXPECT_THAT(ReadError("\n Performance counter stats for 'ls':\n"), HasSubstr("perf record"));
  EXPECT_THAT(ReadError("Full thread dump OpenJDK 64-Bit Server VM:\n"), HasSubstr("asprof"));
  EXPECT_THAT(ReadError("go 1.22 trace\0\0\0\1"s), HasSubstr("go tool trace"));
  EXPECT_THAT(ReadError("<?xml version=\"1.0\"?>\n<svg/>"), HasSubstr("an SVG picture"));
}

TEST(EveryFormat, ReachesEveryOutput) {
  for (const File& file : Fixtures()) {
    for (const Emitter& emitter : BuiltInEmitters()) {
      // Listings need the program's source or code.
      if (emitter.name == "list" || emitter.name == "disasm" || emitter.writes_folder) continue;
      const ProcessResult result =
          RunTool({"fg-convert", file.path, "-t", std::string(emitter.name)});
      EXPECT_EQ(result.status, 0) << file.path << " to " << emitter.name << ": " << result.err;
      EXPECT_NE(result.out, "") << file.path << " to " << emitter.name;
    }
  }
}

TEST(EveryFormat, IsTheSameAsItselfInFgDiff) {
  for (const File& file : Fixtures()) {
    const ProcessResult result = RunTool({"fg-diff", file.path, file.path, "-t", "json"});
    EXPECT_EQ(result.status, 0) << file.path << ": " << result.err;
    EXPECT_THAT(result.out, HasSubstr("\"same\"")) << file.path;
    EXPECT_THAT(result.out, testing::Not(testing::ContainsRegex("\"(slower|faster|new|gone)\"")));
  }
}

TEST(EveryFormat, ThatRecordsAnOrderHasATimelineOfAllItsSamples) {
  const std::set<std::string> ordered = {"perf",       "perf-data",  "folded",  "strace", "chrome",
                                         "cpuprofile", "speedscope", "xctrace", "firefox"};
  std::set<std::string> seen;
  for (const File& file : Fixtures()) {
    if (!ordered.contains(file.format) || file.path.ends_with(".heapprofile")) continue;
    const Profile profile = Read(file.Bytes(), {}, {.detail = {.timeline = true}});
    std::map<std::pair<StackId, ThreadId>, std::int64_t> summed;
    std::map<std::pair<StackId, ThreadId>, std::int64_t> in_order;
    const auto add = [&](const Sample& sample, auto& costs) {
      if (sample.metric == profile.info.default_metric && sample.value != 0) {
        costs[{sample.stack, sample.thread}] += sample.value;
      }
    };
    for (const Sample& sample : profile.stacks().samples) add(sample, summed);
    for (const Moment& moment : profile.stacks().timeline) add(moment.sample, in_order);
    EXPECT_FALSE(in_order.empty()) << file.path;
    EXPECT_EQ(in_order, summed) << file.path;
    seen.insert(file.format);
  }
  EXPECT_EQ(seen, ordered);
}

TEST(EveryFormat, SaysWhatKindOfCostItHas) {
  const std::map<std::string, MetricKind> kinds = {
      {"gprof", MetricKind::kCpu},          {"vtune", MetricKind::kCpu},
      {"vtune-gprof-cc", MetricKind::kCpu}, {"sysprof", MetricKind::kCpu},
      {"xctrace", MetricKind::kCpu},        {"strace", MetricKind::kWall},
      {"pstats", MetricKind::kWall},        {"gdb", MetricKind::kWall},
      {"massif", MetricKind::kMemory}};
  for (const File& file : Fixtures()) {
    if (!kinds.contains(file.format)) continue;
    EXPECT_EQ(DefaultMetric(Read(file.Bytes())).kind, kinds.at(file.format)) << file.path;
  }
}

TEST(EveryFormat, ReadsTextAsWindowsSavesIt) {
  for (const File& file : Fixtures()) {
    const std::string bytes = file.Bytes();
    if (Contains(bytes, std::string_view("\0", 1))) continue;
    std::string saved = "\xEF\xBB\xBF\r\n";
    for (const std::string_view line : Split(bytes, '\n')) saved.append(line) += "\r\n";
    EXPECT_EQ(InclusiveCosts(Read(saved)), InclusiveCosts(Read(bytes))) << file.path;
  }
}

TEST(EveryFormat, ReadsColouredAndLoggedTextAsThePlainText) {
  for (const File& file : Fixtures()) {
    const std::string bytes = file.Bytes();
    if (Contains(bytes, std::string_view("\0", 1))) continue;
    const Costs plain = InclusiveCosts(Read(bytes));
    std::string painted = "\x1b[0m";
    for (const char c : bytes)
      painted += c + std::string(c == ' ' ? "\x1b[1;32m" : IsLetter(c) ? "\x1b[m" : "");
    EXPECT_EQ(InclusiveCosts(Read(painted)), plain) << file.path;
    std::string logged;
    for (const std::string_view line : Split(bytes, '\n')) {
      logged += fmt::format("2024-02-29T12:00:00.1234567Z {}\n", line);
    }
    EXPECT_EQ(InclusiveCosts(Read(logged)), plain) << file.path;
  }
}

TEST(EveryFormat, AnswersDamageWithAProfileOrAnError) {
  std::mt19937 random(11);
  int errors = 0;
  for (const File& file : Fixtures()) {
    const std::string whole = file.Bytes();
    for (int round = 0; round < 150; ++round) {
      std::string bytes = whole;
      for (int edit = 0; edit <= round % 4 && !bytes.empty(); ++edit) {
        const std::size_t at = random() % bytes.size();
        const std::string pieces[] = {"", "\n", "-", "9223372036854775807",
                                      whole.substr(random() % whole.size(), random() % 40)};
        bytes.replace(at, round % 9 == 0 ? bytes.size() : random() % 8, pieces[random() % 5]);
      }
      // Anything else that is thrown fails the test.
      errors += ReadError(bytes, file.format, {.detail = {true, true, true}}).empty() ? 0 : 1;
    }
  }
  EXPECT_GT(errors, 0);
}

TEST(EveryFormat, IsInTheManual) {
  const std::string manual = Input::Open(SourcePath("docs/formats.md")).ReadAll();
  for (const Parser& parser : BuiltInParsers()) {
    if (parser.summary.empty()) continue;
    EXPECT_THAT(manual, HasSubstr(fmt::format("| `{}` |", parser.name)));
  }
}

}  // namespace fg::formats_test
