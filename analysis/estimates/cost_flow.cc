#include "analysis/estimates/cost_flow.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "base/apportion.h"

namespace fg {
namespace {

using Node = CostFlow::Node;

constexpr std::uint32_t kUnassigned = std::numeric_limits<std::uint32_t>::max();

/// A depth-first search that cancels a loop whenever its path meets itself.
class LoopCanceller {
 public:
  explicit LoopCanceller(CostFlow& flow)
      : flow_(flow),
        calls_(ArcIndex::ByCaller(flow)),
        visits_(flow.self.size()),
        steps_left_(kBaseSteps + kStepsPerArc * static_cast<std::int64_t>(flow.arcs.size())) {
    calls_.SortHeaviestFirst(flow);
  }

  void SearchFrom(Node start) {
    if (visits_[start].finished) return;
    Enter(start);
    while (!path_.empty()) Step();
  }

  std::vector<Node> TakeOrder() { return std::move(order_); }

 private:
  // Real programs need a few steps an arc. Only contrived graphs, whose many loops are all long,
  // need more than this; their remaining loops just lose the arc that closes them.
  static constexpr std::int64_t kBaseSteps = 20'000'000;
  static constexpr std::int64_t kStepsPerArc = 100;

  struct Visit {
    std::uint32_t next_call = 0;
    std::uint32_t depth = kUnassigned;  // While on the path.
    bool finished = false;
  };

  CostFlow::Arc& NextArc(Node node) { return flow_.arcs[calls_[node][visits_[node].next_call]]; }

  void Enter(Node node) {
    visits_[node].depth = static_cast<std::uint32_t>(path_.size());
    path_.push_back(node);
  }

  void Leave() {
    visits_[path_.back()].depth = kUnassigned;
    path_.pop_back();
    if (!path_.empty()) TakeBackCost();
  }

  void TakeBackCost() {
    NextArc(path_.back()).cost = costs_.back();
    costs_.pop_back();
  }

  void Step() {
    const Node node = path_.back();
    Visit& visit = visits_[node];
    if (visit.next_call == calls_[node].size()) {
      visit.finished = true;
      order_.push_back(node);
      Leave();
      return;
    }
    CostFlow::Arc& arc = NextArc(node);
    const Visit& callee = visits_[arc.callee];
    if (arc.cost == 0 || callee.finished) {
      ++visit.next_call;
    } else if (callee.depth == kUnassigned) {
      costs_.push_back(arc.cost);
      Enter(arc.callee);
    } else if (steps_left_ > 0) {
      Cancel(callee.depth);
    } else {
      arc.cost = 0;
    }
  }

  /// Cancels the loop that starts at depth `first`, and backs up to its first emptied arc.
  void Cancel(std::size_t first) {
    costs_.push_back(NextArc(path_.back()).cost);
    const auto loop = std::span(costs_).subspan(first);
    steps_left_ -= std::ssize(loop);
    const auto lightest = std::ranges::min_element(loop);
    const std::size_t depth = first + static_cast<std::size_t>(lightest - loop.begin());
    const std::int64_t amount = *lightest;
    for (std::int64_t& cost : loop) cost -= amount;
    TakeBackCost();
    while (path_.size() > depth + 1) Leave();
  }

