#include "analysis/estimates/call_graph_of_edges.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "analysis/estimates/edges_flow.h"
#include "analysis/estimates/unfold_parcels.h"
#include "base/apportion.h"
#include "base/checked.h"
#include "base/parallel_rows.h"
#include "model/stack_tree.h"

namespace fg {
namespace {

struct Estimate {
  WideCost cost = 0;
  bool estimated = false;
};

/// Joins the nodes of each function, and the calls between them.
class GraphAssembler {
 public:
  GraphAssembler(const Profile& profile, MetricId metric)
      : edges_(profile.edges()),
        costs_(edges_.costs[metric]),
        metric_(metric),
        has_levels_(HasLevels(edges_)),
        is_flat_(IsFlat(edges_, metric)),
        is_filtered_(profile.info.estimated),
        functions_(profile.functions.size()) {
    graph_.estimated = profile.info.estimated;
  }

  CallGraph Run() && {
    const bool is_large = edges_.calls.size() >= kCallsWorthAThread;
    std::vector<CallId> sorted;
    const auto follow_costs = [&] {
      flow_ = FlowOf(edges_, metric_);
      components_.emplace(flow_);
      SetCallCosts();
    };
    SideBySide(is_large, follow_costs, [&] {
      AddNodes(functions_);
      sorted = JoinCalls();
    });
    SetInclusiveCosts();
    ForEachRow(graph_.calls.size(), [&](std::size_t i) {
      SetCost(graph_.calls[i], std::span(sorted).subspan(starts_[i], starts_[i + 1] - starts_[i]));
    });
    return std::move(graph_);
  }

 private:
  struct Levels {
    std::uint32_t outermost = UINT32_MAX;
    std::uint32_t outermost_nodes = 0;
  };

  void AddNodes(std::size_t functions) {
    constexpr std::uint32_t kUnused = UINT32_MAX;
    Table<FunctionId, std::uint32_t> index(functions, kUnused);
    for (const Edges::Node& node : edges_.nodes) index[node.function] = 0;
    for (const FunctionId function : index.ids()) {
      if (index[function] == kUnused) continue;
      index[function] = graph_.nodes.size();
      graph_.nodes.push_back({.function = function});
    }
    levels_.resize(graph_.nodes.size());
    for (const NodeId id : edges_.nodes.ids()) {
      const Edges::Node& node = edges_.nodes[id];
      owner_.Add(index[node.function]);
      CallGraph::Node& joined = graph_.nodes[owner_[id]];
      joined.self += costs_.self[id];
      if (node.outside_calls != 0) AddCount(joined.calls, node.outside_calls);
      graph_.total += costs_.self[id];
      ceiling_ += std::max<std::int64_t>(costs_.self[id], 0);

      Levels& levels = levels_[owner_[id]];
      if (node.level < levels.outermost) levels = {.outermost = node.level};
      if (node.level == levels.outermost) ++levels.outermost_nodes;
    }
  }

  static void AddCount(std::optional<std::int64_t>& sum, const std::optional<std::int64_t>& count) {
    if (count) sum.emplace(CheckedAdd(sum.value_or(0), *count));
  }

  bool IsOutermost(NodeId id) const {
    return edges_.nodes[id].level == levels_[owner_[id]].outermost;
  }

  /// Takes each call's recorded cost, else the one that follows from counts outside cycles, and
  /// sums what each node spends.
  void SetCallCosts() {
    call_costs_ = costs_.calls;
    spent_.assign(flow_.self.begin(), flow_.self.end());
    spent_is_estimate_.resize(spent_.size());
    auto arc = flow_.arcs.begin();
    for (const CallId id : edges_.calls.ids()) {
      const Edges::Call& call = edges_.calls[id];
      if (call.caller == call.callee) continue;
      spent_[arc->caller] += call_costs_[id].value_or(arc->cost);
      if (!call_costs_[id] && arc->cost != 0) spent_is_estimate_[arc->caller] = true;
      if (!call_costs_[id] && call.count && !components_->InCycle(*arc))
        call_costs_[id] = arc->cost;
      ++arc;
    }
  }

