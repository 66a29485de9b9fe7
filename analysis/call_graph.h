#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/profile.h"

namespace fg {

struct KnownBridges;

/// Functions and the calls between them, for one metric.
struct CallGraph {
  struct Node {
    FunctionId function{};
    std::int64_t self = 0;
    std::int64_t inclusive = 0;
    std::optional<std::int64_t> self_samples;
    std::optional<std::int64_t> calls;  ///< How often it was called.
    bool estimated = false;             ///< `inclusive` is an estimate.
  };

  struct Call {
    std::uint32_t caller = 0;  ///< Index in `nodes`.
    std::uint32_t callee = 0;
    std::optional<std::int64_t> count;
    std::optional<std::int64_t> cost;
    bool bridged = false;  ///< Stands for a path through pruned functions.
  };

  std::vector<Node> nodes;  ///< In the order of their functions' ids.
  std::vector<Call> calls;  ///< Sorted by caller, then callee.
  std::int64_t total = 0;
  std::optional<std::int64_t> samples;
  bool estimated = false;  ///< Some value is an estimate.

  /// For the library's own use: what BuildCallGraphToPrune found on its way.
  std::shared_ptr<const KnownBridges> known_bridges{};
};

/// From stacks the graph is exact: a function or a call counts once a stack, however it recurses.
///
/// From Edges, a function's inclusive cost is the stated one, else its self cost plus its calls to
/// other nodes, at its outermost level of recursion. Where a cycle makes that count nested calls
/// again, it is estimated as Unfold would. It never exceeds the total.
CallGraph BuildCallGraph(const Profile& profile, MetricId metric);

/// The same, for a caller that will prune functions whose inclusive cost is under `least_inclusive`
/// in size. Their nodes are there, but in a graph of stacks their calls, often nearly all, are not.
CallGraph BuildCallGraphToPrune(const Profile& profile, MetricId metric, double least_inclusive);

/// The graph of only some of a profile's samples.
CallGraph BuildCallGraphOfSamples(const Profile& profile, MetricId metric,
                                  std::span<const Sample> samples);

}  // namespace fg
