#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/apportion.h"

namespace fg {

/// A search through so many calls takes longer than starting a thread.
inline constexpr std::size_t kCallsWorthAThread = 10'000;

/// One metric of a call graph, seen as a flow: what enters a node through its callers leaves it as
/// self cost or through its calls. Nodes are indexes into `self`.
struct CostFlow {
  using Node = std::uint32_t;

  static constexpr std::int64_t kUnknown = -1;

  struct Arc {
    Node caller = 0;
    Node callee = 0;         ///< Never the caller.
    std::int64_t count = 0;  ///< Calls, or 1 where they were not counted.
    std::int64_t cost = 0;   ///< Inclusive: kUnknown or not negative.
  };

  std::vector<std::int64_t> self;
  std::vector<Arc> arcs;
};

/// The arcs of each node, as indexes into CostFlow::arcs, in their order there.
class ArcIndex {
 public:
  static ArcIndex ByCaller(const CostFlow& flow) { return {flow, &CostFlow::Arc::caller}; }
  static ArcIndex ByCallee(const CostFlow& flow) { return {flow, &CostFlow::Arc::callee}; }

  std::span<const std::uint32_t> operator[](CostFlow::Node node) const {
    return {arcs_.data() + starts_[node], arcs_.data() + starts_[node + 1]};
  }

  /// Orders each node's arcs by falling cost.
  void SortHeaviestFirst(const CostFlow& flow);

 private:
  ArcIndex(const CostFlow& flow, CostFlow::Node CostFlow::Arc::*end);

  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> arcs_;
};

/// The strongly connected components of a flow, numbered so that callees come before callers. One
/// with several members is a cycle.
class Components {
 public:
  explicit Components(const CostFlow& flow);

  std::uint32_t size() const { return static_cast<std::uint32_t>(starts_.size() - 1); }
  std::uint32_t Of(CostFlow::Node node) const { return component_[node]; }
  std::span<const CostFlow::Node> Members(std::uint32_t component) const {
    return {members_.data() + starts_[component], members_.data() + starts_[component + 1]};
  }

  bool InCycle(CostFlow::Node node) const { return Members(Of(node)).size() > 1; }
  bool InCycle(const CostFlow::Arc& arc) const { return Of(arc.caller) == Of(arc.callee); }

 private:
  std::vector<std::uint32_t> component_;
  std::vector<std::uint32_t> starts_ = {0};
  std::vector<CostFlow::Node> members_;
};

/// Each node's self cost plus the costs of its calls, none of which may be unknown.
std::vector<std::int64_t> Outflows(const CostFlow& flow);

/// What each node spends beyond what it receives; negative if it receives more.
std::vector<WideCost> Shortfalls(const CostFlow& flow);

/// The part of each node's outflow that no caller explains.
std::vector<std::int64_t> RootCosts(const CostFlow& flow);

/// Takes each loop's lightest arc off all of its arcs, until the arcs that still have a cost form
/// no cycle. Returns the nodes, callees before their callers along those arcs.
std::vector<CostFlow::Node> CancelLoops(CostFlow& flow);

/// The most arcs with a cost that follow each other, given the result of CancelLoops.
std::int64_t LongestPath(const CostFlow& flow, std::span<const CostFlow::Node> callees_first);

}  // namespace fg