  Estimate InclusiveCost(NodeId id) {
    const CostFlow::Node node = Index(id);
    if (is_flat_) return {costs_.inclusive[id].value_or(costs_.self[id]), ceiling_ != 0};
    // A profiler that tells levels of recursion apart never has level 0 twice on the stack, so
    // its costs hold in a cycle too. All others count nested calls again.
    const bool nests = components_->InCycle(node) && (!has_levels_ || edges_.nodes[id].level > 0);
    if (costs_.inclusive[id] && !(nests && costs_.shared_by_calls)) {
      // A filter that cuts into a cycle leaves variants of its members, and estimates their costs.
      return {*costs_.inclusive[id], nests && is_filtered_ && edges_.nodes[id].variant != 0};
    }
    if (!nests) return {spent_[node], spent_is_estimate_[node]};
    if (unfolded_.empty()) {
      CostFlow acyclic = flow_;
      CancelLoops(acyclic);
      unfolded_ = Outflows(acyclic);
    }
    return {unfolded_[node], ceiling_ != 0};
  }

  /// For each function, the cost that its outermost nodes would count twice, since one runs under
  /// another. Only stacks can tell.
  std::vector<WideCost> NestedCosts() const {
    std::vector<WideCost> nested(graph_.nodes.size());
    const auto is_joined = [](const Levels& levels) { return levels.outermost_nodes > 1; };
    if (std::ranges::none_of(levels_, is_joined)) return nested;

    StackTree tree;  // Its "frames" are nodes.
    Table<StackId, std::int64_t> costs;
    const auto extend = [&](std::uint32_t stack, CostFlow::Node node) {
      return Index(tree.Add(StackId{stack}, FrameId{node}));
    };
    const auto charge = [&](std::uint32_t stack, std::int64_t cost) {
      costs.resize(tree.nodes().size());
      costs[StackId{stack}] += cost;
    };
    UnfoldFlow(flow_, {Index(kRootStack), extend, charge});
    for (auto i = static_cast<std::uint32_t>(costs.size()); i-- > 1;) {
      costs[tree.nodes()[StackId{i}].parent] += costs[StackId{i}];
    }

    std::vector<std::uint32_t> open(graph_.nodes.size());
    const auto node_of = [&](StackId stack) { return NodeId{Index(tree.nodes()[stack].frame)}; };
    const auto enter = [&](StackId stack) {
      const NodeId node = node_of(stack);
      if (IsOutermost(node) && open[owner_[node]]++ > 0) nested[owner_[node]] += costs[stack];
    };
    const auto leave = [&](StackId stack) {
      if (IsOutermost(node_of(stack))) --open[owner_[node_of(stack)]];
    };
    StackChildren(tree.nodes()).Walk(enter, leave);
    return nested;
  }

  void SetInclusiveCosts() {
    const std::vector<WideCost> nested = NestedCosts();
    std::vector<WideCost> sums(graph_.nodes.size());
    for (const NodeId id : edges_.nodes.ids()) {
      if (!IsOutermost(id)) continue;
      const Estimate inclusive = InclusiveCost(id);
      sums[owner_[id]] += inclusive.cost;
      graph_.nodes[owner_[id]].estimated |= inclusive.estimated;
    }
    const bool has_negatives = graph_.total != ceiling_;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      CallGraph::Node& node = graph_.nodes[i];
      const std::int64_t least = has_negatives ? graph_.total - ceiling_ : node.self;
      node.inclusive =
          static_cast<std::int64_t>(std::clamp<WideCost>(sums[i] - nested[i], least, ceiling_));
      node.estimated |= nested[i] != 0;
      graph_.estimated |= node.estimated;
    }
  }

