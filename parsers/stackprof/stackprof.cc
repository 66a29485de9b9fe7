// The fields are those that stackprof_results fills in stackprof's ext/stackprof/stackprof.c.
#include "parsers/stackprof/stackprof.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "model/edges_builder.h"
#include "model/units.h"
#include "parsers/common/places.h"
#include "parsers/json/stream.h"
#include "parsers/stackprof/ruby_marshal.h"

namespace fg {
namespace {

struct RubyMethod {
  struct Line {
    std::uint32_t number = 0;
    std::vector<std::int64_t> samples;  ///< In all, then at the top of the stack.
  };

  std::string id;  ///< An address or, in a sum of profiles, a digest.
  FunctionId function{};
  std::int64_t total = 0;
  std::int64_t self = 0;
  std::vector<std::pair<std::string, std::int64_t>> callees;
  std::vector<Line> lines;
};

struct StackprofResults {
  std::string mode;
  std::int64_t interval = 1;
  std::int64_t samples = 0;
  std::int64_t missed = 0;
  std::vector<RubyMethod> methods;
  /// For each run of equal samples: the depth, the methods from the root on, and the count.
  std::vector<std::int64_t> raw;
  std::vector<std::int64_t> raw_lines;  ///< The same, with lines for methods.
  std::vector<std::int64_t> deltas;     ///< Microseconds before each sample.
};

std::int64_t StackprofInteger(std::string_view key, std::string_view text) {
  std::string_view digits = text;
  ConsumeSuffix(digits, ".0");  // From a tool that knows only floating point.
  if (const auto value = ParseInteger(digits)) return *value;
  throw Error(fmt::format("{} must be a whole number, not {}", Excerpt(key), Excerpt(text)));
}

std::int64_t StackprofCount(std::string_view key, std::string_view text) {
  const std::int64_t count = StackprofInteger(key, text);
  if (count < 0) throw Error(fmt::format("{} is negative", Excerpt(key)));
  return count;
}

JsonScope IntegersInto(std::vector<std::int64_t>& list, std::string_view name) {
  return {.on_value = [&list, name](std::string_view, std::string_view text) {
    list.push_back(StackprofInteger(name, text));
  }};
}

StackprofResults ReadStackprofResults(Input& input, const Detail& detail, ProfileBuilder& out) {
  StackprofResults results;
  std::vector<RubyMethod>& methods = results.methods;
  std::string name;
  std::string file;
  using Text = std::string_view;

  JsonScope callees;
  callees.on_value = [&](Text key, Text text) {
    methods.back().callees.emplace_back(key, StackprofCount("an edge", text));
  };
  JsonScope line;
  line.on_open = [&](Text key) { methods.back().lines.push_back({ParseLineNumber(key)}); };
  line.on_value = [&](Text, Text text) {
    methods.back().lines.back().samples.push_back(StackprofCount("lines", text));
  };
  const JsonScope lines{.children = {{JsonScope::kAny, &line}}};
  JsonScope method{.children = {{"edges", &callees}}};
  if (detail.lines) method.children.emplace_back("lines", &lines);
  method.on_open = [&](Text key) {
    methods.push_back({.id = std::string(key)});
    name = file = "";
  };
  method.on_value = [&](Text key, Text text) {
    if (key == "name") name = text;
    if (key == "file" && text != "<cfunc>") file = text;
    if (key == "total_samples") methods.back().total = StackprofCount(key, text);
    if (key == "samples") methods.back().self = StackprofCount(key, text);
  };
  method.on_close = [&] {
    // Methods written in C, and the collector, have no file.
    const ModuleKind origin = file.empty() ? ModuleKind::kLibrary : ModuleKind::kUnknown;
    methods.back().function = name.empty() ? out.AddFunction("")
                                           : out.AddFunction({.name = name,
                                                              .file = out.AddFile(file),
                                                              .verbatim = true,
                                                              .language = Language::kRuby,
                                                              .origin = origin});
  };
  const JsonScope frames{.children = {{JsonScope::kAny, &method}}};
  const JsonScope raw = IntegersInto(results.raw, "raw");
  const JsonScope raw_lines = IntegersInto(results.raw_lines, "raw_lines");
  const JsonScope deltas = IntegersInto(results.deltas, "raw_timestamp_deltas");
  JsonScope root{
      .children = {{"frames", &frames}, {"raw", &raw}, {"raw_timestamp_deltas", &deltas}}};
  if (detail.lines) root.children.emplace_back("raw_lines", &raw_lines);
  root.on_value = [&](Text key, Text text) {
    if (key == "mode") results.mode = text;
    if (key == "interval") results.interval = std::max<std::int64_t>(StackprofCount(key, text), 1);
    if (key == "samples") results.samples = StackprofCount(key, text);
    if (key == "missed_samples") results.missed = ParseInteger(text).value_or(0);
  };

  if (input.Peek(kRubyMarshalMagic.size()) == kRubyMarshalMagic) {
    ReadRubyMarshal(input, root);
  } else {
    JsonStream(input).Read(root);
  }
  return results;
}

class StackprofLoader {
 public:
  StackprofLoader(StackprofResults results, const std::string& file, const Detail& detail,
                  ProfileBuilder& out)
      : results_(std::move(results)), file_(file), detail_(detail), out_(out) {}

