// The formats are those of rts/ProfilerReport.c and rts/ProfilerReportJson.c in GHC's source.
#include "parsers/trees/ghc.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/checked.h"
#include "base/line_reader.h"
#include "model/units.h"
#include "parsers/common/numbers.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/json/stream.h"

namespace fg {
namespace {

struct CentreCosts {
  std::int64_t ticks = 0;
  std::int64_t bytes = 0;
  std::int64_t entries = 0;
};

/// `source` is "Main.hs:6:1-11", "Main.hs:(6,1)-(9,4)", or no place at all, as "<built-in>".
FrameId AddCostCentre(std::string_view label, std::string_view module, std::string_view source,
                      const Detail& detail, ProfileBuilder& out) {
  // Every module has its CAF, and many their own `go`.
  const bool stands_alone = label == module || label.empty() || module.empty();
  const std::string name = stands_alone ? std::string(label) : fmt::format("{}.{}", module, label);
  Place place{.name = name, .module = module, .verbatim = true};
  const std::size_t colon = source.find(':', 2);  // Past a drive's letter.
  if (colon != std::string_view::npos) {
    place.file = source.substr(0, colon);
    source.remove_prefix(colon + 1);
    ConsumePrefix(source, "(");
    place.line = ParseLineNumber(source.substr(0, source.find_first_of(":,")));
  }
  return AddPlace(place, detail, out);
}

class GhcMetrics {
 public:
  /// `tick` is in nanoseconds.
  GhcMetrics(std::int64_t tick, ProfileBuilder& out)
      : tick_(tick),
        out_(out),
        time_(out.AddMetric({.name = "time",
                             .unit = "nanoseconds",
                             .sampled = true,
                             .kind = MetricKind::kCpu,
                             .period = tick})),
        bytes_(out.AddMetric({.name = "alloc", .unit = "bytes"})),
        entries_(out.AddMetric({.name = "entries", .unit = "calls"})) {}

  void Add(StackId stack, const CentreCosts& costs) {
    const auto add = [&](MetricId metric, std::int64_t value, std::int64_t count) {
      if (value != 0) out_.AddSample({stack, kNoThread, metric, false, value, count});
    };
    add(time_, CheckedMultiply(costs.ticks, tick_), costs.ticks);
    add(bytes_, costs.bytes, 0);
    add(entries_, costs.entries, 0);
    Accumulate(sums_.ticks, costs.ticks);
    Accumulate(sums_.bytes, costs.bytes);
    // A short run ends before the first tick.
    out_.info().default_metric = sums_.ticks > 0 ? time_ : sums_.bytes > 0 ? bytes_ : entries_;
  }

  /// Says how the sums differ from the totals that the file states.
  void CompareWith(const CentreCosts& totals, bool are_rounded) const {
    const std::string shares =
        fmt::format("the cost centres hold {} of the stated time and {} of the allocation",
                    totals.ticks == 0 ? "all" : FormatPercent(sums_.ticks, totals.ticks),
                    totals.bytes == 0 ? "all" : FormatPercent(sums_.bytes, totals.bytes));
    if (are_rounded) {
      out_.Report(
          DiagnosticCode::kRoundedValues,
          fmt::format("+RTS -p rounds costs to 0.1%, and {}; -P or -pj keeps them exact", shares));
    } else if (sums_.ticks < totals.ticks || sums_.bytes < totals.bytes) {
      out_.Report(DiagnosticCode::kTruncatedInput, shares + "; the report may have been cut");
    }
  }

 private:
  std::int64_t tick_;
  ProfileBuilder& out_;
  MetricId time_;
  MetricId bytes_;
  MetricId entries_;
  CentreCosts sums_;
};

bool IsGhcTreeHeading(std::string_view line) {
  return TakeWord(line) == "COST" && TakeWord(line) == "CENTRE" && Contains(line, "entries");
}

class GhcReportReader {
 public:
  GhcReportReader(Input& input, const Detail& detail, ProfileBuilder& out)
      : lines_(input), detail_(detail), out_(out) {}

