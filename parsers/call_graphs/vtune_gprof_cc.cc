#include "parsers/call_graphs/vtune_gprof_cc.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>

#include "base/checked.h"
#include "base/line_reader.h"
#include "base/text.h"
#include "model/edges_builder.h"
#include "parsers/common/any_case.h"
#include "parsers/common/csv.h"
#include "parsers/common/numbers.h"
#include "parsers/common/sniffing.h"

namespace fg {
namespace {

constexpr int kDecimals = 6;

/// "[12]  96.13  0.046  16.242  render <cycle 1>  [12]", or a caller or callee under it, which has
/// no first index, no percentage and, inside a cycle, no times.
struct Row {
  bool primary = false;
  bool in_cycle = false;
  std::optional<std::int64_t> self;
  std::int64_t children = 0;
  std::string_view name;
  std::int64_t index = 0;
};

std::optional<std::int64_t> ParseIndex(std::string_view word) {
  return ConsumePrefix(word, "[") && ConsumeSuffix(word, "]") ? ParseInteger(word) : std::nullopt;
}

std::optional<std::int64_t> TakeNumber(std::string_view& text) {
  std::string_view rest = text;
  std::string_view word = TakeWord(rest);
  const bool negative = ConsumePrefix(word, "-");  // As the children of a cycle's member can be.
  const std::optional<std::int64_t> number = ParseDecimal(word, kDecimals);
  if (!number) return std::nullopt;
  text = rest;
  return negative ? -*number : *number;
}

std::optional<Row> ParseRow(std::string_view text) {
  Row row;
  if (std::string_view rest = text; ParseIndex(TakeWord(rest))) {
    row.primary = TakeNumber(rest).has_value();
    text = rest;
  }
  row.self = TakeNumber(text);
  const std::optional<std::int64_t> children = TakeNumber(text);
  const std::optional<std::int64_t> index = ParseIndex(TakeLastWord(text));
  if (!index || row.self.has_value() != children.has_value() || (row.primary && !row.self))
    return {};
  row.children = children.value_or(0);
  row.index = *index;
  row.name = Trim(text);
  if (row.name.ends_with('>')) {
    const std::size_t cycle = row.name.rfind(" <cycle ");
    row.in_cycle = cycle != std::string_view::npos;
    row.name = row.name.substr(0, cycle);
  }
  return row;
}

bool IsHeader(std::string_view line) {
  if (!ContainsInAnyCase(line, ":Children") || !ContainsInAnyCase(line, ":Self")) return false;
  return HeadingKey(line).starts_with("index") || CsvHeader(line).Has("index");
}

/// A quick test, as a row has an index in brackets.
bool MayBeHeader(std::string_view line) { return !Contains(line, "["); }

/// Whether the columns are in the order that ParseRow takes them in.
bool HasVtunesOrder(std::string_view line) {
  const std::string key = HeadingKey(line);
  return key.starts_with("index") && key.ends_with("childrennameindex") &&
         key.find("total") < key.find("self");
}

class GprofCcReader {
 public:
  GprofCcReader(Input& input, ProfileBuilder& out) : lines_(input), out_(out) {}

  void Run() {
    for (std::string_view line; lines_.Next(line);) {
      if (MayBeHeader(line) && IsHeader(line)) {
        ReadHeader(line);
        continue;
      }
      if (!metric_) continue;
      line = Trim(delimiter_ == '\0' ? line : AsText(line));
      if (line.starts_with("Index")) {
        metric_.reset();  // The list of functions by name.
      } else if (line.empty() || line.starts_with("---")) {
        caller_.reset();
      } else if (const std::optional<Row> row = ParseRow(line)) {
        Add(*row);
      } else if (!line.ends_with("<spontaneous>")) {
        out_.Skip(lines_.ErrorHere(fmt::format(
            "expected times, a function and its index in brackets, not {}", Excerpt(line))));
      }
    }
  }

 private:
  void ReadHeader(std::string_view line) {
    if (!HasVtunesOrder(line)) {
      throw lines_.ErrorHere(
          "the columns must be VTune's own, in its order: Index, Total, Self, Children, Name, "
          "Index");
    }
    delimiter_ = CsvDelimiter(line);
    std::string_view name = line.substr(0, FindInAnyCase(line, ":Self"));
    name.remove_prefix(std::min(FindInAnyCase(name, ":Total") + 6, name.size()));
    name.remove_prefix(std::min(name.find_first_not_of(" \t,;\""), name.size()));
    const char* unit = ContainsInAnyCase(name, "Time") ? "seconds" : "events";
    const MetricKind kind =
        ContainsInAnyCase(name, "CPU Time") ? MetricKind::kCpu : MetricKind::kUnknown;
    metric_ = out_.AddMetric(
        {.name = std::string(name), .unit = unit, .decimals = kDecimals, .kind = kind});
    nodes_.clear();
    caller_.reset();
  }

  std::string_view AsText(std::string_view line) {
    text_.clear();
    for (const std::string_view cell : splitter_.Split(line, delimiter_)) text_.append(cell) += ' ';
    return text_;
  }

  void Add(const Row& row) {
    if (row.primary) caller_.reset();
    if (row.name == "<spontaneous>" || row.name.starts_with("<cycle ")) return;
    EdgesBuilder& edges = out_.edges();
    const auto total = std::max<std::int64_t>(CheckedAdd(row.self.value_or(0), row.children), 0);
    if (row.primary) {
      caller_ = NodeOf(row);
      edges.AddSelfCost(*caller_, *metric_, std::max<std::int64_t>(*row.self, 0));
      if (!row.in_cycle) edges.AddInclusiveCost(*caller_, *metric_, total);
    } else if (caller_) {  // Rows above an entry repeat calls that their own entries list.
      const CallId call = edges.AddCall(*caller_, NodeOf(row), std::nullopt);
      if (row.self) edges.AddCallCost(call, *metric_, total);
    }
  }

  /// Functions of different modules can share a name, and only their indexes tell them apart.
  NodeId NodeOf(const Row& row) {
    const auto [entry, added] = nodes_.try_emplace(row.index);
    if (added) {
      const FunctionId function = out_.AddFunction(row.name);
      entry->second = out_.edges().AddNode(function, 0, namesakes_[function]++);
    }
    return entry->second;
  }

  LineReader lines_;
  ProfileBuilder& out_;
  CsvSplitter splitter_;
  char delimiter_ = '\0';
  std::string text_;
  std::optional<MetricId> metric_;  ///< Set while in the table.
  std::optional<NodeId> caller_;
  absl::flat_hash_map<std::int64_t, NodeId> nodes_;
  absl::flat_hash_map<FunctionId, std::uint32_t> namesakes_;
};

}  // namespace

Confidence SniffVtuneGprofCc(std::string_view head) {
  return HasHeading(head, ":Children", IsHeader) ? Confidence::kCertain : Confidence::kNo;
}

void ParseVtuneGprofCc(Input& input, const ParseOptions&, ProfileBuilder& out) {
  GprofCcReader(input, out).Run();
}

}  // namespace fg
