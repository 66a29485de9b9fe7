#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>
#include <set>
#include <utility>

#include "base/escape.h"
#include "base/text.h"
#include "emitters/dot/chains.h"
#include "emitters/dot/drawing.h"
#include "emitters/dot/graph_layout.h"
#include "emitters/dot/theme.h"
#include "emitters/svg/document.h"

namespace fg {
namespace {

using Point = GraphLayout::Point;

constexpr double kMargin = 12;
constexpr double kTitleSize = 16;
constexpr double kCaptionSize = 12;
constexpr double kCaptionLine = 17;
constexpr double kLeastWidth = 560;
// Graphviz's sizes are points, and ten of them are too small as pixels.
constexpr double kNaturalScale = 4.0 / 3;

constexpr double kPageSize = 1600;
constexpr double kPageHeading = 190;
constexpr double kLeastPageScale = 0.9;

constexpr double kColumnWidth = 830;
constexpr double kScreenHeight = 1000;
constexpr double kLeastLegibleScale = 1.1;
constexpr std::size_t kFewestEmbeddedNodes = 3;
constexpr std::size_t kLongestTooltip = 4000;

struct PageColor {
  const char* light;
  const char* dark;
};

constexpr PageColor kPageFill{"#ffffff", "#0d1117"};
constexpr PageColor kHeadingFill{"#24292f", "#e6edf3"};
/// Keeps a dark box apart from a dark page.
constexpr const char* kOutlineOnDark = "#8b949e";

std::string Number(double value) {
  return fmt::format("{:.7g}", std::round(value * 10) / 10 + 0.0);
}

void Set(pugi::xml_node element, const char* name, const std::string& value) {
  element.append_attribute(name) = Printable(value).c_str();
}

void Set(pugi::xml_node element, const char* name, double value) {
  Set(element, name, Number(value));
}

pugi::xml_node AddText(pugi::xml_node parent, Point at, const std::string& text) {
  pugi::xml_node element = parent.append_child("text");
  Set(element, "x", at.x);
  Set(element, "y", at.y);
  element.text() = Printable(text).c_str();
  return element;
}

pugi::xml_node AddRectangle(pugi::xml_node parent, const GraphLayout::Box& box) {
  pugi::xml_node element = parent.append_child("rect");
  Set(element, "x", box.centre.x - box.width / 2);
  Set(element, "y", box.centre.y - box.height / 2);
  Set(element, "width", box.width);
  Set(element, "height", box.height);
  return element;
}

void AddLines(pugi::xml_node parent, Point centre, const std::vector<std::string>& lines,
              double font_size) {
  constexpr double kMiddleToBaseline = 0.35;
  const double step = font_size * GraphLayout::kLineHeight;
  double y = centre.y - step * (static_cast<double>(lines.size()) - 1) / 2;
  for (const std::string& line : lines) {
    AddText(parent, {centre.x, y + font_size * kMiddleToBaseline}, line);
    y += step;
  }
}

pugi::xml_node AddGroup(pugi::xml_node parent, const char* role, const std::string& tooltip,
                        double font_size) {
  pugi::xml_node group = parent.append_child("g");
  group.append_attribute("class") = role;
  if (font_size != Drawing::kFontSize) Set(group, "font-size", font_size);
  if (!tooltip.empty()) {
    group.append_child("title").text() = Printable(TruncateUtf8(tooltip, kLongestTooltip)).c_str();
  }
  return group;
}

std::string CurvePath(const std::vector<Point>& curve) {
  std::string path;
  for (std::size_t i = 0; i < curve.size(); ++i) {
    const char command = i < 2 ? "MC"[i] : ' ';
    path += fmt::format("{}{},{}", command, Number(curve[i].x), Number(curve[i].y));
  }
  return path;
}

std::string ArrowheadPath(Point base, Point tip, double pen_width) {
  const double length = std::max(std::hypot(tip.x - base.x, tip.y - base.y), 1.0);
  const double spread = 0.35 + pen_width / 2 / length;
  const Point side{(tip.y - base.y) * spread, (base.x - tip.x) * spread};
  return fmt::format("M{},{} {},{} {},{}Z", Number(tip.x), Number(tip.y), Number(base.x + side.x),
                     Number(base.y + side.y), Number(base.x - side.x), Number(base.y - side.y));
}

std::vector<std::string> WrapCaption(const std::vector<std::string>& caption, double width) {
  std::vector<std::string> lines;
  for (const std::string& sentence : caption) {
    lines.emplace_back();
    for (const std::string_view word : SplitWords(sentence)) {
      if (!lines.back().empty()) {
        if (ArialWidth(lines.back(), kCaptionSize) + ArialWidth(word, kCaptionSize) > width) {
          lines.emplace_back();
        } else {
          lines.back() += ' ';
        }
      }
      lines.back() += word;
    }
  }
  return lines;
}

class GraphPainter {
 public:
  GraphPainter(const Drawing& drawing, const GraphLayout& layout)
      : drawing_(drawing), layout_(layout), root_(document_.append_child("svg")) {}

