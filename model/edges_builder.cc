#include "model/edges_builder.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/checked.h"

namespace fg {
namespace {

constexpr std::size_t kMaxCostRows = 100'000'000;

void AccumulateKnown(std::optional<std::int64_t>& sum, std::int64_t amount) {
  sum = CheckedAdd(sum.value_or(0), amount);
}

template <typename Id, typename Row>
Row& GrowTo(Table<Id, Row>& table, Id id) {
  while (!table.has(id)) table.Add({});
  return table[id];
}

[[noreturn]] void ThrowTooManyCostRows() {
  throw Error(
      fmt::format("events times functions and calls are more than the limit of {}", kMaxCostRows));
}

/// Every metric has a row for every node and call, however few values the input gave.
inline void CheckCostRows(const Edges& edges, std::size_t metrics) {
  if (metrics * (edges.nodes.size() + edges.calls.size()) > kMaxCostRows) ThrowTooManyCostRows();
}

Edges::Costs& CostsOf(Edges& edges, MetricId metric) {
  if (!edges.costs.has(metric)) edges.costs.resize(Index(metric) + 1);
  CheckCostRows(edges, edges.costs.size());
  return edges.costs[metric];
}

std::uint64_t KeyOf(NodeId caller, NodeId callee) {
  return std::uint64_t{Index(caller)} << 32 | Index(callee);
}

using FrameCostIndex = absl::flat_hash_map<std::pair<FrameId, MetricId>, std::size_t>;

void AddCostAt(FrameId frame, MetricId metric, std::int64_t value, FrameCostIndex& index,
               std::vector<Edges::FrameCost>& costs) {
  const auto [entry, added] = index.try_emplace({frame, metric}, costs.size());
  if (added) costs.push_back({frame, metric});
  Accumulate(costs[entry->second].value, value);
}

}  // namespace

struct EdgesBuilder::State {
  Edges edges;
  absl::flat_hash_map<std::tuple<FunctionId, std::uint32_t, std::uint32_t>, NodeId> nodes;
  Table<FunctionId, std::optional<NodeId>> plain_nodes;
  FrameCostIndex frame_costs;
  FrameCostIndex call_site_costs;

  // Files list a function's calls together. While they do, a call is found by its callee alone,
  // and only a caller that comes back needs its calls hashed.
  struct CallsOfNode {
    CallId first{};  // Its calls from this one on, so many, are not in `calls`.
    std::uint32_t unhashed = 0;
    bool has_called = false;
    CallId last_incoming{};
  };
  Table<NodeId, CallsOfNode> calls_of;
  absl::flat_hash_map<std::uint64_t, CallId> calls;

