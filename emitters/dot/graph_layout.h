// Where the parts of a Drawing go. Lengths are pixels, from the top left corner.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "emitters/dot/drawing.h"

namespace fg {

struct GraphLayout {
  static constexpr double kLineHeight = 1.2;  ///< In font sizes.

  struct Point {
    double x = 0;
    double y = 0;
  };

  struct Box {
    Point centre;
    double width = 0;
    double height = 0;
  };

  struct Route {
    std::vector<Point> curve;  ///< A start, then three points for each cubic Bézier piece.
    std::optional<Point> tip;  ///< Of the arrowhead, whose base is the curve's end.
    Point label;               ///< The centre of the edge's text.
  };

  double width = 0;
  double height = 0;
  std::vector<Box> nodes;
  std::vector<Route> edges;
};

/// The width of `text` in Arial and the fonts that share its metrics.
double ArialWidth(std::string_view text, double font_size);

/// Runs Graphviz's dot layout. Graphviz is given sizes and no text, so that the installed fonts
/// play no part. Throws Error if the layout plug-in is missing.
GraphLayout LayOut(const Drawing& drawing);

}  // namespace fg
