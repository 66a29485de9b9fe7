// Parsers, emitters and fg-convert, with the built-in tables and with longer ones.
#include <fstream>

#include "base/text.h"
#include "check.h"
#include "cli/convert/command.h"
#include "emitters/emit_options.h"
#include "emitters/emitter.h"
#include "emitters/table.h"
#include "example.h"
#include "model/metrics.h"
#include "model/transform.h"
#include "parsers/parser.h"
#include "parsers/read.h"
#include "parsers/table.h"

namespace released::formats {

using namespace fg;

static_assert(kSniffBytes >= 64 << 10);
static_assert(std::is_same_v<ParserTable, std::span<const Parser>>);
static_assert(std::is_same_v<EmitterTable, std::span<const Emitter>>);

Confidence SniffTally(std::string_view head) {
  return head.starts_with("TALLY") ? Confidence::kCertain : Confidence::kNo;
}

/// The cost is the size of the input.
void ParseTally(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  const FrameId frame = out.AddFrame({.function = out.AddFunction("tally")});
  out.AddSample({.stack = out.AddStack(kRootStack, frame),
                 .metric = out.AddMetric({.name = "size", .unit = "bytes"}),
                 .value = static_cast<std::int64_t>(input.ReadAll().size())});
  if (options.detail.lines) out.info().command = "with lines";
}

void EmitTotal(const View& view, const EmitOptions& options, Output& out) {
  out.Print("{} {} {} {}", view.whole, options.extension, view.thresholds.node,
            view.profile->info.command);
}

Detail WantLines(const EmitOptions&) { return {.lines = true}; }

constexpr Parser kTally{"tally", "marks strokes", "a size", SniffTally, ParseTally, "add marks"};
constexpr Emitter kTotal{"total", ".total .sum", "one number", {2.5, 1}, EmitTotal, WantLines};

template <typename Row>
std::vector<Row> With(const Row& row, std::span<const Row> table) {
  std::vector<Row> rows(table.begin(), table.end());
  rows.push_back(row);
  return rows;
}

std::string Emitted(std::string_view type, const EmitOptions& options = {}) {
  Output out;
  FindEmitter(type).emit(MakeView(Example(), {}), options, out);
  return out.Take();
}

void CheckParsers() {
  const std::vector<Parser> parsers = With(kTally, BuiltInParsers());
  CHECK(FindParser("folded").name == "folded" && FindParser("strokes", parsers).name == "tally");
  CHECK_THROWS(UsageError, FindParser("tally"));
  CHECK(DetectParser("main;parse 3\nmain;draw 4\n") == &FindParser("folded"));
  CHECK(DetectParser("TALLY", parsers) == &parsers.back());
  CHECK(DetectParser("other", {&kTally, 1}) == nullptr);

  Input tally = Input::FromBytes("TALLY");
  CHECK(TotalOf(ReadProfile(tally, {.parsers = parsers}), MetricId{0}) == 5);
  Input empty = Input::FromBytes("");
  CHECK_THROWS(Error, ReadProfile(empty));

  Input folded = Input::FromBytes("main;parse 3\n");
  ProfileBuilder builder;
  CHECK(FindParser("folded").sniff(folded.Peek(kSniffBytes)) != Confidence::kNo);
  FindParser("folded").parse(folded, {}, builder);
  CHECK(TotalOf(std::move(builder).Finish(), MetricId{0}) == 3);

  std::ofstream("a.folded") << "main;parse 3\n";
  std::ofstream("b.folded") << "main;draw 4\n";
  const std::string paths[] = {"a.folded", "b.folded"};
  CHECK(TotalOf(ReadProfiles(paths), MetricId{0}) == 7);
  CHECK(TotalOf(ReadProfiles(paths, {.format = "folded"}), MetricId{0}) == 7);
}

void CheckEmitters() {
  for (const char* type : {"flame", "dot", "graph", "html", "top", "chrome", "list", "disasm",
                           "folded", "json", "pprof", "callgrind", "native"}) {
    CHECK(FindEmitter(type).name == type && FindEmitter(type).emit != nullptr);
  }
  const std::vector<Emitter> emitters = With(kTotal, BuiltInEmitters());
  CHECK(FindEmitter("total", emitters).emit == EmitTotal);
  CHECK_THROWS(UsageError, FindEmitter("total"));
  CHECK(EmitterForFile("a.svg") == &FindEmitter("flame") && !EmitterForFile("a.sum"));
  CHECK(EmitterForFile("a.sum", emitters) == &emitters.back());
  CHECK(ExtensionOf("a.b/c.d.SVG") == ".svg" && ExtensionOf("a.b/c").empty());
  CHECK(FindEmitter("chrome").detail({}).timeline);

  CHECK(Contains(Emitted("folded"), "main;parse 60\n"));
  CHECK(Contains(Emitted("flame", {.title = "My title"}), "My title"));
  CHECK(Emitted("flame") == Emitted("flame"));
  CHECK(Contains(Emitted("dot"), "digraph"));
  const std::string top = Emitted("top", {.top = {.format = TableFormat::kCsv, .rows = 1}});
  CHECK(Contains(top, "parse") && !Contains(top, "draw"));
  for (const char* type : {"native", "pprof", "callgrind"}) {
    Input input = Input::FromBytes(Emitted(type));
    const Profile profile = ReadProfile(input);
    CHECK(TotalOf(profile, profile.info.default_metric) == 100);
  }
}

void CheckCommand() {
  const std::vector<Parser> parsers = With(kTally, BuiltInParsers());
  const std::vector<Emitter> emitters = With(kTotal, BuiltInEmitters());
  std::ofstream("in.tally") << "TALLY";
  CHECK(RunConvert({"in.tally", "-o", "out.sum"}, parsers, emitters) == 0);
  CHECK(Input::Open("out.sum").ReadAll() == "5 .sum 2.5 with lines");
  CHECK(RunConvert({"in.tally", "-o", "out.folded"}, parsers) == 0);
  CHECK(Input::Open("out.folded").ReadAll() == "tally 5\n");
  CHECK_THROWS(Error, RunConvert({"no-such-file", "-o", "none.folded"}));

  std::string words[] = {"convert", "in.tally", "-o", "main.total", "--no-such-flag"};
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  CHECK(ConvertMain(5, argv.data()) == 2);
  argv[4] = nullptr;
  CHECK(ConvertMain(4, argv.data(), parsers, emitters) == 0);
  CHECK(Input::Open("main.total").ReadAll() == "5 .total 2.5 with lines");
}

}  // namespace released::formats

namespace released {

void CheckFormats() {
  formats::CheckParsers();
  formats::CheckEmitters();
  formats::CheckCommand();
}

}  // namespace released
