#include "emitters/text_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "base/escape.h"
#include "base/text.h"
#include "emitters/emit_options.h"
#include "model/names/fit_distinct.h"

namespace fg {
namespace {

using Content = TextTable::Content;

constexpr std::size_t kRowsOnTerminal = 30;

std::vector<std::string> Headings(const TextTable& table) {
  std::vector<std::string> headings;
  headings.reserve(table.columns.size());
  for (const TextTable::Column& column : table.columns) headings.push_back(column.heading);
  return headings;
}

class PlainWriter {
 public:
  PlainWriter(const TextTable& table, const EmitOptions& options, Output& out)
      : table_(table), options_(options), out_(out) {
    for (std::size_t i = 0; i < table.columns.size(); ++i) widths_.push_back(WidthOf(i));
  }

  void Write() {
    if (!options_.title.empty()) WriteSentence(options_.title);
    if (!options_.subtitle.empty()) WriteSentence(options_.subtitle);
    for (const std::string& sentence : table_.caption) WriteSentence(sentence);
    if (!table_.rows.empty()) {
      if (!table_.caption.empty()) out_.Put('\n');
      WriteRow({.cells = Headings(table_), .emphasis = TextTable::Emphasis::kStrong},
               table_.columns.back().heading);
      const std::vector<std::string> last_cells = LastCells();
      for (std::size_t i = 0; i < last_cells.size(); ++i) WriteRow(table_.rows[i], last_cells[i]);
    }
    if (!table_.footer.empty()) out_.Put('\n');
    for (const std::string& sentence : table_.footer) WriteSentence(sentence);
  }

 private:
  static constexpr std::string_view kGap = "  ";

  bool IsLast(std::size_t column) const { return column + 1 == table_.columns.size(); }

  /// A rare long cell of words sticks out, so that it does not widen every row.
  std::size_t WidthOf(std::size_t column) const {
    constexpr std::size_t kWidestPadding = 40;
    std::size_t width = CountCharacters(table_.columns[column].heading);
    if (IsLast(column) && table_.columns[column].content != Content::kNumber) return 0;
    for (const TextTable::Row& row : table_.rows) {
      const std::size_t size = CountCharacters(Printable(row.cells[column]));
      if (size <= kWidestPadding) width = std::max(width, size);
    }
    return width;
  }

  /// Breaks lines between words on a terminal.
  void WriteSentence(std::string_view sentence) {
    const std::string text = Printable(sentence);
    const auto width = static_cast<std::size_t>(options_.terminal_width);
    std::size_t used = 0;
    for (const std::string_view word : Split(text, ' ')) {
      const std::size_t size = CountCharacters(word);
      if (used > 0) {
        const bool fits = width == 0 || used + 1 + size <= width;
        out_.Put(fits ? ' ' : '\n');
        used = fits ? used + 1 : 0;
      }
      out_.Write(word);
      used += size;
    }
    out_.Put('\n');
  }

  /// On a terminal, the names in the last column are shortened to the room that the others leave.
  std::vector<std::string> LastCells() const {
    constexpr std::size_t kLeastRoom = 24;
    std::vector<std::string> cells;
    for (const TextTable::Row& row : table_.rows) cells.push_back(Printable(row.cells.back()));
    const auto width = static_cast<std::size_t>(options_.terminal_width);
    if (width == 0 || table_.columns.back().content != Content::kCode) return cells;
    std::size_t used = 0;
    for (std::size_t i = 0; !IsLast(i); ++i) used += widths_[i] + kGap.size();
    return FitDistinct(cells, std::max(width, used + kLeastRoom) - used);
  }

  void WriteRow(const TextTable::Row& row, const std::string& last_cell) {
    line_.clear();
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const bool is_number = table_.columns[i].content == Content::kNumber;
      const std::string printable = IsLast(i) ? "" : Printable(row.cells[i]);
      const std::string& cell = IsLast(i) ? last_cell : printable;
      const std::size_t padding =
          widths_[i] == 0 ? 0 : widths_[i] - std::min(widths_[i], CountCharacters(cell));
      if (i > 0) line_ += kGap;
      line_.append(is_number ? padding : 0, ' ').append(cell).append(is_number ? 0 : padding, ' ');
    }
    // Red against blue stays distinct for colour-blind readers, as red against green would not.
    constexpr std::array<std::string_view, 4> kStyles{"", "\x1b[1m", "\x1b[31m", "\x1b[34m"};
    const std::string_view style =
        options_.color ? kStyles.at(static_cast<std::size_t>(row.emphasis)) : "";
    if (row.starts_group) out_.Put('\n');
    out_.Print("{}{}{}\n", style, TrimRight(line_), style.empty() ? "" : "\x1b[0m");
  }

