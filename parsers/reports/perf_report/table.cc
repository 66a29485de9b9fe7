#include "parsers/reports/perf_report/table.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/line_reader.h"
#include "parsers/common/numbers.h"
#include "parsers/common/places.h"
#include "parsers/reports/perf_report/lines.h"

namespace fg::perf_report {
namespace {

constexpr std::size_t kAbsent = std::string_view::npos;

constexpr std::size_t kUsualChain = 16;

/// The columns after the percentages.
enum class Column : std::uint8_t { kSamples, kPeriod, kCommand, kTask, kModule, kSymbol, kOther };

Column ColumnNamed(std::string_view heading) {
  if (heading == "Samples") return Column::kSamples;
  if (heading == "Period") return Column::kPeriod;
  if (heading == "Command") return Column::kCommand;
  if (heading.ends_with("id:Command")) return Column::kTask;
  if (heading.ends_with("Shared Object") && !heading.starts_with("Target")) return Column::kModule;
  return heading == "Symbol" ? Column::kSymbol : Column::kOther;
}

bool IsPercentHeading(std::string_view heading) {
  return heading == "Overhead" || heading == "Children" || heading == "Self" || heading == "sys" ||
         heading == "usr" || heading == "Latency" || heading.starts_with("guest ");
}

/// What follows `label` in `text`.
std::optional<std::string_view> After(std::string_view text, std::string_view label) {
  const std::size_t at = text.find(label);
  return at == kAbsent ? std::nullopt : std::optional(TrimLeft(text.substr(at + label.size())));
}

/// Reads "'cycles'", "'cycles, instructions'" and "'anon group { cycles, instructions }'".
std::vector<std::string> ParseEvents(std::string_view text) {
  TakeUntil(text, '\'');
  text = TakeUntil(text, '\'');
  if (Contains(text, "{ ")) TakeUntil(text, '{');
  ConsumeSuffix(text, "}");
  std::vector<std::string> events;
  for (text = Trim(text); !text.empty();) {
    const std::size_t end = text.find(", ");
    events.emplace_back(text.substr(0, end));
    text = end == kAbsent ? "" : text.substr(end + 2);
  }
  return events;
}

class ReportReader {
 public:
  ReportReader(Input& input, ProfileBuilder& out) : lines_(input), out_(out) {}

  Report Run() && {
    report_.sections.emplace_back();
    for (std::string_view line; lines_.Next(line);) {
      line = Unquoted(line);
      const std::size_t indent = IndentOf(line);
      std::string_view text = line.substr(indent);
      if (text.empty()) continue;
      if (ConsumePrefix(text, "#") || text.starts_with("Samples: ") ||
          text.starts_with("Overhead ") || text.starts_with("Children ")) {
        ReadComment(Trim(text));
      } else if (!MayStartRow(text) || !ReadRow(line)) {
        ReadChainLine(line);
      }
    }
    for (Section& section : report_.sections) DropUnclearGraphs(section);
    return std::move(report_);
  }

 private:
  Section& section() { return report_.sections.back(); }

  bool MayStartRow(std::string_view text) const {
    return IsDigit(text.front()) || text.starts_with("+ ") || text.starts_with("- ") ||
           (text.front() == separator_ && separator_ != '|');
  }

  void ReadComment(std::string_view text) {
    in_row_ = false;
    if (text.starts_with("Samples: ") || text.starts_with("Events: ")) {
      report_.sections.emplace_back();
      if (const auto events = After(text, "of event")) section().events = ParseEvents(*events);
    }
    if (auto count = After(text, "Event count (approx.):")) {
      section().event_count = ParseGrouped(TakeWord(*count), 0, '\0');
    } else if (auto lost = After(text, "Total Lost Samples:")) {
      out_.info().lost_samples = ParseGrouped(TakeWord(*lost), 0, '\0').value_or(0);
    } else if (text.starts_with("Overhead") || text.starts_with("Children")) {
      ReadHeader(text);
    } else if (ConsumePrefix(text, "symbol: ")) {
      elided_[Column::kSymbol] = text;
    } else if (ConsumePrefix(text, "dso: ")) {
      elided_[Column::kModule] = text;
    } else if (ConsumePrefix(text, "comm: ")) {
      elided_[Column::kCommand] = text;
    }
  }

  bool Lists(Column column) const { return std::ranges::count(columns_, column) > 0; }

  /// With children, the callers of what a filter chose have rows too, which its name does not fit.
  bool IsOnlyCaller(const Row& row) { return section().has_children && row.self.front() == 0; }

  void ReadElidedCells(Row& row) {
    for (const auto& [column, text] : elided_) {
      if (Lists(column) || (column == Column::kModule && IsOnlyCaller(row))) continue;
      if (column != Column::kCommand || !Lists(Column::kTask)) ReadCell(column, text, row);
    }
  }

