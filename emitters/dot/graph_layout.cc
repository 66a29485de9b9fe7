#include "emitters/dot/graph_layout.h"

#include <fmt/format.h>
#include <graphviz/gvc.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>

#include "base/errors.h"
#include "base/escape.h"
#include "emitters/dot/graphviz.h"

namespace fg {
namespace {

constexpr double kPointsPerInch = 72;
constexpr double kNodePaddingX = 14;
constexpr double kNodePaddingY = 8;
constexpr double kEdgeLabelPadding = 6;
constexpr double kRoomForWiderFonts = 1.04;
// With more edges than this, Graphviz is told to stop improving the layout early.
constexpr std::size_t kManyEdges = 150;

/// Advance widths from space to tilde, in hundredths of the font size.
constexpr std::array<std::uint8_t, 95> kAsciiWidths{
    28, 28, 35, 56, 56, 89, 67, 19, 33,  33, 39, 58, 28, 33, 28, 28, 56, 56, 56, 56, 56, 56, 56, 56,
    56, 56, 28, 28, 58, 58, 58, 56, 102, 67, 67, 72, 72, 67, 61, 78, 72, 28, 50, 67, 56, 83, 72, 78,
    67, 78, 72, 67, 61, 72, 67, 94, 67,  67, 61, 28, 28, 28, 47, 56, 33, 56, 56, 50, 56, 56, 28, 56,
    56, 22, 22, 50, 22, 83, 56, 56, 56,  56, 33, 50, 28, 56, 50, 72, 50, 50, 50, 33, 26, 33, 58};

/// A character's width is charged to its first byte. Those of three bytes or more are mostly wide.
int WidthOfByte(unsigned char byte) {
  if (byte >= ' ' && byte <= '~') return kAsciiWidths[byte - ' '];
  if (byte >= 0xE0) return 100;
  return byte >= 0xC0 ? 62 : 0;
}

GraphLayout::Box TextBox(const std::vector<std::string>& lines, double font_size) {
  GraphLayout::Box box;
  for (const std::string& line : lines) {
    box.width = std::max(box.width, ArialWidth(Printable(line), font_size) * kRoomForWiderFonts);
    box.height += font_size * GraphLayout::kLineHeight;
  }
  return box;
}

void SetSizes(const Drawing& drawing, GraphvizGraph& graph) {
  graph.SetDefault(AGNODE, "fixedsize", "true");
  for (std::size_t i = 0; i < drawing.nodes.size(); ++i) {
    const GraphLayout::Box text = TextBox(drawing.nodes[i].lines, drawing.nodes[i].font_size);
    // Once there is a context, nodes are born with a label, and measuring one loads the fonts.
    graph.Set(graph.node(i), "label", "");
    graph.Set(graph.node(i), "width", (text.width + kNodePaddingX) / kPointsPerInch);
    graph.Set(graph.node(i), "height", (text.height + kNodePaddingY) / kPointsPerInch);
  }
  for (std::size_t i = 0; i < drawing.edges.size(); ++i) {
    const Drawing::Edge& edge = drawing.edges[i];
    if (edge.lines.empty()) continue;
    const GraphLayout::Box text = TextBox(edge.lines, edge.font_size);
    graph.SetHtmlLabel(
        graph.edge(i),
        fmt::format(R"(<TABLE BORDER="0" CELLPADDING="0" CELLSPACING="0" FIXEDSIZE="TRUE" )"
                    R"(WIDTH="{:.0f}" HEIGHT="{:.0f}"><TR><TD></TD></TR></TABLE>)",
                    text.width + edge.pen_width + kEdgeLabelPadding, text.height));
  }
}

/// Made once, because loading the plug-ins takes longer than a small layout.
GVC_t* Context() {
  static GVC_t* const context = gvContext();
  return context;
}

/// Graphviz would print its remarks on the quality of the layout.
bool RunDotQuietly(Agraph_t* graph) {
  const agusererrf previous = agseterrf([](char*) { return 0; });
  const bool done = gvLayout(Context(), graph, "dot") == 0;
  agseterrf(previous);
  return done;
}

/// Turns Graphviz's coordinates, in which y points up, into ours.
class Projection {
 public:
  explicit Projection(const boxf& bounds) : left_(bounds.LL.x), top_(bounds.UR.y) {}
  GraphLayout::Point operator()(pointf point) const { return {point.x - left_, top_ - point.y}; }

 private:
  double left_;
  double top_;
};

GraphLayout::Route ReadRoute(Agedge_t* edge, const Projection& project) {
  GraphLayout::Route route;
  if (ED_label(edge) != nullptr) route.label = project(ED_label(edge)->pos);
  if (ED_spl(edge) == nullptr || ED_spl(edge)->size == 0) {
    // Graphviz found no way round the other nodes.
    const auto from = project(ND_coord(agtail(edge)));
    const auto to = project(ND_coord(aghead(edge)));
    route.curve = {from, from, to, to};
    return route;
  }
  const bezier& curve = ED_spl(edge)->list[0];
  const auto size = static_cast<std::size_t>(curve.size);
  for (std::size_t i = 0; i < size; ++i) route.curve.push_back(project(curve.list[i]));
  if (curve.eflag != 0) route.tip = project(curve.ep);
  return route;
}

}  // namespace

double ArialWidth(std::string_view text, double font_size) {
  double hundredths = 0;
  for (const char byte : text) hundredths += WidthOfByte(static_cast<unsigned char>(byte));
  return hundredths * font_size / 100;
}

GraphLayout LayOut(const Drawing& drawing) {
  if (drawing.nodes.empty()) return {};
  GraphvizGraph graph(drawing);
  SetSizes(drawing, graph);
  if (drawing.edges.size() > kManyEdges) graph.SetDefault(AGRAPH, "nslimit", "20");
  if (!RunDotQuietly(graph.root())) {
    throw Error(
        "Graphviz could not lay out the graph; install the graphviz package, or use -t dot");
  }
  const auto free_layout = [](Agraph_t* root) { gvFreeLayout(Context(), root); };
  const std::unique_ptr<Agraph_t, decltype(free_layout)> laid_out(graph.root(), free_layout);

  const boxf bounds = GD_bb(graph.root());
  const Projection project(bounds);
  GraphLayout layout;
  layout.width = bounds.UR.x - bounds.LL.x;
  layout.height = bounds.UR.y - bounds.LL.y;
  for (std::size_t i = 0; i < drawing.nodes.size(); ++i) {
    Agnode_t* node = graph.node(i);
    layout.nodes.push_back({project(ND_coord(node)), ND_width(node) * kPointsPerInch,
                            ND_height(node) * kPointsPerInch});
  }
  for (std::size_t i = 0; i < drawing.edges.size(); ++i) {
    layout.edges.push_back(ReadRoute(graph.edge(i), project));
  }
  return layout;
}

}  // namespace fg
