#include "viewer/sheet.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "model/names.h"

namespace fg::viewer {
namespace {

constexpr int kGap = 2;

/// Zero for a column that is not shown. The first rows count too, so that widths seldom change.
std::vector<int> ColumnWidths(const Sheet& sheet, const std::vector<Sheet::Row>& shown,
                              int screen) {
  constexpr int kRowsMeasured = 60;
  const int widest_words = std::max(screen / 7, 12);
  std::vector<int> widths(sheet.columns.size());
  const auto measure = [&](const Sheet::Row& row) {
    if (row.cells.size() != widths.size()) return;
    for (std::size_t i = 0; i + 1 < widths.size(); ++i) {
      widths[i] = std::max(widths[i], Columns(row.cells[i]));
    }
  };
  for (int i = 0; i < std::min(sheet.size, kRowsMeasured); ++i) measure(sheet.row(i));
  std::ranges::for_each(shown, measure);
  for (std::size_t i = 0; i < widths.size(); ++i) {
    const Sheet::Column& column = sheet.columns[i];
    if (screen < column.least_screen) widths[i] = 0;
    if (widths[i] != 0) widths[i] = std::max(widths[i], Columns(column.heading));
    if (column.content == Sheet::Content::kWords) widths[i] = std::min(widths[i], widest_words);
  }
  return widths;
}

void DrawCells(const Sheet& sheet, const std::vector<int>& widths,
               const std::vector<std::string>& cells, int left, int row, Style style, Grid& grid) {
  const int screen = grid.size().columns;
  int column = 1;
  for (std::size_t i = 0; i + 1 < cells.size(); ++i) {
    if (widths[i] == 0) continue;
    const std::string text = Clip(cells[i], widths[i]);
    const bool is_number = sheet.columns[i].content == Sheet::Content::kNumber;
    grid.Write(row, column + (is_number ? widths[i] - Columns(text) : 0), text, style);
    column += widths[i] + kGap;
  }
  const int room = std::max(screen - column, 1);
  const auto content = cells.size() > 1 ? sheet.columns.back().content : Sheet::Content::kWords;
  if (content == Sheet::Content::kCode && left > 0) {
    Grid line({room, 1});
    line.Write(0, -left, cells.back());
    grid.Write(row, column, line.Line(0), style);
  } else {
    const bool is_name = content == Sheet::Content::kFunction;
    grid.Write(row, column, Clip(is_name ? FitLabel(cells.back(), room) : cells.back(), room),
               style);
  }
}

}  // namespace

Sheet Sheet::Of(std::vector<Column> columns, std::vector<Row> rows, int start) {
  const auto shared = std::make_shared<const std::vector<Row>>(std::move(rows));
  return {.columns = std::move(columns),
          .size = static_cast<int>(shared->size()),
          .row = [shared](int index) { return (*shared)[index]; },
          .start = start};
}

void Scroll::Settle(int size, int height) {
  height = std::max(height, 1);
  row = std::clamp(row, 0, std::max(size - 1, 0));
  top = std::clamp(top, row - height + 1, row);
  top = std::clamp(top, 0, std::max(size - height, 0));
}

void DrawSheet(const Sheet& sheet, const Scroll& scroll, int first, int height, Grid& grid) {
  const int screen = grid.size().columns;
  std::vector<Sheet::Row> rows;
  for (int i = scroll.top; i < std::min(sheet.size, scroll.top + height); ++i) {
    rows.push_back(sheet.row(i));
  }
  const std::vector<int> widths = ColumnWidths(sheet, rows, screen);
  std::vector<std::string> headings;
  headings.reserve(sheet.columns.size());
  for (const Sheet::Column& column : sheet.columns) headings.push_back(column.heading);
  if (!headings.empty()) DrawCells(sheet, widths, headings, 0, first, {Tone::kStrong}, grid);

  for (int i = 0; i < std::ssize(rows); ++i) {
    const Style style{.tone = rows[i].tone, .cursor = scroll.top + i == scroll.row};
    const int row = first + 1 + i;
    if (style.cursor) {
      grid.Fill(row, 0, screen, style);
      grid.Write(row, 0, ">", style);
    }
    DrawCells(sheet, widths, rows[i].cells, scroll.left, row, style, grid);
  }
}

Tone HeatOf(double share) {
  share = std::abs(share);
  return share >= 0.1 ? Tone::kHot : share >= 0.02 ? Tone::kWarm : Tone::kPlain;
}

}  // namespace fg::viewer