  /// The graph under a row that is no function does not show which end is the row's own cost. It
  /// can be read only in the usual order of --no-children, callees first.
  void DropUnclearGraphs(Section& section) {
    if (section.names_symbols) return;
    const auto starts_thread = [&](const ChainNode& node) {
      const std::string_view name = report_.symbols[node.symbol].name;
      return node.parent == ChainNode::kNoParent &&
             (name == "_start" || name == "start_thread" || name.starts_with("__libc_start") ||
              name.ends_with("clone3"));
    };
    const auto is_unclear = [&](const Row& row) {
      return section.has_children ? !row.chains.empty()
                                  : std::ranges::any_of(row.chains, starts_thread);
    };
    if (std::ranges::none_of(section.rows, is_unclear)) return;
    for (Row& row : section.rows) row.chains.clear();
    out_.Report(DiagnosticCode::kUnreadData,
                "call graphs under rows with no symbol were left out; --no-children -g callee "
                "prints ones that can be read",
                1, lines_.position());
  }

  void ReadHeader(std::string_view text) {
    const std::string_view after_first = TrimLeft(text.substr(8));
    separator_ =
        !after_first.empty() && !IsLetter(after_first.front()) ? after_first.front() : '\0';
    hierarchy_ = Contains(text, " / ");
    std::string spaced(Unseparated(text));
    std::ranges::replace(spaced, '/', ' ');
    std::vector<std::string_view> headings;
    SplitCells(spaced, headings);
    section().has_children = text.starts_with("Children");
    columns_.clear();
    for (const std::string_view heading : headings) {
      if (!IsPercentHeading(heading)) columns_.push_back(ColumnNamed(heading));
    }
  }

  /// Turns the separators of `perf report -t` into spaces. perf keeps them out of names.
  std::string_view Unseparated(std::string_view line) {
    if (separator_ == '\0') return line;
    for (unseparated_.clear(); !line.empty();)
      unseparated_.append(TakeUntil(line, separator_)) += "  ";
    return unseparated_;
  }

  bool ReadRow(std::string_view line) {
    if (!ParseRowLine(Unseparated(line), line_)) return false;
    if (!line_.symbol && (columns_.empty() || Lists(Column::kSymbol)) && !hierarchy_) {
      in_row_ = false;
      out_.Skip(lines_.ErrorHere(fmt::format("this row has no symbol: {}", Excerpt(Trim(line)))));
      return true;
    }
    Row row;
    ReadPercents(row);
    if (hierarchy_ && !ReadLevel(IndentOf(line) + TrimLeft(line).find('%'), row)) return true;
    if (!hierarchy_) ReadCells(row);
    const bool symbol_elided = !line_.symbol && elided_.contains(Column::kSymbol);
    if (symbol_elided && IsOnlyCaller(row)) {
      in_row_ = false;
      return true;
    }
    ReadElidedCells(row);
    section().names_symbols |= line_.symbol || symbol_elided || Lists(Column::kSymbol);
    Symbol& symbol = report_.symbols[row.symbol];
    if (!symbol.module && row.symbol != kAddress) symbol.module = row.module;
    // Graphs are alike in size, so this saves most of the steps by which they would grow.
    if (!section().rows.empty())
      row.chains.reserve(std::min(section().rows.back().chains.size(), kUsualChain));
    section().rows.push_back(std::move(row));
    in_row_ = true;
    branches_.clear();
    last_node_ = ChainNode::kNoParent;
    flat_value_.reset();
    return true;
  }

  void ReadPercents(Row& row) {
    const std::vector<std::int64_t>& percents = line_.percents;
    const std::size_t events = std::clamp<std::size_t>(section().events.size(), 1, percents.size());
    if (columns_.empty()) section().has_children = percents.size() == 2 * events;
    const std::size_t first = section().has_children && percents.size() >= 2 * events ? events : 0;
    row.inclusive = percents.front();
    row.self.assign(percents.begin() + first, percents.begin() + first + events);
  }

  void ReadCells(Row& row) {
    const std::vector<std::string_view>& cells = line_.cells;
    const bool fits =
        !columns_.empty() && cells.size() >= columns_.size() &&
        (!line_.symbol ||
         (*line_.symbol < columns_.size() && columns_[*line_.symbol] != Column::kModule &&
          columns_[*line_.symbol] != Column::kCommand && Lists(Column::kSymbol)));
    if (fits) {
      for (std::size_t i = 0; i < columns_.size(); ++i) ReadCell(columns_[i], cells[i], row);
    } else if (line_.symbol) {
      GuessCells(row);
    }
    if (!line_.symbol && row.module == kNoModule) row.symbol = Intern(cells.back());
  }

  /// For a row that lost its heading or its spacing. The default is command, module, symbol.
  void GuessCells(Row& row) {
    const std::vector<std::string_view>& cells = line_.cells;
    ReadCell(Column::kSymbol, cells[*line_.symbol], row);
    if (*line_.symbol == 0) return;
    const std::string_view last = cells[*line_.symbol - 1];
    std::string_view before(cells.front().data(), last.data() + last.size());
    ReadCell(Column::kModule, TakeLastWord(before), row);
    for (std::string_view rest = before; IsDigits(TakeWord(rest));) before = rest;
    if (!Trim(before).empty()) ReadCell(Column::kCommand, Trim(before), row);
  }

