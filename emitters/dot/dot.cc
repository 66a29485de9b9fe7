#include "emitters/dot/dot.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/filters/match.h"
#include "base/escape.h"
#include "emitters/dot/call_graph_artist.h"
#include "emitters/dot/chains.h"
#include "emitters/emit_options.h"
#include "emitters/svg/raster.h"

namespace fg {
namespace {

constexpr std::size_t kLaidOutNodes = 80;
constexpr std::size_t kEmbeddedNodes = 24;
constexpr std::size_t kSlowLayoutNodes = 500;

void ListFunctions(const View& view, const std::string& selector, Output& out) {
  const std::string glob = selector == "+" ? "*" : selector;
  const FunctionSet matches = MatchGlobs(*view.profile, {&glob, 1});
  std::set<std::string_view> names;
  for (const CallGraph::Node& node : GraphOf(WithSomethingToDraw(view)).nodes) {
    if (matches[node.function]) names.insert(view.profile->functions[node.function].name);
  }
  for (const std::string_view name : names) out.Print("{}\n", Printable(name));
}

}  // namespace

void EmitDot(const View& view, const EmitOptions& options, Output& out) {
  if (options.dot.list_functions) return ListFunctions(view, *options.dot.list_functions, out);
  const CallGraphArtist artist(view, options, options.embed ? Medium::kColumn : Medium::kText);
  const Drawing drawing = artist.Draw(view.node_count.value_or(options.embed ? kEmbeddedNodes : 0));
  if (drawing.nodes.empty()) options.note("every function was pruned; a lower -n keeps more");
  out.Write(
      DotText(options.dot.join_chains == true ? JoinChains(drawing, Chains::kJoined) : drawing));
}

std::string CallGraphSvg(const View& view, const EmitOptions& options) {
  if (options.embed) {
    const CallGraphArtist artist(view, options, Medium::kColumn);
    const std::size_t asked = view.node_count.value_or(kEmbeddedNodes);
    return EmbeddedGraphSvg([&](std::size_t nodes) { return artist.Draw(nodes); },
                            asked == 0 ? kLaidOutNodes : std::min(asked, kLaidOutNodes),
                            options.dot.join_chains == true);
  }
  const Drawing drawing = CallGraphArtist(view, options, Medium::kPicture)
                              .Draw(view.node_count.value_or(kLaidOutNodes));
  if (drawing.nodes.empty()) options.note("every function was pruned; a lower -n keeps more");
  if (drawing.nodes.size() > kSlowLayoutNodes) {
    options.note(fmt::format("laying out {} functions may take minutes; --nodecount sets a limit",
                             drawing.nodes.size()));
  }
  return options.dot.join_chains == true ? PageGraphSvg(drawing) : GraphSvg(drawing);
}

EmitOptions ForGraphPicture(EmitOptions options) {
  options.dot.join_chains = options.dot.join_chains.value_or(true);
  return options;
}

void EmitGraph(const View& view, const EmitOptions& options, Output& out) {
  if (options.dot.list_functions) return ListFunctions(view, *options.dot.list_functions, out);
  WriteGraphPicture(CallGraphSvg(view, ForGraphPicture(options)), options, out);
}

void WriteGraphPicture(std::string svg, const EmitOptions& options, Output& out) {
  if (options.extension == ".png") svg = RasterizeSvg(svg, RasterFormat::kPng);
  if (options.extension == ".pdf") svg = RasterizeSvg(svg, RasterFormat::kPdf);
  out.Write(svg);
}

}  // namespace fg
