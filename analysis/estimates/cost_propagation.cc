#include "analysis/estimates/cost_propagation.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "base/apportion.h"

namespace fg {
namespace {

using Arc = CostFlow::Arc;
using Node = CostFlow::Node;

/// One way of walking arcs: with the calls or against them.
struct Sweep {
  ArcIndex arcs;
  Node Arc::*near;
  Node Arc::*far;
};

class Propagation {
 public:
  explicit Propagation(CostFlow& flow)
      : flow_(flow),
        components_(flow),
        down_{ArcIndex::ByCaller(flow), &Arc::caller, &Arc::callee},
        up_{ArcIndex::ByCallee(flow), &Arc::callee, &Arc::caller},
        need_(flow.self.begin(), flow.self.end()),
        carried_(flow.self.size()),
        reached_(flow.self.size()),
        open_(flow.arcs.size()) {
    for (std::size_t i = 0; i < flow.arcs.size(); ++i) {
      Arc& arc = flow.arcs[i];
      open_[i] = arc.cost == CostFlow::kUnknown;
      Charge(arc, open_[i] ? 0 : arc.cost);
    }
  }

  void Run() {
    for (std::uint32_t component = 0; component < components_.size(); ++component) {
      const auto members = components_.Members(component);
      ChargeCallers(members);
      if (members.size() == 1) continue;
      // What other entries bring in flows up to the main one, and all needs are served from there.
      // Cancelling loops later removes the detours.
      const Node entry = MainEntry(members);
      Route(entry, up_, -1);
      Route(entry, down_, +1);
    }
  }

 private:
  void Charge(Arc& arc, std::int64_t cost) {
    arc.cost = cost;
    need_[arc.caller] += cost;
    need_[arc.callee] -= cost;
  }

  void ChargeCallers(std::span<const Node> members) {
    WideCost need = 0;
    std::vector<std::uint32_t> entries;
    std::vector<std::int64_t> counts;
    for (const Node member : members) {
      need += need_[member];
      for (const std::uint32_t i : up_.arcs[member]) {
        if (!open_[i] || components_.InCycle(flow_.arcs[i])) continue;
        entries.push_back(i);
        counts.push_back(flow_.arcs[i].count);
      }
    }
    const std::vector<std::int64_t> shares = Apportion(ClampCost(need), counts);
    for (std::size_t i = 0; i < entries.size(); ++i) Charge(flow_.arcs[entries[i]], shares[i]);
  }

  /// The member that takes in most from outside; failing that, the least called.
  Node MainEntry(std::span<const Node> members) const {
    return *std::ranges::max_element(members, {}, [this](Node member) {
      WideCost inflow = 0;
      WideCost calls = 0;
      for (const std::uint32_t i : up_.arcs[member]) {
        const Arc& arc = flow_.arcs[i];
        if (!components_.InCycle(arc)) inflow += arc.cost;
        calls += arc.count;
      }
      return std::pair(inflow, -calls);
    });
  }

  /// The arcs of the most-called tree that spans the cycle from `root`, parents first.
  std::vector<std::uint32_t> SpanningTree(Node root, const Sweep& direction) {
    std::priority_queue<std::pair<std::int64_t, std::uint32_t>> candidates;
    const auto reach = [&](Node node) {
      reached_[node] = true;
      for (const std::uint32_t i : direction.arcs[node]) {
        if (open_[i] && components_.InCycle(flow_.arcs[i])) {
          candidates.emplace(flow_.arcs[i].count, i);
        }
      }
    };
    std::vector<std::uint32_t> tree;
    for (reach(root); !candidates.empty();) {
      const std::uint32_t i = candidates.top().second;
      candidates.pop();
      if (reached_[flow_.arcs[i].*direction.far]) continue;
      tree.push_back(i);
      reach(flow_.arcs[i].*direction.far);
    }
    for (const Node member : components_.Members(components_.Of(root))) reached_[member] = false;
    return tree;
  }

  /// Carries the members' needs (`sign` +1) or surpluses (-1) between them and `root`.
  void Route(Node root, const Sweep& direction, int sign) {
    for (const Node member : components_.Members(components_.Of(root))) {
      carried_[member] = std::max<WideCost>(sign * need_[member], 0);
    }
    const std::vector<std::uint32_t> tree = SpanningTree(root, direction);
    for (auto i = tree.rbegin(); i != tree.rend(); ++i) {
      Arc& arc = flow_.arcs[*i];
      arc.cost = ClampCost(arc.cost + carried_[arc.*direction.far]);
      carried_[arc.*direction.near] += carried_[arc.*direction.far];
    }
  }

  CostFlow& flow_;
  Components components_;
  Sweep down_;
  Sweep up_;
  std::vector<WideCost> need_;  // What a node spends beyond what it has received.
  std::vector<WideCost> carried_;
  std::vector<bool> reached_;
  std::vector<bool> open_;  // By arc: whether its cost is ours to choose.
};

}  // namespace

void PropagateByCalls(CostFlow& flow) {
  const auto unknown = [](const Arc& arc) { return arc.cost == CostFlow::kUnknown; };
  if (std::ranges::any_of(flow.arcs, unknown)) Propagation(flow).Run();
}

}  // namespace fg