  void ReadCell(Column column, std::string_view text, Row& row) {
    if (column == Column::kSamples) row.samples = ParseGrouped(text, 0, '\0');
    if (column == Column::kPeriod) row.period = ParseGrouped(text, 0, '\0');
    if (column == Column::kModule && text != "[unknown]") row.module = out_.AddModule(text);
    if (column == Column::kSymbol) {
      ConsumeSuffix(text, " (inlined)");
      row.symbol = Intern(text);
    }
    if (column == Column::kCommand || column == Column::kTask) {
      Thread thread;
      if (column == Column::kTask) thread.tid = ParseInteger(TakeUntil(text, ':'));
      thread.name = text;
      row.thread = out_.AddThread(thread);
      out_.info().thread_roots = true;
    }
  }

  /// With --hierarchy each column is a level of rows, and the last level holds all of the cost.
  bool ReadLevel(std::size_t indent, Row& row) {
    while (!levels_.empty() && levels_.back().first >= indent) levels_.pop_back();
    if (levels_.size() < columns_.size()) levels_.emplace_back(indent, line_.cells.back());
    const auto counts =
        std::ranges::count_if(columns_, [](Column c) { return c <= Column::kPeriod; });
    in_row_ = false;
    if (levels_.size() + counts != columns_.size()) return false;
    for (std::size_t i = 0; i < levels_.size(); ++i)
      ReadCell(columns_[counts + i], levels_[i].second, row);
    return true;
  }

  void ReadChainLine(std::string_view text) {
    if (!in_row_) return;
    const ChainLine line = ParseChainLine(text);
    if (line.kind == ChainLine::Kind::kBlank) return;
    // What perf's messages and the shell's prompt have in common.
    if (line.kind == ChainLine::Kind::kNext && line.column == 0) {
      in_row_ = false;
      return;
    }
    section().counts_in_chains |= line.is_count;
    if (line.kind == ChainLine::Kind::kBranch) {
      while (!branches_.empty() && branches_.back().column >= line.column) branches_.pop_back();
      last_node_ = branches_.empty() ? ChainNode::kNoParent : branches_.back().last_node;
      branches_.push_back({line.column, last_node_});
      if (line.name != "[...]") AddNode(line.name, line.value);
    } else if (line.kind == ChainLine::Kind::kFlat) {
      last_node_ = ChainNode::kNoParent;
      flat_value_ = line.value;
      for (std::string_view names = line.name; !names.empty();) {
        AddNode(TakeUntil(names, ';'), std::exchange(flat_value_, std::nullopt));
      }
    } else if (last_node_ != ChainNode::kNoParent || flat_value_) {
      AddNode(line.name, std::exchange(flat_value_, std::nullopt));
    }
  }

  void AddNode(std::string_view name, std::optional<std::int64_t> value) {
    std::vector<ChainNode>& chains = section().rows.back().chains;
    const bool inlined = ConsumeSuffix(name, " (inlined)");
    // -g srcline and -g address add "app.c:12" or "+0x1f".
    if (Contains(name, " ")) {
      std::string_view function = name;
      const std::string_view last = TakeLastWord(function);
      if (Place place; last.starts_with('+') || SetSourceLine(last, place))
        name = TrimRight(function);
    }
    chains.push_back({Intern(name), last_node_, value.value_or(ChainNode::kAsParent), inlined});
    last_node_ = static_cast<std::uint32_t>(chains.size() - 1);
    if (!branches_.empty()) branches_.back().last_node = last_node_;
  }

  SymbolId Intern(std::string_view name) {
    const bool is_address = !name.empty() && name.front() == '0' && ParseHex(name);
    if (is_address) return kAddress;
    const auto [entry, added] = symbols_.try_emplace(absl::string_view(name.data(), name.size()));
    if (added) entry->second = report_.symbols.Add({.name = std::string(name)});
    return entry->second;
  }

  struct Branch {
    std::size_t column;
    std::uint32_t last_node;
  };

  LineReader lines_;
  ProfileBuilder& out_;
  Report report_;
  absl::flat_hash_map<std::string, SymbolId> symbols_;
  std::vector<Column> columns_;  ///< Empty if there was no heading.
  /// A filter with one name, such as --symbols, prints it above the table in place of a column.
  std::map<Column, std::string> elided_;
  char separator_ = '\0';
  bool hierarchy_ = false;
  std::vector<std::pair<std::size_t, std::string>> levels_;
  std::string unseparated_;
  RowLine line_;

  // The call graph that is being read.
  bool in_row_ = false;
  std::vector<Branch> branches_;
  std::uint32_t last_node_ = ChainNode::kNoParent;
  std::optional<std::int64_t> flat_value_;
};

}  // namespace

Report ReadReport(Input& input, ProfileBuilder& out) { return ReportReader(input, out).Run(); }

}  // namespace fg::perf_report
