#include "parsers/reports/nvprof.h"

#include <fmt/format.h>

#include <optional>
#include <string>

#include "base/line_reader.h"
#include "base/text.h"
#include "parsers/common/csv.h"
#include "parsers/common/numbers.h"
#include "parsers/common/places.h"
#include "parsers/common/sniffing.h"
#include "parsers/reports/gpu_summary.h"

namespace fg {
namespace {

/// In text the columns are [Type,] Time(%), Time, Calls, Avg, Min, Max and Name.
bool IsNvprofHeader(std::string_view line) {
  if (line.empty() || IsDigit(line.front()) || !Contains(line, "%")) return false;
  const CsvHeader header(line);
  if (header.delimiter() != '\0')
    return header.Has("time%") && header.Has("time") && header.Has("calls");
  const std::string key = HeadingKey(line);
  return key == "typetime%timecallsavgminmaxname" || key == "time%timecallsavgminmaxname";
}

/// Whether nvprof says this of itself, as in "==4242== Profiling result:".
bool IsStatus(std::string_view line) { return TrimLeft(line).starts_with("=="); }

struct NvprofRow {
  std::string_view type;
  std::string_view time;
  std::string_view calls;
  std::string_view name;
};

std::optional<NvprofRow> SplitText(std::string_view text) {
  NvprofRow row;
  text = TrimLeft(text);
  if (!IsDigit(text.front())) row.type = TakeUntil(text, ':');
  if (!TakeWord(text).ends_with('%')) return std::nullopt;
  row.time = TakeWord(text);
  row.calls = TakeWord(text);
  for (int column = 0; column < 3; ++column) TakeWord(text);
  row.name = Trim(text);
  return row;
}

std::string KindOf(std::string_view type) {
  if (type.starts_with("GPU")) return std::string(GpuSummary::kGpu);
  if (type.starts_with("API")) return "api";
  return ToLower(TakeWord(type)) + (Contains(type, "incl") ? "-inclusive" : "");
}

class NvprofReader {
 public:
  NvprofReader(Input& input, ProfileBuilder& out)
      : input_(input), lines_(input), out_(out), summary_(out) {}

  void Run() {
    for (std::string_view line; lines_.Next(line);) {
      if (!line.starts_with('\t') || (in_table_ && delimiter_ != '\t'))
        line = line.substr(IndentOf(line));
      line = TrimRight(line);
      if (IsEmptyRow(line)) continue;
      if (IsStatus(line)) {
        ReadStatus(line);
      } else if (IsNvprofHeader(line)) {
        ReadHeader(line);
      } else if (in_table_ && !line.starts_with("No ") && !ReadRow(line)) {
        out_.Skip(lines_.ErrorHere(
            fmt::format("expected a share, a time, a count and a name, not {}", Excerpt(line))));
      }
    }
  }

 private:
  void ReadStatus(std::string_view line) {
    TakeWord(line);
    line = TrimLeft(line);
    if (ConsumePrefix(line, "Profiling application: ")) out_.info().command = line;
    if (!line.ends_with("result:") && line != "API calls:") return;
    in_table_ = false;
    kind_ = line == "API calls:" ? "api" : GpuSummary::kGpu;
    in_ranges_ = line.starts_with("NVTX");
    if (in_ranges_) {
      out_.Report(DiagnosticCode::kPartNotShown,
                  fmt::format("{}: left out the NVTX ranges, which list the same kernels again",
                              input_.name()),
                  1, lines_.position());
    }
  }

  void ReadHeader(std::string_view line) {
    const CsvHeader header(line);
    in_table_ = !in_ranges_;
    delimiter_ = header.delimiter();
    columns_ = {header.Find({"type"}), header.Find({"time"}), header.Find({"calls"}),
                header.Find({"name"})};
    if (delimiter_ != '\0' && columns_.name == CsvHeader::kAbsent) {
      throw lines_.ErrorHere("this table of nvprof's lacks the column Name");
    }
  }

  std::optional<NvprofRow> SplitCsv(std::string_view line) {
    const auto cells = splitter_.Split(line, delimiter_);
    if (cells.size() <= columns_.time) return std::nullopt;
    return NvprofRow{CellAt(cells, columns_.type), CellAt(cells, columns_.time),
                     CellAt(cells, columns_.calls), CellAt(cells, columns_.name)};
  }

  bool ReadRow(std::string_view line) {
    const std::optional<NvprofRow> row = delimiter_ == '\0' ? SplitText(line) : SplitCsv(line);
    if (!row) return false;
    // Text gives a unit with each time, and CSV one for all, in a row of their own.
    const std::size_t digits = row->time.find_last_of("0123456789") + 1;
    if (digits < row->time.size()) decimals_ = DecimalsToNanoseconds(row->time.substr(digits));
    if (!decimals_) return false;
    if (digits == 0) return row->name.empty();
    const std::optional<std::int64_t> time = ParseDecimal(row->time.substr(0, digits), *decimals_);
    const std::optional<std::int64_t> calls = ParseGrouped(row->calls, 0, '\0');
    if (!time || !calls || row->name.empty()) return false;
    if (!row->type.empty()) kind_ = KindOf(row->type);
    summary_.Add(kind_, row->name, *time, *calls);
    return true;
  }

  Input& input_;
  LineReader lines_;
  ProfileBuilder& out_;
  GpuSummary summary_;
  CsvSplitter splitter_;
  std::string kind_{GpuSummary::kGpu};
  std::optional<int> decimals_;
  char delimiter_ = '\0';
  struct {
    std::size_t type, time, calls, name;
  } columns_{};
  bool in_table_ = false;
  bool in_ranges_ = false;
};

}  // namespace

Confidence SniffNvprof(std::string_view head) {
  if (HasLine(head, "%", IsNvprofHeader)) return Confidence::kCertain;
  return HasLine(head, "NVPROF is profiling", IsStatus) ? Confidence::kLikely : Confidence::kNo;
}

void ParseNvprof(Input& input, const ParseOptions&, ProfileBuilder& out) {
  NvprofReader(input, out).Run();
}

}  // namespace fg