  /// The graph is enlarged by `scale` and centred under the heading, which keeps its size.
  std::string Paint(double width, double scale, bool fluid) {
    width = std::ceil(width);
    root_.append_attribute("xmlns") = "http://www.w3.org/2000/svg";
    Set(root_, "font-family", "Arial,Helvetica,'Liberation Sans',sans-serif");
    pugi::xml_node page = root_.append_child("rect");
    const double top = PaintHeading(width);
    PaintGraph({(width - layout_.width * scale) / 2, top}, scale);

    const double height = std::ceil(top + layout_.height * scale + kMargin);
    for (const pugi::xml_node element : {root_, page}) {
      Set(element, "width", width);
      Set(element, "height", height);
    }
    Set(root_, "viewBox", fmt::format("0 0 {} {}", Number(width), Number(height)));
    Set(page, "class", "page");
    Set(page, "fill", Pick(kPageFill));
    return FinishSvg(document_, {.title = drawing_.title.empty() ? "Call graph" : drawing_.title,
                                 .description = Join(drawing_.caption, " "),
                                 .css = StyleSheet(fluid)});
  }

 private:
  bool IsDark() const { return drawing_.theme == ColorScheme::kDark; }
  const char* Pick(PageColor color) const { return IsDark() ? color.dark : color.light; }

  void SetBorder(pugi::xml_node shape, const std::string& color, bool dashed) const {
    if (!color.empty()) {
      Set(shape, "stroke", color);
    } else if (IsDark()) {
      Set(shape, "stroke", kOutlineOnDark);
      Set(shape, "stroke-width", 0.5);
    }
    if (dashed) Set(shape, "stroke-dasharray", "4 2");
  }

  /// Returns where the graph may start.
  double PaintHeading(double width) {
    pugi::xml_node heading = AddGroup(root_, "heading", "", kCaptionSize);
    Set(heading, "fill", Pick(kHeadingFill));
    double y = kMargin;
    if (!drawing_.title.empty()) {
      y += kTitleSize;
      const pugi::xml_node title = AddText(heading, {kMargin, y}, drawing_.title);
      Set(title, "font-size", kTitleSize);
      Set(title, "font-weight", "bold");
      y += 2;
    }
    for (const std::string& line : WrapCaption(drawing_.caption, (width - 2 * kMargin) * 0.95)) {
      y += kCaptionLine;
      AddText(heading, {kMargin, y}, line);
    }
    if (!drawing_.legend.empty()) {
      y += kCaptionLine + 2;
      PaintLegend(heading, y);
    }
    return y + kMargin + 2;
  }

  void PaintLegend(pugi::xml_node heading, double baseline) {
    constexpr double kSwatch = 11;
    double x = kMargin;
    for (const Drawing::LegendEntry& entry : drawing_.legend) {
      if (!entry.color.empty()) {
        const GraphLayout::Box swatch{{x + kSwatch / 2, baseline - 4}, kSwatch, kSwatch};
        const pugi::xml_node shape = AddRectangle(heading, swatch);
        Set(shape, "fill", entry.color);
        SetBorder(shape, entry.border, entry.dashed);
        x += kSwatch + 4;
      }
      AddText(heading, {x, baseline}, entry.text);
      x += ArialWidth(entry.text, kCaptionSize) + kMargin;
    }
  }

  void PaintGraph(Point corner, double scale) {
    pugi::xml_node graph = root_.append_child("g");
    Set(graph, "transform",
        fmt::format("translate({} {}) scale({:.3f})", Number(corner.x), Number(corner.y), scale));
    Set(graph, "font-size", Drawing::kFontSize);
    Set(graph, "text-anchor", "middle");
    for (std::size_t i = 0; i < drawing_.edges.size(); ++i) {
      PaintEdge(graph, drawing_.edges[i], layout_.edges[i]);
    }
    for (std::size_t i = 0; i < drawing_.nodes.size(); ++i) {
      PaintNode(graph, drawing_.nodes[i], layout_.nodes[i]);
    }
  }

  void PaintEdge(pugi::xml_node graph, const Drawing::Edge& edge, const GraphLayout::Route& route) {
    pugi::xml_node group = AddGroup(graph, "edge", edge.tooltip, edge.font_size);
    SetInk(group, edge.color);
    const pugi::xml_node line = group.append_child("path");
    Set(line, "d", CurvePath(route.curve));
    Set(line, "fill", "none");
    Set(line, "stroke", "currentColor");
    Set(line, "stroke-width", edge.pen_width);
    if (edge.dotted) {
      Set(line, "stroke-linecap", "round");
      Set(line, "stroke-dasharray", "0.1 " + Number(edge.pen_width + 2));
    }
    if (route.tip) {
      Set(group.append_child("path"), "d",
          ArrowheadPath(route.curve.back(), *route.tip, edge.pen_width));
    }
    AddLines(group, route.label, edge.lines, edge.font_size);
  }