  void Run() {
    std::string_view line;
    do {
      if (!lines_.Next(line)) return;
      ReadHeader(Trim(line));
    } while (!IsGhcTreeHeading(line));
    if (tick_ <= 0) {
      throw lines_.ErrorHere("no line of \"total time\" comes before this; keep the report's top");
    }
    is_exact_ = Contains(line, "ticks");
    GhcMetrics metrics(tick_, out_);
    while (lines_.Next(line)) {
      if (Trim(line).empty() || ReadRow(line, metrics)) continue;
      out_.Skip(lines_.ErrorHere(fmt::format("{} is no cost centre", Excerpt(Trim(line)))));
    }
    metrics.CompareWith(totals_, !is_exact_);
  }

 private:
  /// Such as "total time  =  0.02 secs   (20 ticks @ 1000 us, 1 processor)".
  void ReadHeader(std::string_view line) {
    if (Contains(line, " +RTS")) out_.info().command = line;
    if (TakeWord(line) != "total") return;
    const std::string_view what = Trim(TakeUntil(line, '='));
    if (what == "alloc") totals_.bytes = ParseGrouped(TakeWord(line), 0, '.').value_or(0);
    if (what != "time") return;
    TakeUntil(line, '(');
    totals_.ticks = ParseDecimal(TakeWord(line), 0).value_or(0);
    TakeUntil(line, '@');
    const std::string_view number = TakeWord(line);
    const auto decimals = DecimalsToNanoseconds(Trim(line.substr(0, line.find_first_of(",)"))));
    if (decimals) tick_ = ParseDecimal(number, *decimals).value_or(0);
  }

  /// After the label, module and source come the number, entries, individual and inherited shares
  /// of time and allocation and, with -P, ticks and bytes.
  bool ReadRow(std::string_view line, GhcMetrics& metrics) {
    constexpr std::array kDecimals{0, 0, 1, 1, 1, 1, 0, 0};
    std::array<std::int64_t, kDecimals.size()> numbers{};
    for (std::size_t i = is_exact_ ? 8 : 6; i-- > 0;) {
      numbers[i] = ParseDecimal(TakeLastWord(line), kDecimals[i]).value_or(-1);
      if (numbers[i] < 0) return false;
    }
    const std::size_t indent = IndentOf(line);
    const std::string_view label = TakeWord(line);
    const std::string_view module = TakeWord(line);
    if (module.empty()) return false;

    while (!open_.empty() && open_.back().indent >= indent) open_.pop_back();
    const StackId stack = out_.AddStack(open_.empty() ? kRootStack : open_.back().stack,
                                        AddCostCentre(label, module, Trim(line), detail_, out_));
    open_.push_back({indent, stack});
    CheckStackDepth(open_.size());
    const auto part = [](std::int64_t total, std::int64_t thousandths) {
      return RoundToFixed(static_cast<double>(total) * static_cast<double>(thousandths) / 1000, 0);
    };
    metrics.Add(stack, {.ticks = is_exact_ ? numbers[6] : part(totals_.ticks, numbers[2]),
                        .bytes = is_exact_ ? numbers[7] : part(totals_.bytes, numbers[3]),
                        .entries = numbers[1]});
    return true;
  }

  struct OpenCentre {
    std::size_t indent = 0;
    StackId stack{};
  };

