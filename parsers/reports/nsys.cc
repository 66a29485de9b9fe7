#include "parsers/reports/nsys.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "base/line_reader.h"
#include "base/text.h"
#include "parsers/common/any_case.h"
#include "parsers/common/csv.h"
#include "parsers/common/numbers.h"
#include "parsers/common/sniffing.h"
#include "parsers/reports/gpu_summary.h"

namespace fg {
namespace {

constexpr std::string_view kTotalHeading = "Total Time";

/// The column of the total, whose heading may go on with a unit.
std::size_t TotalColumn(const CsvHeader& header) {
  const auto found = std::ranges::find_if(header.headings(), [](const std::string& heading) {
    return HeadingKey(heading).starts_with("totaltime");
  });
  return found == header.headings().end() ? CsvHeader::kAbsent : found - header.headings().begin();
}

/// Every summary by time has a share, a total, a count and a name; in text, in that order.
bool IsHeader(std::string_view line) {
  if (!ContainsInAnyCase(line, kTotalHeading)) return false;
  const CsvHeader header(line);
  if (header.delimiter() == '\0') return HeadingKey(line).starts_with("time%totaltime");
  // The GUI copies its tables with "Time" for the share.
  const bool has_share = header.Has("time%") || (header.Has("time") && header.Has("stddev"));
  return has_share && TotalColumn(header) != CsvHeader::kAbsent;
}

struct Row {
  std::string_view share;
  std::string_view time;
  std::string_view calls;
  std::string_view category;
  std::string_view name;
};

std::string_view KindOfCategory(std::string_view category) {
  if (category == "CUDA_KERNEL") return GpuSummary::kGpu;
  if (category == "MEMORY_OPER") return "memory";
  return category == "CUDA_API" ? "api" : "";
}

/// What a table lists. The heading of system calls is that of CUDA calls, so the title decides.
std::string_view KindOfTable(std::string_view key, std::string_view title) {
  if (Contains(key, "range") || Contains(key, "nvtx")) return {};
  if (Contains(key, "source")) return "mpi";
  if (Contains(key, "instances")) return Contains(key, "event") ? "event" : GpuSummary::kGpu;
  if (Contains(key, "operation")) return "memory";
  const bool is_os = Contains(title, "osrt") || Contains(title, "OS Runtime") ||
                     Contains(title, "Operating System");
  return is_os ? "os" : "api";
}

class NsysReader {
 public:
  NsysReader(Input& input, ProfileBuilder& out)
      : input_(input), lines_(input), out_(out), summary_(out) {}

  void Run() {
    for (std::string_view line; lines_.Next(line);) {
      line = Trim(line);
      // Not an empty row or a rule.
      const std::size_t start = line.find_first_not_of(" \t,;|\"+-:.");
      if (start == std::string_view::npos) continue;
      if (!IsDigit(line[start]) && IsHeader(line)) {
        ReadHeader(line);
      } else if (IsDigit(line[start]) || HasShapeOfRow(line)) {
        if (!header_.empty()) ReadRow(line);
      } else {
        header_.clear();
        title_ = line;
      }
    }
  }

 private:
  /// Whether a line that starts with no number still has a row's shape, unlike a title or a
  /// heading.
  bool HasShapeOfRow(std::string_view line) const {
    if (delimiter_ != '\0') {
      return std::ranges::count(line, delimiter_) >= 3 &&
             (std::ranges::any_of(line, IsDigit) || !ContainsInAnyCase(line, "Total"));
    }
    return std::ranges::count_if(SplitWords(line), [](auto word) { return IsDigit(word[0]); }) >= 3;
  }

  void FindCsvColumns(const CsvHeader& header) {
    columns_ = {
        .share = header.Find({"time%", "time"}),
        .time = TotalColumn(header),
        .calls = header.Find({"instances", "numcalls", "calls", "count", "operations"}),
        .category = header.Find({"category"}),
        .name = header.Find({"name", "kernelname", "apiname", "operation", "event", "eventtype"})};
    if (kind_.empty() || std::max(columns_.calls, columns_.name) != CsvHeader::kAbsent) return;
    header_.clear();
    out_.Skip(lines_.ErrorHere(
        fmt::format("this table lacks the column {}", columns_.name == CsvHeader::kAbsent
                                                          ? "Name or Operation"
                                                          : "Instances, Num Calls or Count")));
  }