  void Run() {
    const bool has_stacks = !results_.raw.empty();
    const bool is_timer = results_.mode == "cpu" || results_.mode == "wall";
    // The kernel's timers may fire less often than asked, so samples are not turned into time.
    Metric metric{.name = is_timer ? results_.mode : "samples", .unit = "samples"};
    if (results_.mode == "object") {
      weight_ = results_.interval;
      metric = {.name = "objects", .unit = "allocations", .kind = MetricKind::kMemory};
    }
    metric.sampled = has_stacks;
    metric_ = out_.AddMetric(metric);

    const std::int64_t found = has_stacks ? AddStacks() : AddGraph();
    if (found < results_.samples) {
      out_.Report(DiagnosticCode::kTotalMismatch,
                  fmt::format("{} of the {} have no frames", FormatCount(results_.samples - found),
                              Plural(results_.samples, "sample")));
    }
    if (is_timer && results_.missed > 0) {
      out_.info().lost_samples = results_.missed;
      out_.Report(DiagnosticCode::kLostSamples,
                  fmt::format("stackprof missed {}, as it does while Ruby is inside a C function",
                              Plural(results_.missed, "sample")),
                  results_.missed);
    }
  }

 private:
  struct RawStack {
    StackId stack{};
    std::int64_t count = 0;
    bool cut = false;
  };

  FrameId FrameAt(FunctionId function, std::int64_t line) {
    const FileId file = out_.profile().functions[function].file;
    if (line <= 0 || line >= UINT32_MAX || file == kNoFile) return out_.AddFrame({function});
    return out_.AddFrame(
        {.function = function, .file = file, .line = static_cast<std::uint32_t>(line)});
  }

  std::vector<RawStack> DecodeRaw() {
    constexpr std::size_t kMostFrames = 2048;
    absl::flat_hash_map<std::int64_t, FunctionId> functions;
    for (const RubyMethod& method : results_.methods) {
      if (const auto id = ParseInteger(method.id)) functions[*id] = method.function;
    }
    const std::vector<std::int64_t>& raw = results_.raw;
    const bool has_lines = results_.raw_lines.size() == raw.size();
    std::vector<RawStack> stacks;
    std::vector<FrameId> frames;
    for (std::size_t at = 0; at < raw.size(); at += frames.size() + 2) {
      const auto depth = static_cast<std::uint64_t>(raw[at]);
      if (depth >= raw.size() - at - 1 || raw[at + depth + 1] < 0) {
        out_.Skip({file_, {}, fmt::format("\"raw\" holds no stack from its element {} on", at)});
        break;
      }
      frames.clear();
      for (std::size_t i = at + 1; i <= at + depth; ++i) {
        const auto found = functions.find(raw[i]);
        const FunctionId function = found != functions.end() ? found->second : out_.AddFunction("");
        frames.push_back(FrameAt(function, has_lines ? results_.raw_lines[i] : 0));
      }
      stacks.push_back({out_.AddStack(frames), raw[at + depth + 1], depth == kMostFrames});
    }
    return stacks;
  }

