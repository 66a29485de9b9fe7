#include "parsers/reports/vtune_top_down.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/line_reader.h"
#include "parsers/common/any_case.h"
#include "parsers/common/csv.h"
#include "parsers/common/numbers.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/common/text_cache.h"

namespace fg {
namespace {

constexpr int kTimeDecimals = 6;

constexpr std::string_view kStackHeading = "Function Stack";

std::size_t StackColumn(const CsvHeader& header) {
  return header.Find({"functionstack", "sourcefunctionstack"});
}

bool IsTopDownHeader(std::string_view line) {
  const bool in_text_format = line.starts_with("Function Stack  ") && Contains(line, ":");
  return in_text_format || StackColumn(CsvHeader(line)) != CsvHeader::kAbsent;
}

/// The metric of a column such as "CPU Time"; none if its values do not add up.
std::optional<Metric> MetricOf(std::string_view heading) {
  const auto has = [&](std::string_view word) { return ContainsInAnyCase(heading, word); };
  if (has("%") || has("Rate") || has("Average")) return std::nullopt;
  if (has("Time")) {
    const MetricKind kind = has("CPU Time")    ? MetricKind::kCpu
                            : has("Wait Time") ? MetricKind::kWait
                                               : MetricKind::kUnknown;
    return Metric{
        .name = std::string(heading), .unit = "seconds", .decimals = kTimeDecimals, .kind = kind};
  }
  if (has("Clockticks") || has("Instructions Retired") || has("Count") ||
      EqualsInAnyCase(heading, "Loads") || EqualsInAnyCase(heading, "Stores")) {
    return Metric{std::string(heading), "events"};
  }
  return std::nullopt;
}

class TopDownReader {
 public:
  TopDownReader(Input& input, ProfileBuilder& out) : lines_(input), out_(out) {}

  void Run() {
    for (std::string_view line; lines_.Next(line);) {
      const bool nested = delimiter_ != '\0' && line.starts_with("  ");
      if (!nested && ContainsInAnyCase(line, kStackHeading) && IsTopDownHeader(line)) {
        ReadHeader(line);
      } else if (delimiter_ != '\0' && !IsEmptyRow(line) && !line.starts_with("vtune: ") &&
                 !line.starts_with("amplxe: ")) {
        ReadRow(line);
      }
    }
  }

 private:
  struct Column {
    std::size_t index;
    MetricId metric;
    int decimals;
  };

  struct Level {
    std::size_t indent;
    StackId stack;
  };

  void ReadHeader(std::string_view line) {
    const CsvHeader header(line);
    stack_ = StackColumn(header);
    if (stack_ == CsvHeader::kAbsent) {
      throw lines_.ErrorHere("this is VTune's top-down report as text; export it with -format csv");
    }
    module_ = header.Find({"module"});
    file_ = header.Find({"sourcefile"});
    delimiter_ = header.delimiter();
    width_ = header.headings().size();
    has_total_ = false;
    columns_.clear();
    levels_.clear();
    for (std::size_t i = 0; i < width_; ++i) {
      std::string_view heading = header.headings()[i];
      const std::size_t colon = heading.rfind(':');
      if (colon == std::string_view::npos || HeadingKey(heading.substr(colon)) != "self") continue;
      heading = heading.substr(0, colon);
      if (const std::optional<Metric> metric = MetricOf(heading)) {
        columns_.push_back({i, out_.AddMetric(*metric), metric->decimals});
        if (EqualsInAnyCase(heading, "CPU Time"))
          out_.info().default_metric = columns_.back().metric;
      }
    }
    if (columns_.empty()) {
      throw lines_.ErrorHere(
          "no column has a function's own cost; export again with -column=\"CPU "
          "Time:Self,Module\"");
    }
  }

  void ReadRow(std::string_view line) {
    const auto cells = splitter_.Split(line, delimiter_);
    const auto known = [&](std::size_t column) {
      const std::string_view cell = CellAt(cells, column);
      return cell == "[Unknown]" ? std::string_view() : cell;
    };
    const std::string_view text = stack_ < cells.size() ? cells[stack_] : "";
    const std::size_t indent = IndentOf(text);
    while (!levels_.empty() && levels_.back().indent >= indent) levels_.pop_back();
    const std::string_view name = TrimRight(text.substr(indent));
    StackId stack = levels_.empty() ? kRootStack : levels_.back().stack;
    if (name != "Total" || !levels_.empty()) {
      stack = out_.AddStack(
          stack, FrameOf({.name = name, .module = known(module_), .file = known(file_)}));
    } else if (std::exchange(has_total_, true)) {
      return out_.Skip(lines_.ErrorHere("a second total repeats the rows above"));
    }
    levels_.push_back({indent, stack});
    CheckStackDepth(levels_.size());
    if (!ReadValues(cells)) {
      return out_.Skip(lines_.ErrorHere(
          fmt::format("expected {} cells, with numbers for costs, not {}", width_, Excerpt(line))));
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (values_[i] == 0) continue;
      out_.AddSample({.stack = stack, .metric = columns_[i].metric, .value = values_[i]});
    }
  }

  FrameId FrameOf(const Place& place) {
    key_.assign(place.name).append(1, '\n').append(place.module).append(1, '\n').append(place.file);
    return frames_.Get(key_, [&] { return AddPlace(place, {}, out_); });
  }

  bool ReadValues(std::span<const std::string_view> cells) {
    // With more cells than headings, a delimiter in some name was not quoted.
    if (cells.size() <= std::max(columns_.back().index, stack_) ||
        (cells.size() > width_ && !cells[width_].empty())) {
      return false;
    }
    values_.clear();
    for (const Column& column : columns_) {
      std::string_view cell = Trim(cells[column.index]);
      ConsumeSuffix(cell, "s");
      const auto value = cell.empty()          ? 0
                         : column.decimals > 0 ? ParseDecimal(cell, column.decimals)
                                               : ParseGrouped(cell, 0, '.');
      if (!value) return false;
      values_.push_back(*value);
    }
    return true;
  }

  LineReader lines_;
  ProfileBuilder& out_;
  CsvSplitter splitter_;
  char delimiter_ = '\0';
  bool has_total_ = false;
  std::size_t width_ = 0;
  std::size_t stack_ = 0;  ///< The column, as are the next two.
  std::size_t module_ = 0;
  std::size_t file_ = 0;
  std::vector<Column> columns_;
  std::vector<Level> levels_;
  TextCache<FrameId> frames_;
  std::string key_;
  std::vector<std::int64_t> values_;
};

}  // namespace

Confidence SniffVtuneTopDown(std::string_view head) {
  return HasHeading(head, kStackHeading, IsTopDownHeader) ? Confidence::kCertain : Confidence::kNo;
}

void ParseVtuneTopDown(Input& input, const ParseOptions&, ProfileBuilder& out) {
  TopDownReader(input, out).Run();
}

}  // namespace fg