  void ReadHeader(std::string_view line) {
    const CsvHeader header(line);
    header_ = HeadingKey(line);
    delimiter_ = header.delimiter();
    kind_ = KindOfTable(header_, title_);
    has_category_ = Contains(header_, "category");
    if (delimiter_ != '\0') FindCsvColumns(header);
    if (kind_.empty()) {
      header_.clear();
      out_.Report(DiagnosticCode::kPartNotShown,
                  fmt::format("{}: left out the NVTX ranges, which overlap and do not add up",
                              input_.name()),
                  1, lines_.position());
    }
    std::string_view rest =
        TrimLeft(line.substr(FindInAnyCase(line, kTotalHeading) + kTotalHeading.size()));
    const std::string_view unit = ConsumePrefix(rest, "(") ? TakeUntil(rest, ')') : "ns";
    const std::optional<int> decimals = DecimalsToNanoseconds(ToLower(unit));
    if (!decimals) throw lines_.ErrorHere(fmt::format("{} is no unit of time", Excerpt(unit)));
    decimals_ = *decimals;
  }

  Row SplitText(std::string_view text) const {
    Row row{.share = TakeWord(text), .time = TakeWord(text), .calls = TakeWord(text)};
    while (!(text = TrimLeft(text)).empty() && IsDigit(text.front())) TakeWord(text);
    if (has_category_ || kind_ == "mpi") row.category = TakeWord(text);
    row.name = Trim(text);
    return row;
  }

  Row SplitCsv(std::string_view line) {
    const auto cells = splitter_.Split(line, delimiter_);
    return {CellAt(cells, columns_.share), CellAt(cells, columns_.time),
            CellAt(cells, columns_.calls), CellAt(cells, columns_.category),
            CellAt(cells, columns_.name)};
  }

  /// The GUI gives each time a unit of its own, as in "1.308 ms".
  std::optional<std::int64_t> ParseTime(std::string_view text) const {
    const std::optional<int> decimals =
        text.ends_with('s') ? DecimalsToNanoseconds(TakeLastWord(text)) : decimals_;
    return decimals ? ParseGrouped(text, *decimals, mark_) : std::nullopt;
  }

  void ReadRow(std::string_view line) {
    const Row row = delimiter_ == '\0' ? SplitText(line) : SplitCsv(line);
    // The share is never grouped, so it shows which mark is the decimal one.
    if (Contains(row.share, ",")) mark_ = ',';
    if (Contains(row.share, ".")) mark_ = '.';
    const std::optional<std::int64_t> time = ParseTime(row.time);
    const std::optional<std::int64_t> calls = ParseGrouped(row.calls, 0, mark_);
    const std::string_view kind = has_category_ ? KindOfCategory(row.category) : kind_;
    if (!time || !calls || row.name.empty() || kind.empty()) {
      return out_.Skip(lines_.ErrorHere(
          fmt::format("expected a share, a time, a count and a name, not {}", Excerpt(line))));
    }
    // Several reports can list the same activities. The same report again is another run.
    if (headers_.try_emplace(kind, header_).first->second == header_) {
      summary_.Add(kind, row.name, *time, *calls);
    } else {
      out_.Report(DiagnosticCode::kUnreadData,
                  fmt::format("{}: left out a second table of {}-time", input_.name(), kind), 1,
                  lines_.position());
    }
  }

  Input& input_;
  LineReader lines_;
  ProfileBuilder& out_;
  GpuSummary summary_;
  CsvSplitter splitter_;
  std::string title_;
  std::string header_;  ///< Its HeadingKey; empty outside a table that is read.
  std::map<std::string_view, std::string> headers_;  ///< Of the first table of each kind.
  std::string_view kind_;
  struct {
    std::size_t share, time, calls, category, name;
  } columns_{};
  int decimals_ = 0;
  char delimiter_ = '\0';
  char mark_ = '.';
  bool has_category_ = false;
};

}  // namespace

Confidence SniffNsys(std::string_view head) {
  return HasHeading(head, kTotalHeading, IsHeader) ? Confidence::kCertain : Confidence::kNo;
}

void ParseNsys(Input& input, const ParseOptions&, ProfileBuilder& out) {
  NsysReader(input, out).Run();
}

}  // namespace fg