  /// Returns the number of samples.
  std::int64_t AddStacks() {
    const std::vector<RawStack> stacks = DecodeRaw();
    std::int64_t samples = 0;
    for (const RawStack& stack : stacks) Accumulate(samples, stack.count);
    const bool is_timed = samples == std::ssize(results_.deltas);
    // Between two samples of another mode, the program may have been anywhere.
    const bool has_wall_clock = is_timed && results_.mode == "wall";
    const MetricId wall_clock =
        has_wall_clock
            ? out_.AddMetric({.name = "wall-clock", .unit = "microseconds", .sampled = true})
            : metric_;

    std::int64_t time = 0;
    const auto add = [&](const RawStack& stack, MetricId metric, std::int64_t value,
                         std::int64_t count) {
      const Sample sample{stack.stack, kNoThread, metric, stack.cut, value, count};
      out_.AddSample(sample);
      if (detail_.timeline) out_.AddMoment({sample, time});
    };
    std::size_t next = 0;
    for (const RawStack& stack : stacks) {
      if (!is_timed) add(stack, metric_, CheckedMultiply(stack.count, weight_), stack.count);
      for (std::int64_t i = 0; is_timed && i < stack.count; ++i) {
        const std::int64_t delta = std::max<std::int64_t>(results_.deltas[next++], 0);
        Accumulate(time, CheckedMultiply(delta, 1000));
        add(stack, metric_, weight_, 1);
        if (has_wall_clock) add(stack, wall_clock, delta, 1);
      }
    }
    return samples;
  }

  /// Returns the number of samples.
  std::int64_t AddGraph() {
    EdgesBuilder& edges = out_.edges();
    absl::flat_hash_map<std::string, std::pair<NodeId, std::int64_t>> nodes;
    absl::flat_hash_map<FunctionId, int> namesakes;
    for (const RubyMethod& method : results_.methods) ++namesakes[method.function];
    std::int64_t samples = 0;
    for (const RubyMethod& method : results_.methods) {
      const NodeId node = edges.AddNode(method.function);
      nodes[method.id] = {node, method.total};
      Accumulate(samples, method.self);
      edges.AddSelfCost(node, metric_, CheckedMultiply(method.self, weight_));
      // The frames of one function may share a stack, so their totals cannot be added.
      if (namesakes[method.function] == 1) {
        edges.AddInclusiveCost(node, metric_, CheckedMultiply(method.total, weight_));
      }
      for (const RubyMethod::Line& line : method.lines) {
        if (line.samples.size() != 2) continue;
        const FrameId frame = FrameAt(method.function, line.number);
        const std::int64_t self = line.samples.back();
        const std::int64_t calls = std::min(line.samples.front(), method.total) - self;
        if (self > 0) edges.AddFrameCost(frame, metric_, CheckedMultiply(self, weight_));
        if (calls > 0) edges.AddCallSiteCost(frame, metric_, CheckedMultiply(calls, weight_));
      }
    }
    for (const RubyMethod& method : results_.methods) {
      for (const auto& [id, count] : method.callees) {
        const auto callee = nodes.find(id);
        if (callee == nodes.end()) {
          out_.Skip(
              {file_, {}, fmt::format("an edge leads to {}, which is no frame", Excerpt(id))});
          continue;
        }
        // In recursion, stackprof counts an edge several times a sample.
        const std::int64_t cost = std::min({count, method.total, callee->second.second});
        const CallId call =
            edges.AddCall(nodes.at(method.id).first, callee->second.first, std::nullopt);
        edges.AddCallCost(call, metric_, CheckedMultiply(cost, weight_));
      }
    }
    return samples;
  }

  StackprofResults results_;
  const std::string& file_;
  Detail detail_;
  ProfileBuilder& out_;
  MetricId metric_{};
  std::int64_t weight_ = 1;  ///< Of one sample.
};

}  // namespace

Confidence SniffStackprof(std::string_view head) {
  bool fits = false;
  if (head.starts_with(kRubyMarshalMagic)) {
    fits = head.substr(kRubyMarshalMagic.size()).starts_with('{') && Contains(head, "gc_samples");
  } else if (TrimLeft(head).starts_with('{') && Contains(head, "\"total_samples\"")) {
    // With sorted keys, the frames may fill the head.
    const JsonOutline outline(head);
    fits = outline.Has("frames") && (outline.Has("mode") || Contains(head, "\"edges\""));
  } else if (TrimLeft(head).starts_with('{') && Contains(head, "\"gc_samples\"")) {
    fits = JsonOutline(head).Has("gc_samples");
  }
  return fits ? Confidence::kCertain : Confidence::kNo;
}

void ParseStackprof(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  StackprofLoader(ReadStackprofResults(input, options.detail, out), input.name(), options.detail,
                  out)
      .Run();
}

}  // namespace fg