  LineReader lines_;
  Detail detail_;
  ProfileBuilder& out_;
  std::int64_t tick_ = 0;
  CentreCosts totals_;
  bool is_exact_ = false;
  std::vector<OpenCentre> open_;
};

void ReadGhcJson(Input& input, const Detail& detail, ProfileBuilder& out) {
  struct Centre {
    std::int64_t id = -1;
    std::string label;
    std::string module;
    std::string source;
  };
  struct Node {
    std::size_t parent = 0;
    std::int64_t centre = -1;
    CentreCosts costs;
    StackId stack = kRootStack;
  };
  JsonStream json(input);
  const auto natural = [&](std::string_view key, std::string_view text) {
    const std::int64_t value = json.Integer(text, key);
    if (value < 0) throw json.ErrorHere(fmt::format("{} is negative", key));
    return value;
  };

  absl::flat_hash_map<std::int64_t, Centre> centres;
  Centre centre;
  const JsonScope centre_scope{.on_open = [&](std::string_view) { centre = {}; },
                               .on_value =
                                   [&](std::string_view key, std::string_view text) {
                                     if (key == "id") centre.id = natural(key, text);
                                     if (key == "label") centre.label = text;
                                     if (key == "module") centre.module = text;
                                     if (key == "src_loc") centre.source = text;
                                   },
                               .on_close = [&] { centres[centre.id] = centre; }};
  const JsonScope centres_scope{.children = {{JsonScope::kAny, &centre_scope}}};

  std::vector<Node> nodes(1);  // The first stands for the root's caller.
  std::size_t open = 0;
  std::size_t depth = 0;
  JsonScope children_scope;
  const JsonScope node_scope{.children = {{"children", &children_scope}},
                             .on_open =
                                 [&](std::string_view) {
                                   CheckStackDepth(++depth);
                                   nodes.push_back({.parent = open});
                                   open = nodes.size() - 1;
                                 },
                             .on_value =
                                 [&](std::string_view key, std::string_view text) {
                                   Node& node = nodes[open];
                                   if (key == "id") node.centre = natural(key, text);
                                   if (key == "ticks") node.costs.ticks = natural(key, text);
                                   if (key == "alloc") node.costs.bytes = natural(key, text);
                                   if (key == "entries") node.costs.entries = natural(key, text);
                                 },
                             .on_close =
                                 [&] {
                                   --depth;
                                   open = nodes[open].parent;
                                 }};
  children_scope.children = {{JsonScope::kAny, &node_scope}};

  std::int64_t tick = 0;
  CentreCosts totals;
  json.Read({.children = {{"cost_centres", &centres_scope}, {"profile", &node_scope}},
             .on_value = [&](std::string_view key, std::string_view text) {
               if (key == "program") out.info().command = text;
               if (key == "tick_interval") tick = CheckedMultiply(natural(key, text), 1000);
               if (key == "total_ticks") totals.ticks = natural(key, text);
               if (key == "total_alloc") totals.bytes = natural(key, text);
             }});
  if (tick == 0) throw json.ErrorHere("there is no tick_interval, which +RTS -pj writes");

  GhcMetrics metrics(tick, out);
  const Centre undefined;
  for (std::size_t i = 1; i < nodes.size(); ++i) {
    Node& node = nodes[i];
    const auto found = centres.find(node.centre);
    if (found == centres.end()) {
      out.Report(DiagnosticCode::kRepairedRecord,
                 "some stacks have a cost centre that is not defined, and is shown as unknown");
    }
    const Centre& named = found == centres.end() ? undefined : found->second;
    node.stack = out.AddStack(nodes[node.parent].stack,
                              AddCostCentre(named.label, named.module, named.source, detail, out));
    metrics.Add(node.stack, node.costs);
  }
  metrics.CompareWith(totals, /*are_rounded=*/false);
}

/// GHC 9.0 escapes nothing in the program's arguments, so a quote or a Windows path in them breaks
/// the JSON. They have a line of their own, which is blanked.
std::string WithoutArguments(std::string json) {
  for (const std::string_view key : {"\n\"arguments\": [", "\n\"rts_arguments\": ["}) {
    const std::size_t start = json.find(key);
    if (start == std::string::npos) continue;
    std::string_view rest = std::string_view(json).substr(start + 1);
    const std::string_view line = TakeLine(rest);
    if (line.ends_with("],")) json.replace(start + 1, line.size(), line.size(), ' ');
  }
  return json;
}

bool IsGhcJson(std::string_view head) {
  return TrimLeft(head).starts_with('{') && Contains(head, "\"cost_centres\"") &&
         JsonOutline(WithoutArguments(std::string(head))).Has("cost_centres");
}

}  // namespace

Confidence SniffGhc(std::string_view head) {
  const auto is_title = [](std::string_view line) {
    return TrimRight(line).ends_with("(Final)") && Contains(line, "Time and Allocation");
  };
  const bool fits = IsGhcJson(head) || HasLine(head, "Profiling Report", is_title) ||
                    HasLine(head, "CENTRE", IsGhcTreeHeading);
  return fits ? Confidence::kCertain : Confidence::kNo;
}

void ParseGhc(Input& input, const ParseOptions& options, ProfileBuilder& out) {
  if (TrimLeft(input.Peek(kSniffBytes)).starts_with('{')) {
    Input json = Input::FromBytes(WithoutArguments(input.ReadAll()), input.name());
    ReadGhcJson(json, options.detail, out);
  } else {
    GhcReportReader(input, options.detail, out).Run();
  }
}

}  // namespace fg
