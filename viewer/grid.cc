#include "viewer/grid.h"

#include <algorithm>
#include <bit>
#include <cwchar>

#include "base/escape.h"
#include "base/text.h"

namespace fg::viewer {
namespace {

/// A character that the locale lacks gets a stand-in of one column.
int ColumnsOf(char32_t character) {
  const int columns = character < 0x80 ? 1 : wcwidth(static_cast<wchar_t>(character));
  return columns < 0 ? 1 : columns;
}

/// The longest start of `text` that fits.
std::string Start(std::string_view text, int columns) {
  std::string start;
  for (const char32_t character : Characters(text)) {
    columns -= ColumnsOf(character);
    if (columns < 0) break;
    AppendUtf8(character, start);
  }
  return start;
}

}  // namespace

Grid::Grid(Size size)
    : size_{std::max(size.columns, 0), std::max(size.rows, 0)},
      cells_(static_cast<std::size_t>(size_.columns) * size_.rows) {}

int Grid::Write(int row, int column, std::string_view text, Style style, int end) {
  if (row < 0 || row >= size_.rows) return column;
  end = std::min(end, size_.columns);
  for (const char32_t character : Characters(text)) {
    const int columns = ColumnsOf(character);
    if (column + columns > end) break;
    for (int part = 0; part < columns && column >= 0; ++part) {
      cells_[row * size_.columns + column + part] = {part == 0 ? character : 0, style};
    }
    column += columns;
  }
  return column;
}

void Grid::Fill(int row, int column, int end, Style style) {
  if (row < 0 || row >= size_.rows) return;
  for (column = std::max(column, 0); column < std::min(end, size_.columns); ++column) {
    cells_[row * size_.columns + column] = {' ', style};
  }
}

std::string Grid::Line(int row) const {
  std::string line;
  for (int column = 0; column < size_.columns; ++column) {
    if (const char32_t character = at(row, column).character) AppendUtf8(character, line);
  }
  return std::string(TrimRight(line));
}

std::u32string Characters(std::string_view text) {
  std::u32string characters;
  for (const char byte : Printable(text)) {
    const auto bits = static_cast<unsigned char>(byte);
    const int marks = std::countl_one(bits);
    if (marks == 1) {
      characters.back() = characters.back() << 6 | (bits & 0x3FU);
    } else {
      characters += static_cast<char32_t>(bits & 0x7FU >> marks);
    }
  }
  return characters;
}

int Columns(std::string_view text) {
  int columns = 0;
  for (const char32_t character : Characters(text)) columns += ColumnsOf(character);
  return columns;
}

std::string Clip(std::string_view text, int columns) {
  if (Columns(text) <= columns) return std::string(text);
  return columns <= 0 ? "" : Start(text, columns - 1) + "…";
}

std::vector<std::string> Wrap(std::string_view text, int columns) {
  const std::string printable = Printable(text);
  std::vector<std::string> lines;
  for (text = Trim(printable); !text.empty();) {
    std::string line = Start(text, std::max(columns, 2));
    if (line.size() < text.size() && text[line.size()] != ' ') {
      line.resize(std::min(line.rfind(' '), line.size()));
    }
    text = TrimLeft(text.substr(line.size()));
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace fg::viewer