  void PaintNode(pugi::xml_node graph, const Drawing::Node& node, const GraphLayout::Box& box) {
    const pugi::xml_node group = AddGroup(graph, "node", node.tooltip, node.font_size);
    if (!node.name.empty()) Set(group, "data-name", node.name);
    if (!node.name.empty() && node.function)
      Set(group, "data-function", std::to_string(*node.function));
    const pugi::xml_node shape = AddRectangle(group, box);
    Set(shape, "rx", 2);
    if (node.fill.empty()) {
      SetInk(group, node.text_color);
      Set(shape, "fill", "none");
    } else {
      Set(group, "fill", node.text_color);
      Set(shape, "fill", node.fill);
    }
    const bool border_is_ink = node.border == node.text_color && node.fill.empty();
    SetBorder(shape, border_is_ink ? "currentColor" : node.border, node.dashed);
    Point anchor = box.centre;
    if (node.is_list) {
      constexpr double kIndent = 7;
      Set(group, "text-anchor", "start");
      anchor.x += kIndent - box.width / 2;
    }
    AddLines(group, anchor, node.lines, node.font_size);
  }

  /// Ink is drawn straight on the page, so it has to change with the page's colour.
  void SetInk(pugi::xml_node group, const std::string& color) {
    Set(group, "color", IsDark() ? ColorForDarkPage(color) : color);
    Set(group, "fill", "currentColor");
    inks_.insert(color);
  }

  std::string StyleSheet(bool fluid) const {
    std::string css = fluid ? ":scope{max-width:100%;height:auto}" : "";
    if (drawing_.theme != ColorScheme::kAuto) return css;
    css += fmt::format(
        "@media (prefers-color-scheme:dark){{:scope .page{{fill:{}}}:scope .heading{{fill:{}}}"
        ":scope rect:not([stroke]):not(.page){{stroke:{};stroke-width:.5}}",
        kPageFill.dark, kHeadingFill.dark, kOutlineOnDark);
    for (const std::string& ink : inks_) {
      css += fmt::format(":scope [color='{}']{{color:{}}}", ink, ColorForDarkPage(ink));
    }
    return css + "}";
  }

  const Drawing& drawing_;
  const GraphLayout& layout_;
  pugi::xml_document document_;
  pugi::xml_node root_;
  std::set<std::string> inks_;
};

double ScaleForColumn(const GraphLayout& layout) {
  return std::min({kNaturalScale, (kColumnWidth - 2 * kMargin) / std::max(layout.width, 1.0),
                   kScreenHeight / std::max(layout.height, 1.0)});
}

double ScaleForPage(const GraphLayout& layout) {
  return std::min({kNaturalScale, (kPageSize - 2 * kMargin - 1) / std::max(layout.width, 1.0),
                   (kPageSize - kPageHeading) / std::max(layout.height, 1.0)});
}

std::string PaintAtScale(const Drawing& drawing, const GraphLayout& layout, double scale) {
  const double width = std::max(kLeastWidth, layout.width * scale + 2 * kMargin);
  return GraphPainter(drawing, layout).Paint(width, scale, false);
}

}  // namespace

std::string GraphSvg(const Drawing& drawing) {
  return PaintAtScale(drawing, LayOut(drawing), kNaturalScale);
}

std::string PageGraphSvg(const Drawing& drawing) {
  constexpr std::size_t kMostBoxesOnPage = 60;
  const Drawing joined = JoinChains(drawing, Chains::kJoined);
  const GraphLayout layout = LayOut(joined);
  const double scale = ScaleForPage(layout);
  if (scale >= kLeastLegibleScale) return PaintAtScale(joined, layout, scale);
  if (const Drawing tight = JoinChains(drawing, Chains::kTight);
      tight.nodes.size() <= kMostBoxesOnPage) {
    const GraphLayout tight_layout = LayOut(tight);
    const double tight_scale = ScaleForPage(tight_layout);
    if (tight_scale >= kLeastPageScale) return PaintAtScale(tight, tight_layout, tight_scale);
  }
  return PaintAtScale(joined, layout, kNaturalScale);
}

std::string EmbeddedGraphSvg(const std::function<Drawing(std::size_t nodes)>& draw,
                             std::size_t most_nodes, bool join_chains) {
  for (std::size_t nodes = most_nodes;;) {
    Drawing drawing = draw(nodes);
    nodes = std::min(nodes, drawing.nodes.size());
    if (join_chains) drawing = JoinChains(std::move(drawing), Chains::kJoined);
    const GraphLayout layout = LayOut(drawing);
    const double scale = ScaleForColumn(layout);
    if (scale >= kLeastLegibleScale || nodes <= kFewestEmbeddedNodes) {
      return GraphPainter(drawing, layout).Paint(kColumnWidth, scale, true);
    }
    nodes -= std::max<std::size_t>(nodes / 8, 1);
  }
}

}  // namespace fg
