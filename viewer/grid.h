// A screen as a value. Only cli/view knows what a terminal makes of it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fg::viewer {

/// What a cell's colour means.
enum class Tone : std::uint8_t {
  kPlain,
  kFaint,
  kStrong,
  kBar,  ///< The title's line.
  kWarm,
  kHot,
  kWorse,
  kBetter,
  kMatch,
  kOwn,
  kLibrary,
  kKernel,
  kJit,
  kUnknown,
  kNeutral,
};

struct Style {
  Tone tone = Tone::kPlain;
  bool filled = false;  ///< The tone is the background, as in a frame of a flame graph.
  bool pale = false;    ///< A fainter fill.
  bool cursor = false;
  std::optional<std::uint32_t> rgb;  ///< A fill to prefer to the tone's, given enough colours.
  bool operator==(const Style&) const = default;
};

struct Cell {
  char32_t character = ' ';  ///< Zero in the second cell of a wide character.
  Style style;
};

struct Size {
  int columns = 80;
  int rows = 24;
  bool operator==(const Size&) const = default;
};

class Grid {
 public:
  explicit Grid(Size size = {});

  Size size() const { return size_; }
  const Cell& at(int row, int column) const { return cells_[row * size_.columns + column]; }

  /// Writes any bytes as printable text, and returns the column after them. What lies left of
  /// column 0, right of `end` or off the grid is left out.
  int Write(int row, int column, std::string_view text, Style style = {}, int end = INT32_MAX);

  void Fill(int row, int column, int end, Style style);

  /// In UTF-8, without the spaces at its end.
  std::string Line(int row) const;

 private:
  Size size_;
  std::vector<Cell> cells_;
};

/// Those of the printable form of any bytes.
std::u32string Characters(std::string_view text);

/// How many columns Grid::Write takes for `text`.
int Columns(std::string_view text);

/// `text`, or its start and "…".
std::string Clip(std::string_view text, int columns);

/// Breaks `text` between words where it can.
std::vector<std::string> Wrap(std::string_view text, int columns);

}  // namespace fg::viewer