  CallId FindCall(NodeId caller, NodeId callee) {
    GrowTo(calls_of, std::max(caller, callee));
    CallsOfNode& from = calls_of[caller];
    CallId& last = calls_of[callee].last_incoming;
    const CallId next{static_cast<std::uint32_t>(edges.calls.size())};
    if (!std::exchange(from.has_called, true)) from.first = next;
    if (Index(from.first) + from.unhashed == Index(next)) {
      if (last >= from.first && last < next && edges.calls[last].callee == callee) return last;
      ++from.unhashed;
      Edges::Call& call = edges.calls.AddBlank();
      call.caller = caller;
      call.callee = callee;
      return last = next;
    }
    for (; from.unhashed > 0; --from.unhashed) {
      const CallId id{Index(from.first) + from.unhashed - 1};
      calls.emplace(KeyOf(caller, edges.calls[id].callee), id);
    }
    const auto [entry, added] = calls.try_emplace(KeyOf(caller, callee), next);
    if (added) edges.calls.Add({caller, callee});
    return entry->second;
  }
};

EdgesBuilder::EdgesBuilder() : state_(std::make_unique<State>()) {}
EdgesBuilder::~EdgesBuilder() = default;

NodeId EdgesBuilder::AddNode(FunctionId function, std::uint32_t level, std::uint32_t variant) {
  if (level == 0 && variant == 0) {  // As nearly all are, which needs no hashing.
    std::optional<NodeId>& known = GrowTo(state_->plain_nodes, function);
    if (!known) known = state_->edges.nodes.Add({function, level, variant});
    return *known;
  }
  const auto [entry, added] = state_->nodes.try_emplace({function, level, variant});
  if (added) entry->second = state_->edges.nodes.Add({function, level, variant});
  return entry->second;
}

CallId EdgesBuilder::AddCall(NodeId caller, NodeId callee, std::optional<std::int64_t> count) {
  const CallId id = state_->FindCall(caller, callee);
  if (count) AccumulateKnown(state_->edges.calls[id].count, *count);
  return id;
}

void EdgesBuilder::AddOutsideCalls(NodeId callee, std::int64_t count) {
  Accumulate(state_->edges.nodes[callee].outside_calls, count);
}

void EdgesBuilder::SetSharedByCalls(MetricId metric) {
  CostsOf(state_->edges, metric).shared_by_calls = true;
}

void EdgesBuilder::AddSelfCost(NodeId node, MetricId metric, std::int64_t value) {
  Accumulate(GrowTo(CostsOf(state_->edges, metric).self, node), value);
}

void EdgesBuilder::AddInclusiveCost(NodeId node, MetricId metric, std::int64_t value) {
  AccumulateKnown(GrowTo(CostsOf(state_->edges, metric).inclusive, node), value);
}

void EdgesBuilder::AddCallCost(CallId call, MetricId metric, std::int64_t value) {
  AccumulateKnown(GrowTo(CostsOf(state_->edges, metric).calls, call), value);
}

void EdgesBuilder::AddFrameCost(FrameId frame, MetricId metric, std::int64_t value) {
  AddCostAt(frame, metric, value, state_->frame_costs, state_->edges.frame_costs);
}

void EdgesBuilder::AddCallSiteCost(FrameId frame, MetricId metric, std::int64_t value) {
  AddCostAt(frame, metric, value, state_->call_site_costs, state_->edges.call_site_costs);
}

void EdgesBuilder::AddCallSite(const Edges::CallSite& site) {
  state_->edges.call_sites.push_back(site);
}

void EdgesBuilder::Merge(const Edges& other, const Table<FunctionId, FunctionId>& functions,
                         const Table<FrameId, FrameId>& frames,
                         const Table<MetricId, MetricId>& metrics,
                         const Table<MetricId, std::int64_t>& factors) {
  Table<NodeId, NodeId> nodes;
  for (const Edges::Node& node : other.nodes) {
    const NodeId id = AddNode(functions[node.function], node.level, node.variant);
    AddOutsideCalls(id, node.outside_calls);
    nodes.Add(id);
  }
  Table<CallId, CallId> calls;
  for (const Edges::Call& call : other.calls) {
    calls.Add(AddCall(nodes[call.caller], nodes[call.callee], call.count));
  }
  for (const MetricId metric : other.costs.ids()) {
    const Edges::Costs& costs = other.costs[metric];
    if (costs.shared_by_calls) SetSharedByCalls(metrics[metric]);
    const auto scaled = [&](std::int64_t value) { return CheckedMultiply(value, factors[metric]); };
    for (const NodeId node : nodes.ids()) {
      AddSelfCost(nodes[node], metrics[metric], scaled(costs.self[node]));
      if (costs.inclusive[node]) {
        AddInclusiveCost(nodes[node], metrics[metric], scaled(*costs.inclusive[node]));
      }
    }
    for (const CallId call : calls.ids()) {
      if (costs.calls[call]) AddCallCost(calls[call], metrics[metric], scaled(*costs.calls[call]));
    }
  }
  for (const Edges::FrameCost& cost : other.frame_costs) {
    AddFrameCost(frames[cost.frame], metrics[cost.metric],
                 CheckedMultiply(cost.value, factors[cost.metric]));
  }
  for (const Edges::FrameCost& cost : other.call_site_costs) {
    AddCallSiteCost(frames[cost.frame], metrics[cost.metric],
                    CheckedMultiply(cost.value, factors[cost.metric]));
  }
  for (const auto& [frame, callee, count] : other.call_sites) {
    AddCallSite({frames[frame], functions[callee], count});
  }
}

void EdgesBuilder::JoinFunctions(const Table<FunctionId, FunctionId>& functions) {
  const std::size_t metric_count = state_->edges.costs.size();
  Edges old = Finish(metric_count);
  auto joined = std::make_unique<State>();
  joined->edges.frame_costs = std::exchange(old.frame_costs, {});
  joined->frame_costs = std::move(state_->frame_costs);
  joined->edges.call_site_costs = std::exchange(old.call_site_costs, {});
  joined->call_site_costs = std::move(state_->call_site_costs);
  joined->edges.call_sites = std::exchange(old.call_sites, {});
  for (Edges::CallSite& site : joined->edges.call_sites) site.callee = functions[site.callee];
  state_ = std::move(joined);
  Table<MetricId, MetricId> metrics;
  for (const MetricId metric : old.costs.ids()) metrics.Add(metric);
  Merge(old, functions, {}, metrics, Table<MetricId, std::int64_t>(metric_count, 1));
}

void EdgesBuilder::Scale(MetricId metric, std::int64_t factor) {
  Edges::Costs& costs = CostsOf(state_->edges, metric);
  const auto scale_known = [&](auto& table) {
    for (std::optional<std::int64_t>& value : table) {
      if (value) value = CheckedMultiply(*value, factor);
    }
  };
  for (std::int64_t& value : costs.self) value = CheckedMultiply(value, factor);
  scale_known(costs.inclusive);
  scale_known(costs.calls);
  for (auto* places : {&state_->edges.frame_costs, &state_->edges.call_site_costs}) {
    for (Edges::FrameCost& cost : *places) {
      if (cost.metric == metric) cost.value = CheckedMultiply(cost.value, factor);
    }
  }
}

Edges EdgesBuilder::Finish(std::size_t metric_count) {
  Edges& edges = state_->edges;
  CheckCostRows(edges, metric_count);
  edges.costs.resize(metric_count);
  for (Edges::Costs& costs : edges.costs) {
    costs.self.resize(edges.nodes.size());
    costs.inclusive.resize(edges.nodes.size());
    costs.calls.resize(edges.calls.size());
  }
  return std::move(edges);
}

}  // namespace fg
