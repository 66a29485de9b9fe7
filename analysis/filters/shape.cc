#include "analysis/filters/shape.h"

#include <algorithm>
#include <utility>

namespace fg {
namespace {

using Node = CostFlow::Node;

FunctionSet FunctionsOf(const Profile& profile, const NodeSet& nodes) {
  FunctionSet functions(profile.functions.size());
  for (const NodeId id : profile.edges().nodes.ids()) {
    if (nodes[Index(id)]) functions[profile.edges().nodes[id].function] = true;
  }
  return functions;
}

}  // namespace

NodeSet NodesOf(const Edges& edges, const FunctionSet& functions) {
  NodeSet nodes;
  for (const Edges::Node& node : edges.nodes) nodes.push_back(functions[node.function]);
  return nodes;
}

CostFlow ShapeOf(const Edges& edges) {
  CostFlow shape{.self = std::vector<std::int64_t>(edges.nodes.size())};
  for (const Edges::Call& call : edges.calls) {
    shape.arcs.push_back({.caller = Index(call.caller), .callee = Index(call.callee)});
  }
  std::erase_if(shape.arcs, [](const CostFlow::Arc& arc) { return arc.caller == arc.callee; });
  return shape;
}

NodeSet Reach(const CostFlow& shape, NodeSet reached, Direction direction, std::uint32_t depth,
              const NodeSet& ends) {
  const bool down = direction == Direction::kToCallees;
  const ArcIndex arcs = down ? ArcIndex::ByCaller(shape) : ArcIndex::ByCallee(shape);
  std::vector<Node> front;
  for (Node node = 0; node < reached.size(); ++node) {
    if (reached[node]) front.push_back(node);
  }
  for (; depth > 0 && !front.empty(); --depth) {
    for (const Node node : std::exchange(front, {})) {
      if (!ends.empty() && ends[node]) continue;
      for (const std::uint32_t arc : arcs[node]) {
        const Node next = down ? shape.arcs[arc].callee : shape.arcs[arc].caller;
        if (!reached[next]) front.push_back(next);
        reached[next] = true;
      }
    }
  }
  return reached;
}

NodeSet RootNodes(const CostFlow& shape) {
  const Components components(shape);
  std::vector<bool> called(components.size());
  for (const CostFlow::Arc& arc : shape.arcs) {
    if (!components.InCycle(arc)) called[components.Of(arc.callee)] = true;
  }
  NodeSet roots(shape.self.size());
  for (std::uint32_t i = 0; i < components.size(); ++i) {
    if (!called[i]) roots[std::ranges::min(components.Members(i))] = true;
  }
  return roots;
}

FunctionSet FunctionsNear(const Profile& profile, const FunctionSet& start, Direction direction,
                          std::uint32_t depth) {
  const Edges& edges = profile.edges();
  return FunctionsOf(profile, Reach(ShapeOf(edges), NodesOf(edges, start), direction, depth));
}

FunctionSet RootFunctions(const Profile& profile) {
  return FunctionsOf(profile, RootNodes(ShapeOf(profile.edges())));
}

}  // namespace fg
