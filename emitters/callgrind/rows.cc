#include "emitters/callgrind/rows.h"

#include <algorithm>

#include "analysis/estimates/edges_flow.h"
#include "base/checked.h"
#include "model/stack_tree.h"

namespace fg::callgrind {
namespace {

class RowMaker {
 public:
  RowMaker(const Profile& profile, std::span<const MetricId> metrics)
      : profile_(profile), metrics_(metrics) {}

  Rows FromStacks() && {
    const Stacks& stacks = profile_.stacks();
    const Table<StackId, Routine> routines = RoutinesOf(stacks);
    const auto line_of = [&](StackId stack) { return LineOf(stacks.nodes[stack].frame); };
    for (std::size_t column = 0; column < metrics_.size(); ++column) {
      Table<StackId, std::optional<std::int64_t>> costs(stacks.nodes.size());
      for (const Sample& sample : stacks.samples) {
        if (sample.metric != metrics_[column]) continue;
        costs[sample.stack] = costs[sample.stack].value_or(0) + sample.value;
        Add({.routine = routines[sample.stack], .line = line_of(sample.stack)}, column,
            sample.value);
      }
      for (auto i = static_cast<std::uint32_t>(costs.size()); i-- > 1;) {
        const StackId stack{i};
        const StackId parent = stacks.nodes[stack].parent;
        if (!costs[stack] || parent == kRootStack) continue;
        costs[parent] = costs[parent].value_or(0) + *costs[stack];
        Add({routines[parent], routines[stack], line_of(parent)}, column, *costs[stack]);
      }
    }
    return std::move(rows_);
  }

  Rows FromEdges() && {
    const Edges& edges = profile_.edges();
    for (const Edges::Call& call : edges.calls) {
      Costs& costs = Row(PlaceOf(call));
      if (call.count) costs.calls = CheckedAdd(costs.calls.value_or(0), *call.count);
    }
    for (std::size_t column = 0; column < metrics_.size(); ++column) {
      AddSelfCosts(column);
      AddCallCosts(column);
    }
    return std::move(rows_);
  }

 private:
  Costs& Row(const Place& place) {
    Costs& costs = rows_[place];
    costs.values.resize(metrics_.size());
    return costs;
  }

  void Add(const Place& place, std::size_t column, std::int64_t value) {
    Accumulate(Row(place).values[column], value);
  }

  std::uint32_t LineOf(FrameId id) const {
    const Frame& frame = profile_.frames[id];
    return frame.file == profile_.functions[frame.function].file ? frame.line : 0;
  }

  Table<StackId, Routine> RoutinesOf(const Stacks& stacks) const {
    Table<StackId, Routine> routines(stacks.nodes.size());
    Table<FunctionId, std::uint32_t> open(profile_.functions.size());
    const auto enter = [&](StackId stack) {
      const FunctionId function = profile_.LeafFunction(stack);
      routines[stack] = {function, std::min(open[function]++, 1U)};
    };
    const auto leave = [&](StackId stack) { --open[profile_.LeafFunction(stack)]; };
    StackChildren(stacks.nodes).Walk(enter, leave);
    return routines;
  }

  Routine RoutineOf(NodeId id) const {
    const Edges::Node& node = profile_.edges().nodes[id];
    return {node.function, node.level};
  }

  Place PlaceOf(const Edges::Call& call) const {
    return {RoutineOf(call.caller), RoutineOf(call.callee)};
  }

  /// Lines are known by function, not by level, so a recursive function's costs get none.
  void AddSelfCosts(std::size_t column) {
    const Edges& edges = profile_.edges();
    Table<FunctionId, bool> has_levels(profile_.functions.size());
    for (const Edges::Node& node : edges.nodes) {
      if (node.level > 0) has_levels[node.function] = true;
    }
    for (const NodeId id : edges.nodes.ids()) {
      Add({.routine = RoutineOf(id)}, column, edges.costs[metrics_[column]].self[id]);
    }
    for (const Edges::FrameCost& cost : edges.frame_costs) {
      const FunctionId function = profile_.frames[cost.frame].function;
      if (cost.metric != metrics_[column] || has_levels[function]) continue;
      Add({.routine = {function}}, column, CheckedSubtract(0, cost.value));
      Add({.routine = {function}, .line = LineOf(cost.frame)}, column, cost.value);
    }
  }

  void AddCallCosts(std::size_t column) {
    const Edges& edges = profile_.edges();
    const Edges::Costs& costs = edges.costs[metrics_[column]];
    const CostFlow flow = FlowOf(edges, metrics_[column]);
    auto arc = flow.arcs.begin();
    for (const CallId id : edges.calls.ids()) {
      const Edges::Call& call = edges.calls[id];
      const std::int64_t estimate = call.caller == call.callee ? 0 : arc++->cost;
      Add(PlaceOf(call), column,
          costs.shared_by_calls ? estimate : costs.calls[id].value_or(estimate));
    }
  }

  const Profile& profile_;
  std::span<const MetricId> metrics_;
  Rows rows_;
};

}  // namespace

Rows RowsOf(const Profile& profile, std::span<const MetricId> metrics) {
  return profile.has_stacks() ? RowMaker(profile, metrics).FromStacks()
                              : RowMaker(profile, metrics).FromEdges();
}

}  // namespace fg::callgrind
