// Turns a view into a Drawing: which functions appear, and the words and colours that they get.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "analysis/call_graph.h"
#include "analysis/prune/prune.h"
#include "analysis/view.h"
#include "emitters/dot/drawing.h"
#include "emitters/dot/theme.h"

namespace fg {

struct EmitOptions;

/// Where a drawing goes. The less room there is, the shorter its words are.
enum class Medium : std::uint8_t { kText, kPicture, kColumn };

class CallGraphArtist {
 public:
  /// `options` must outlive the artist.
  CallGraphArtist(const View& view, const EmitOptions& options, Medium medium);

  /// Draws at most `node_count` functions; with zero, all that are over the view's thresholds.
  Drawing Draw(std::size_t node_count) const;

 private:
  double Share(std::int64_t cost) const;
  std::string ShareText(std::int64_t cost) const;
  std::string ValueText(std::int64_t cost) const;
  std::string MeasureText(const CallGraph::Node& node, NodeMeasure measure) const;
  std::vector<std::string> CostLines(const CallGraph::Node& node) const;
  std::vector<std::string> NameLines(const std::string& label) const;
  std::string Tooltip(const CallGraph::Node& node, const std::string& label) const;

  void AddNodes(const CallGraph& graph, Drawing& drawing) const;
  void AddEdges(const CallGraph& graph, Drawing& drawing) const;
  std::string PruningSentence(const PrunedGraph& pruned, const PruneLimits& limits) const;
  std::string KeySentence(const CallGraph& graph) const;
  void AddHeading(const PrunedGraph& pruned, const PruneLimits& limits, Drawing& drawing) const;

  View view_;
  const EmitOptions& options_;
  Medium medium_;
  bool has_costs_;  // False if call counts stand in for them.
  GraphTheme theme_;
  CallGraph whole_;
};

}  // namespace fg
