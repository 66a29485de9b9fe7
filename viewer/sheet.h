// The pages that are rows under headings, which is all but the flame graph.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "viewer/choice.h"
#include "viewer/grid.h"

namespace fg::viewer {

struct Sheet {
  enum class Content : std::uint8_t { kNumber, kWords, kFunction, kCode };

  struct Column {
    std::string heading;
    Content content = Content::kNumber;
    /// The column is left out of a screen that has fewer columns than this.
    int least_screen = 0;
  };

  struct Row {
    /// One for each column; or only one, which is a line of text.
    std::vector<std::string> cells;
    Tone tone = Tone::kPlain;
    std::optional<FunctionName> function;  ///< That the row is about.
    std::optional<Choice> choice;          ///< That Enter makes.
    double cost = 0;                       ///< In a listing, for the key that goes by it.
  };

  static Sheet Of(std::vector<Column> columns, std::vector<Row> rows, int start = 0);
  static Row Text(std::string text, Tone tone = Tone::kPlain) { return {{std::move(text)}, tone}; }

  std::vector<Column> columns;  ///< The last takes the room that is left.
  int size = 0;
  /// Rows are made when they are shown, since a table may have a hundred thousand.
  std::function<Row(int)> row;
  int start = 0;     ///< Where the cursor is at first.
  std::string note;  ///< For the status line.
};

/// Where the user is in a sheet.
struct Scroll {
  int row = 0;
  int top = 0;
  int left = 0;  ///< Columns of code that are scrolled out of view.

  /// Brings the row into the sheet, and into a window of `height` rows.
  void Settle(int size, int height);
};

/// Draws the headings in row `first` of the grid, and `height` rows below them.
void DrawSheet(const Sheet& sheet, const Scroll& scroll, int first, int height, Grid& grid);

/// The tone of a cost that is `share`, from 0 to 1, of what it is part of.
Tone HeatOf(double share);

}  // namespace fg::viewer
