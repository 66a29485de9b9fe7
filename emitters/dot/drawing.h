// A graph as boxes, arrows and words, with nothing of a profile in it, and the ways to write one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "emitters/color_scheme.h"

namespace fg {

/// Any text may be in any string; it stays text. Colours are `#rrggbb`.
struct Drawing {
  static constexpr double kFontSize = 10;

  /// What JoinChains needs of a function that has next to no cost of its own.
  struct Link {
    std::string line;
    double share = 0;  ///< As an edge's weight.
    int group = 0;     ///< A chain holds those of one group.
  };

  struct Node {
    std::vector<std::string> lines{};
    std::string name{};  ///< The SVG's `data-name`, by which a page's script finds the node.
    std::string tooltip{};
    std::string fill{};    ///< Empty: not filled.
    std::string border{};  ///< Empty: as the fill.
    std::string text_color = "#000000";
    double font_size = kFontSize;
    bool dashed = false;
    bool is_list = false;  ///< Its lines are set to the left.
    std::optional<Link> link{};
    std::optional<std::uint32_t> function{};  ///< Its `data-function`, which no namesake shares.
  };

  struct Edge {
    std::size_t from = 0;  ///< Index into `nodes`.
    std::size_t to = 0;
    std::vector<std::string> lines{};
    std::string tooltip{};
    std::string color = "#000000";
    double font_size = kFontSize;
    double pen_width = 1;
    double weight = 0;  ///< From 0 to 1; heavier edges are kept shorter and straighter.
    bool dotted = false;
  };

  /// A colour and its meaning. Only the laid-out picture shows these.
  struct LegendEntry {
    std::string color;
    std::string text;
    std::string border{};
    bool dashed = false;
  };

  ColorScheme theme = ColorScheme::kAuto;
  std::string title;
  std::vector<std::string> caption;
  std::vector<LegendEntry> legend;
  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

/// The drawing in Graphviz's language.
std::string DotText(const Drawing& drawing);

/// The drawing laid out as an SVG without scripts or ids, in its theme, which can be inlined
/// in a page any number of times. It is the same whatever fonts are installed. Time grows about as
/// the cube of the size: seconds for a thousand nodes.
std::string GraphSvg(const Drawing& drawing);

/// Like GraphSvg, with chains joined. A picture that can be made to fit a page of 1,600 pixels each
/// way, by joining more and with smaller letters, is.
std::string PageGraphSvg(const Drawing& drawing);

/// Like GraphSvg, for a column of text: calls `draw` with ever fewer nodes, `most_nodes` at most,
/// until the picture is legible at a width of 830 pixels and no taller than a screen.
std::string EmbeddedGraphSvg(const std::function<Drawing(std::size_t nodes)>& draw,
                             std::size_t most_nodes, bool join_chains = false);

}  // namespace fg