  const TextTable& table_;
  const EmitOptions& options_;
  Output& out_;
  std::vector<std::size_t> widths_;
  std::string line_;
};

std::string MarkdownCode(std::string_view name) {
  const std::string text = Printable(name);
  // A code span cannot hold a backslash before a bar: renderers disagree on where the cell ends.
  if (text.empty() || Contains(text, "\\|")) return MarkdownWords(text);
  std::string escaped;
  std::size_t backticks = 0;
  std::size_t longest_run = 0;
  for (const char c : text) {
    backticks = c == '`' ? backticks + 1 : 0;
    longest_run = std::max(longest_run, backticks);
    if (c == '|') escaped += '\\';
    escaped += c;
  }
  const std::string fence(longest_run + 1, '`');
  return fmt::format("{0}{1}{2}{1}{0}", fence, longest_run > 0 ? " " : "", escaped);
}

void WriteMarkdown(const TextTable& table, const EmitOptions& options, Output& out) {
  if (!options.title.empty()) out.Print("### {}\n\n", MarkdownWords(options.title));
  if (!options.subtitle.empty()) out.Print("{}\n\n", MarkdownWords(options.subtitle));
  for (const std::string& sentence : table.caption) out.Print("{}\n\n", MarkdownWords(sentence));
  if (!table.rows.empty()) {
    out.Print("| {} |\n|", Join(Headings(table), " | "));
    for (const TextTable::Column& column : table.columns) {
      out.Write(column.content == Content::kNumber ? "--:|" : ":--|");
    }
    for (const TextTable::Row& row : table.rows) {
      out.Write("\n|");
      for (std::size_t i = 0; i < row.cells.size(); ++i) {
        const bool is_code = table.columns[i].content == Content::kCode;
        out.Print(" {} |", is_code ? MarkdownCode(row.cells[i]) : MarkdownWords(row.cells[i]));
      }
    }
    out.Put('\n');
  }
  for (const std::string& sentence : table.footer) out.Print("\n{}\n", MarkdownWords(sentence));
}

std::string CsvField(std::string_view cell, Content content) {
  if (content == Content::kNumber) return std::string(cell);
  std::string text = Printable(cell);
  // A spreadsheet would run these as a formula; an apostrophe makes them text.
  if (TrimLeft(text).find_first_of("=+-@") == 0) text.insert(0, 1, '\'');
  if (text.find_first_of("\",; ") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void WriteCsv(const TextTable& table, const EmitOptions& options, Output& out) {
  out.Print("{}\n", Join(Headings(table), ","));
  for (const TextTable::Row& row : table.rows) {
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      if (i > 0) out.Put(',');
      out.Write(CsvField(row.cells[i], table.columns[i].content));
    }
    out.Put('\n');
  }
  for (const std::string& sentence : table.footer) options.note(sentence);
}

}  // namespace

std::string MarkdownWords(std::string_view text) {
  constexpr std::string_view kMarkup = "\\`*_[]<>|&#~!$@";
  std::string escaped;
  for (const char c : Printable(text)) {
    if (kMarkup.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

void TextTable::DropEmptyColumns() {
  for (std::size_t i = columns.size(); i-- > 0;) {
    if (!std::ranges::all_of(rows, [&](const Row& row) { return row.cells[i].empty(); })) continue;
    const auto offset = static_cast<std::ptrdiff_t>(i);
    columns.erase(columns.begin() + offset);
    for (Row& row : rows) row.cells.erase(row.cells.begin() + offset);
  }
}

TableFormat TableFormatFor(const EmitOptions& options) {
  if (options.top.format) return *options.top.format;
  if (options.extension == ".md") return TableFormat::kMarkdown;
  return options.extension == ".csv" ? TableFormat::kCsv : TableFormat::kText;
}

std::size_t LongestName(const EmitOptions& options) {
  constexpr std::size_t kLongestInMarkdown = 120;
  return TableFormatFor(options) == TableFormat::kMarkdown ? kLongestInMarkdown : 0;
}

std::size_t RowsToShow(std::size_t available, const EmitOptions& options) {
  const std::size_t limit =
      options.top.rows.value_or(options.terminal_width > 0 ? kRowsOnTerminal : 0);
  return limit == 0 ? available : std::min(limit, available);
}

void WriteTable(const TextTable& table, const EmitOptions& options, Output& out) {
  switch (TableFormatFor(options)) {
    case TableFormat::kText:
      return PlainWriter(table, options, out).Write();
    case TableFormat::kMarkdown:
      return WriteMarkdown(table, options, out);
    case TableFormat::kCsv:
      return WriteCsv(table, options, out);
  }
}

}  // namespace fg
