// A Graphviz graph, freed when the next one ends. For use by emitters/dot/ only.
#pragma once

#include <graphviz/cgraph.h>

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "emitters/dot/drawing.h"

namespace fg {

/// Holds Graphviz's lock while it lives. Nodes get made-up ids, because not every name survives
/// being an id.
class GraphvizGraph {
 public:
  /// Makes the nodes and edges of `drawing` with what shapes the layout, and no labels or colours.
  explicit GraphvizGraph(const Drawing& drawing);
  ~GraphvizGraph();
  GraphvizGraph(const GraphvizGraph&) = delete;
  GraphvizGraph& operator=(const GraphvizGraph&) = delete;

  Agraph_t* root() const { return root_; }
  Agnode_t* node(std::size_t index) const { return nodes_[index]; }
  Agedge_t* edge(std::size_t index) const { return edges_[index]; }

  /// `kind` is AGRAPH, AGNODE or AGEDGE.
  void SetDefault(int kind, std::string name, std::string value);
  void Set(void* object, std::string_view name, std::string value);
  void Set(void* object, std::string_view name, double value);
  void SetHtmlLabel(void* object, std::string html);

  std::string Text() const;

 private:
  /// Declares it if need be. cgraph's own look-up takes as long as setting a value.
  Agsym_t* Attribute(void* object, std::string_view name);

  std::unique_lock<std::recursive_mutex> lock_;
  Agraph_t* root_;
  std::vector<Agnode_t*> nodes_;
  std::vector<Agedge_t*> edges_;
  std::vector<Agsym_t*> attributes_;
};

}  // namespace fg