  /// The cost of the calls from one function to another. Calls that leave the caller's outermost
  /// level never nest, nor do those that enter the callee's, so each sum counts nothing twice.
  std::optional<std::int64_t> JoinedCost(std::span<const CallId> parts, std::int64_t most) const {
    WideCost leaving = 0;
    WideCost entering = 0;
    WideCost deeper = 0;
    bool known = false;
    for (const CallId id : parts) {
      const Edges::Call& call = edges_.calls[id];
      if (!call_costs_[id] || call.caller == call.callee) continue;
      known = true;
      const bool leaves = IsOutermost(call.caller);
      const bool enters = IsOutermost(call.callee);
      if (leaves) leaving += *call_costs_[id];
      if (enters) entering += *call_costs_[id];
      if (!leaves && !enters) deeper += *call_costs_[id];
    }
    if (!known) return std::nullopt;
    const WideCost cost = parts.size() == 1 ? WideCost{*call_costs_[parts[0]]}
                                            : std::max({leaving, entering, deeper});
    return static_cast<std::int64_t>(std::min<WideCost>(cost, most));
  }

  void SetCost(CallGraph::Call& call, std::span<const CallId> parts) const {
    const Edges::Call& first = edges_.calls[parts[0]];
    const CallGraph::Node& callee = graph_.nodes[call.callee];
    const bool may_nest =
        parts.size() > 1 || !IsOutermost(first.caller) ||
        components_->Of(Index(first.caller)) == components_->Of(Index(first.callee));
    call.cost =
        JoinedCost(parts, may_nest ? std::min(graph_.nodes[call.caller].inclusive, callee.inclusive)
                                   : ceiling_);
  }

  /// Sorts `calls` stably by the function at one end, in linear time.
  void SortBy(NodeId Edges::Call::*end, std::vector<CallId>& calls) const {
    std::vector<std::uint32_t> next(graph_.nodes.size() + 1);
    for (const Edges::Call& call : edges_.calls) ++next[owner_[call.*end] + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    std::vector<CallId> sorted(calls.size());
    for (const CallId id : calls) sorted[next[owner_[edges_.calls[id].*end]]++] = id;
    calls = std::move(sorted);
  }

  /// Adds the calls without their costs. Returns their parts, whose runs `starts_` tells.
  std::vector<CallId> JoinCalls() {
    std::vector<CallId> calls(edges_.calls.size());
    for (const CallId id : edges_.calls.ids()) calls[Index(id)] = id;
    SortBy(&Edges::Call::callee, calls);
    SortBy(&Edges::Call::caller, calls);
    graph_.calls.reserve(calls.size());
    for (std::uint32_t i = 0; i < calls.size(); ++i) {
      const Edges::Call& part = edges_.calls[calls[i]];
      const std::uint32_t caller = owner_[part.caller];
      const std::uint32_t callee = owner_[part.callee];
      if (i == 0 || graph_.calls.back().caller != caller || graph_.calls.back().callee != callee) {
        graph_.calls.emplace_back().caller = caller;
        graph_.calls.back().callee = callee;
        starts_.push_back(i);
      }
      AddCount(graph_.calls.back().count, part.count);
      AddCount(graph_.nodes[callee].calls, part.count);
    }
    starts_.push_back(calls.size());
    return calls;
  }

  const Edges& edges_;
  const Edges::Costs& costs_;
  MetricId metric_;
  bool has_levels_;
  bool is_flat_;
  bool is_filtered_;
  std::size_t functions_;
  CostFlow flow_;
  std::optional<Components> components_;
  std::vector<std::uint32_t> starts_;
  CallGraph graph_;
  Table<NodeId, std::uint32_t> owner_;  // The index of its function in the graph.
  std::vector<Levels> levels_;          // By that index.
  std::int64_t ceiling_ = 0;            // The sum of the positive self costs.
  Table<CallId, std::optional<std::int64_t>> call_costs_;
  std::vector<WideCost> spent_;  // By node: its self cost and its calls.
  std::vector<bool> spent_is_estimate_;
  std::vector<std::int64_t> unfolded_;  // By node: the same without loops. Filled when needed.
};

}  // namespace

CallGraph GraphOfEdges(const Profile& profile, MetricId metric) {
  return GraphAssembler(profile, metric).Run();
}

}  // namespace fg
