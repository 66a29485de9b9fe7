#include "emitters/dot/graphviz.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/graphviz_lock.h"

namespace fg {
namespace {

constexpr double kHeaviestEdge = 50;

int AppendToString(void* channel, const char* text) {
  static_cast<std::string*>(channel)->append(text);
  return 0;
}

Agraph_t* OpenGraph() {
  static Agiodisc_t to_string{AgIoDisc.afread, AppendToString, [](void*) { return 0; }};
  static Agdisc_t discipline = [] {
    Agdisc_t chosen = AgDefaultDisc;
    chosen.io = &to_string;
    return chosen;
  }();
  std::string name = "profile";
  return agopen(name.data(), Agdirected, &discipline);
}

/// From Graphviz 13 on, agstrfree must be told that a string is HTML.
void ReleaseHtml(auto* graph, char* html) {
  if constexpr (requires { agstrfree(graph, html, true); }) {
    agstrfree(graph, html, true);
  } else {
    agstrfree(graph, html);
  }
}

/// The nodes depth first from the roots, along the heaviest edges first. Graphviz breaks cycles by
/// a search in the order that nodes were made, so in this order only light edges point upward.
std::vector<std::size_t> HeaviestFirst(const Drawing& drawing) {
  std::vector<std::vector<const Drawing::Edge*>> edges_from(drawing.nodes.size());
  std::vector<double> surplus(drawing.nodes.size());
  for (const Drawing::Edge& edge : drawing.edges) {
    edges_from.at(edge.from).push_back(&edge);
    surplus.at(edge.from) += edge.weight;
    surplus.at(edge.to) -= edge.weight;
  }
  std::vector<bool> called(drawing.nodes.size());
  for (const Drawing::Edge& edge : drawing.edges)
    called[edge.to] = called[edge.to] || edge.from != edge.to;

  std::vector<std::size_t> pending(drawing.nodes.size());  // The last is taken first.
  std::iota(pending.rbegin(), pending.rend(), 0);
  std::ranges::stable_sort(pending, {},
                           [&](std::size_t i) { return std::pair(!called[i], surplus[i]); });
  std::vector<bool> seen(drawing.nodes.size());
  std::vector<std::size_t> order;
  while (!pending.empty()) {
    const std::size_t node = pending.back();
    pending.pop_back();
    if (seen[node]) continue;
    seen[node] = true;
    order.push_back(node);
    std::ranges::stable_sort(edges_from[node], {}, &Drawing::Edge::weight);
    for (const Drawing::Edge* edge : edges_from[node]) pending.push_back(edge->to);
  }
  return order;
}

}  // namespace

GraphvizGraph::GraphvizGraph(const Drawing& drawing) : lock_(LockGraphviz()), root_(OpenGraph()) {
  SetDefault(AGRAPH, "ranksep", "0.25");
  SetDefault(AGRAPH, "nodesep", "0.125");
  SetDefault(AGNODE, "shape", "box");
  nodes_.resize(drawing.nodes.size());
  for (const std::size_t i : HeaviestFirst(drawing)) {
    nodes_[i] = agnode(root_, fmt::format("n{}", i + 1).data(), 1);
  }
  for (const Drawing::Edge& edge : drawing.edges) {
    Agedge_t* made = agedge(root_, nodes_.at(edge.from), nodes_.at(edge.to), nullptr, 1);
    const long weight = std::lround(std::clamp(edge.weight, 0.0, 1.0) * kHeaviestEdge);
    if (weight > 1) Set(made, "weight", std::to_string(weight));
    Set(made, "arrowsize", std::sqrt(std::max(edge.pen_width, 1.0)) / 2);
    edges_.push_back(made);
  }
}

GraphvizGraph::~GraphvizGraph() {
  // Freeing a graph takes as long as writing it, and a command ends after its last.
  static Agraph_t* last = nullptr;
  if (Agraph_t* const earlier = std::exchange(last, root_)) agclose(earlier);
}

void GraphvizGraph::SetDefault(int kind, std::string name, std::string value) {
  agattr(root_, kind, name.data(), value.data());
}

Agsym_t* GraphvizGraph::Attribute(void* object, std::string_view name) {
  int kind = AGTYPE(object);
  if (kind == AGINEDGE) kind = AGEDGE;
  for (Agsym_t* known : attributes_) {
    if (known->kind == kind && known->name == name) return known;
  }
  std::string own_name(name);
  std::string unset;
  Agsym_t* const found = agattr(root_, kind, own_name.data(), nullptr);
  return attributes_.emplace_back(
      found != nullptr ? found : agattr(root_, kind, own_name.data(), unset.data()));
}

void GraphvizGraph::Set(void* object, std::string_view name, std::string value) {
  agxset(object, Attribute(object, name), value.data());
}

void GraphvizGraph::Set(void* object, std::string_view name, double value) {
  Set(object, name, fmt::format("{:.2f}", value));
}

void GraphvizGraph::SetHtmlLabel(void* object, std::string html) {
  char* marked = agstrdup_html(root_, html.data());
  agxset(object, Attribute(object, "label"), marked);
  ReleaseHtml(root_, marked);
}

std::string GraphvizGraph::Text() const {
  std::string text;
  agwrite(root_, &text);
  return text;
}

}  // namespace fg
