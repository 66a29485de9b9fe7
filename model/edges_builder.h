#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "model/edges.h"
#include "model/ids.h"

namespace fg {

/// Builds Edges. Nodes and calls are interned, and all values are summed.
class EdgesBuilder {
 public:
  EdgesBuilder();
  ~EdgesBuilder();

  NodeId AddNode(FunctionId function, std::uint32_t level = 0, std::uint32_t variant = 0);
  CallId AddCall(NodeId caller, NodeId callee, std::optional<std::int64_t> count);
  void AddOutsideCalls(NodeId callee, std::int64_t count);

  void AddSelfCost(NodeId node, MetricId metric, std::int64_t value);
  void AddInclusiveCost(NodeId node, MetricId metric, std::int64_t value);
  void AddCallCost(CallId call, MetricId metric, std::int64_t value);

  /// See Edges::Costs::shared_by_calls.
  void SetSharedByCalls(MetricId metric);

  /// Says where a self cost lies; it does not add to the function's self cost.
  void AddFrameCost(FrameId frame, MetricId metric, std::int64_t value);
  /// Likewise, says from where a call with this cost was made.
  void AddCallSiteCost(FrameId frame, MetricId metric, std::int64_t value);
  /// The same, where only the number of calls is known.
  void AddCallSite(const Edges::CallSite& site);

  /// Adds another profile's body, given what its ids became. Values are multiplied by `factors`.
  void Merge(const Edges& other, const Table<FunctionId, FunctionId>& functions,
             const Table<FrameId, FrameId>& frames, const Table<MetricId, MetricId>& metrics,
             const Table<MetricId, std::int64_t>& factors);

  /// Points each node at the function that its own stands for, and sums the nodes that become one.
  /// Ids given out earlier no longer hold.
  void JoinFunctions(const Table<FunctionId, FunctionId>& functions);

  /// Multiplies all values of one metric.
  void Scale(MetricId metric, std::int64_t factor);

  Edges Finish(std::size_t metric_count);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fg
