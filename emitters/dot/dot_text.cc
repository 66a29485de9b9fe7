#include <string_view>

#include "base/escape.h"
#include "base/text.h"
#include "emitters/dot/drawing.h"
#include "emitters/dot/graphviz.h"

namespace fg {
namespace {

// Graphviz cannot read back a string of 16 KB, and escaping makes text up to twice as long.
constexpr std::size_t kLongestText = 7000;

/// Whether Graphviz would read the `&` that starts `text` as a character entity.
bool StartsEntity(std::string_view text) {
  std::size_t end = 1;
  while (end < text.size() && (IsLetter(text[end]) || IsDigit(text[end]) || text[end] == '#'))
    ++end;
  return end > 1 && text.substr(end).starts_with(';');
}

std::string Escape(std::string_view text) {
  if (!Contains(text, "\\") && !Contains(text, "&")) return std::string(text);
  std::string escaped;
  for (; !text.empty(); text.remove_prefix(1)) {
    escaped += text.front();
    if (text.front() == '\\') escaped += '\\';
    if (text.front() == '&' && StartsEntity(text)) escaped += "amp;";
  }
  return escaped;
}

/// `line_end` is Graphviz's `\n` for centred lines or `\l` for lines set to the left.
std::string Label(const std::vector<std::string>& lines, std::string_view line_end = "\\n") {
  std::string label;
  for (const std::string& line : lines) {
    if (label.size() >= kLongestText) break;
    if (&line != lines.data()) label += line_end;
    label += Escape(TruncateUtf8(Printable(line), kLongestText - label.size()));
  }
  return label;
}

void Decorate(GraphvizGraph& graph, Agnode_t* made, const Drawing::Node& node) {
  const bool filled = !node.fill.empty();
  graph.Set(made, "label", node.is_list ? Label(node.lines, "\\l") + "\\l" : Label(node.lines));
  graph.Set(made, "tooltip", Label({node.tooltip}));
  graph.Set(made, "color", node.border.empty() ? node.fill : node.border);
  graph.Set(made, "fontcolor", node.text_color);
  if (filled && !node.border.empty()) graph.Set(made, "fillcolor", node.fill);
  if (node.dashed) graph.Set(made, "style", filled ? "filled,dashed" : "dashed");
  if (!node.dashed && !filled) graph.Set(made, "style", "solid");
  if (node.font_size != Drawing::kFontSize) graph.Set(made, "fontsize", node.font_size);
}

void Decorate(GraphvizGraph& graph, Agedge_t* made, const Drawing::Edge& edge) {
  graph.Set(made, "label", Label(edge.lines));
  graph.Set(made, "tooltip", Label({edge.tooltip}));
  graph.Set(made, "color", edge.color);
  graph.Set(made, "fontcolor", edge.color);
  graph.Set(made, "penwidth", edge.pen_width);
  if (edge.dotted) graph.Set(made, "style", "dotted");
  if (edge.font_size != Drawing::kFontSize) graph.Set(made, "fontsize", edge.font_size);
}

}  // namespace

std::string DotText(const Drawing& drawing) {
  GraphvizGraph graph(drawing);
  for (const int kind : {AGRAPH, AGNODE, AGEDGE}) {
    graph.SetDefault(kind, "fontname", "Arial");
    graph.SetDefault(kind, "fontsize", std::to_string(static_cast<int>(Drawing::kFontSize)));
  }
  graph.SetDefault(AGRAPH, "linelength", "0");  // A name stays on one line, where grep finds it.
  graph.SetDefault(AGNODE, "style", "filled");
  graph.SetDefault(AGNODE, "width", "0");
  graph.SetDefault(AGNODE, "height", "0");

  std::vector<std::string> heading = drawing.caption;
  if (!drawing.title.empty()) heading.insert(heading.begin(), drawing.title);
  if (!heading.empty()) {
    graph.SetDefault(AGRAPH, "label", Label(heading, "\\l") + "\\l");
    graph.SetDefault(AGRAPH, "labelloc", "t");
    graph.SetDefault(AGRAPH, "labeljust", "l");
  }
  for (std::size_t i = 0; i < drawing.nodes.size(); ++i)
    Decorate(graph, graph.node(i), drawing.nodes[i]);
  for (std::size_t i = 0; i < drawing.edges.size(); ++i)
    Decorate(graph, graph.edge(i), drawing.edges[i]);
  return graph.Text();
}

}  // namespace fg