  CostFlow& flow_;
  ArcIndex calls_;
  std::vector<Visit> visits_;
  std::vector<Node> path_;
  std::vector<std::int64_t> costs_;  // Of the arcs along the path, whose own are out of date.
  std::vector<Node> order_;
  std::int64_t steps_left_;
};

std::vector<WideCost> WideOutflows(const CostFlow& flow) {
  std::vector<WideCost> sums(flow.self.begin(), flow.self.end());
  for (const CostFlow::Arc& arc : flow.arcs) sums[arc.caller] += arc.cost;
  return sums;
}

std::vector<std::int64_t> Clamped(const std::vector<WideCost>& sums) {
  std::vector<std::int64_t> costs(sums.size());
  std::ranges::transform(sums, costs.begin(), ClampCost);
  return costs;
}

}  // namespace

ArcIndex::ArcIndex(const CostFlow& flow, Node CostFlow::Arc::*end)
    : starts_(flow.self.size() + 1), arcs_(flow.arcs.size()) {
  for (const CostFlow::Arc& arc : flow.arcs) ++starts_[arc.*end];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (auto i = static_cast<std::uint32_t>(flow.arcs.size()); i-- > 0;) {
    arcs_[--starts_[flow.arcs[i].*end]] = i;
  }
}

void ArcIndex::SortHeaviestFirst(const CostFlow& flow) {
  const auto rank = [&flow](std::uint32_t arc) { return std::pair(-flow.arcs[arc].cost, arc); };
  for (std::size_t node = 0; node + 1 < starts_.size(); ++node) {
    std::ranges::sort(arcs_.begin() + starts_[node], arcs_.begin() + starts_[node + 1], {}, rank);
  }
}

// Tarjan's algorithm, with a stack of its own.
Components::Components(const CostFlow& flow) : component_(flow.self.size(), kUnassigned) {
  struct Visit {
    Node node;
    std::uint32_t position;  // In `open`.
    std::uint32_t next_call;
  };
  const ArcIndex calls = ArcIndex::ByCaller(flow);
  std::vector<std::uint32_t> lowest_reached(flow.self.size(), kUnassigned);
  std::vector<Node> open;
  std::vector<Visit> path;

  const auto enter = [&](Node node) {
    lowest_reached[node] = static_cast<std::uint32_t>(open.size());
    path.push_back({node, lowest_reached[node], 0});
    open.push_back(node);
  };
  const auto close_from = [&](std::uint32_t position) {
    for (const Node member : std::span(open).subspan(position)) {
      component_[member] = size();
      members_.push_back(member);
    }
    open.resize(position);
    starts_.push_back(static_cast<std::uint32_t>(members_.size()));
  };

  for (Node start = 0; start < flow.self.size(); ++start) {
    if (lowest_reached[start] == kUnassigned) enter(start);
    while (!path.empty()) {
      Visit& visit = path.back();
      std::uint32_t& lowest = lowest_reached[visit.node];
      if (visit.next_call == calls[visit.node].size()) {
        if (lowest == visit.position) close_from(visit.position);
        path.pop_back();
        continue;
      }
      const Node callee = flow.arcs[calls[visit.node][visit.next_call]].callee;
      if (lowest_reached[callee] == kUnassigned) {
        enter(callee);
        continue;
      }
      if (component_[callee] == kUnassigned) lowest = std::min(lowest, lowest_reached[callee]);
      ++visit.next_call;
    }
  }
}

std::vector<std::int64_t> Outflows(const CostFlow& flow) { return Clamped(WideOutflows(flow)); }

std::vector<WideCost> Shortfalls(const CostFlow& flow) {
  std::vector<WideCost> sums = WideOutflows(flow);
  for (const CostFlow::Arc& arc : flow.arcs) sums[arc.callee] -= arc.cost;
  return sums;
}

std::vector<std::int64_t> RootCosts(const CostFlow& flow) { return Clamped(Shortfalls(flow)); }

std::vector<Node> CancelLoops(CostFlow& flow) {
  const std::vector<std::int64_t> roots = RootCosts(flow);
  LoopCanceller canceller(flow);
  for (const bool rooted : {true, false}) {
    for (Node node = 0; node < roots.size(); ++node) {
      if ((roots[node] > 0) == rooted) canceller.SearchFrom(node);
    }
  }
  return canceller.TakeOrder();
}

std::int64_t LongestPath(const CostFlow& flow, std::span<const Node> callees_first) {
  const ArcIndex calls = ArcIndex::ByCaller(flow);
  std::vector<std::int64_t> height(flow.self.size());
  std::int64_t longest = 0;
  for (const Node node : callees_first) {
    for (const std::uint32_t i : calls[node]) {
      const CostFlow::Arc& arc = flow.arcs[i];
      if (arc.cost > 0) height[node] = std::max(height[node], height[arc.callee] + 1);
    }
    longest = std::max(longest, height[node]);
  }
  return longest;
}

}  // namespace fg
