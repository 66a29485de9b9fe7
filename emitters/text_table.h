#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/output.h"
#include "emitters/top_options.h"

namespace fg {

struct EmitOptions;

/// Rows and columns for people or for spreadsheets. Any bytes may be in any string: they cannot
/// steer a terminal, become markup, or run as a formula.
struct TextTable {
  enum class Content : std::uint8_t {
    kNumber,  ///< Ours, and aligned to the right.
    kWords,
    kCode,  ///< A function's name. In the last column it is shortened to fit a terminal.
  };

  /// Shown on terminals that want colour.
  enum class Emphasis : std::uint8_t { kNone, kStrong, kWorse, kBetter };

  struct Column {
    std::string heading;
    Content content = Content::kNumber;
  };

  struct Row {
    std::vector<std::string> cells;  ///< One for each column.
    Emphasis emphasis = Emphasis::kNone;
    bool starts_group = false;  ///< In text, a blank line sets it apart.
  };

  std::vector<std::string> caption;  ///< Sentences above the rows.
  std::vector<Column> columns;
  std::vector<Row> rows;
  std::vector<std::string> footer;  ///< Sentences below them.

  /// Removes the columns in which every cell is empty.
  void DropEmptyColumns();
};

/// `text` as one line that Markdown shows as it is.
std::string MarkdownWords(std::string_view text);

TableFormat TableFormatFor(const EmitOptions& options);

/// In characters; zero for no limit. One long name would push a Markdown table off its page.
std::size_t LongestName(const EmitOptions& options);

/// How many of `available` rows the options ask for.
std::size_t RowsToShow(std::size_t available, const EmitOptions& options);

/// Writes the options' title and the table. CSV holds only the headings and the rows, so that any
/// program can load it; the footer becomes notes.
void WriteTable(const TextTable& table, const EmitOptions& options, Output& out);

}  // namespace fg
