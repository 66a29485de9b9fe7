#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/ids.h"

namespace fg {

enum class NodeId : std::uint32_t {};
enum class CallId : std::uint32_t {};

/// The body of a profile that records self costs and calls, but no stacks.
struct Edges {
  /// A function, or as much of one as the profiler tells apart. Graphs and stacks are worked out
  /// on nodes, and only then are the nodes of a function joined.
  struct Node {
    FunctionId function{};
    std::uint32_t level = 0;         ///< Of recursion: callgrind's `f'2` is level 1 of `f`.
    std::uint32_t variant = 0;       ///< Tells apart calling contexts, and functions of one name.
    std::int64_t outside_calls = 0;  ///< By callers that the profile does not name.
    bool operator==(const Node&) const = default;
  };

  struct Call {
    NodeId caller{};
    NodeId callee{};
    std::optional<std::int64_t> count;
    bool operator==(const Call&) const = default;
  };

  /// One metric's values. Each table has a row for every node or call.
  struct Costs {
    Table<NodeId, std::int64_t> self;
    Table<NodeId, std::optional<std::int64_t>> inclusive;  ///< Where the format states it.
    Table<CallId, std::optional<std::int64_t>> calls;
    /// As in gprof, a call's cost was not measured: it is a share of the callee's, by count.
    bool shared_by_calls = false;
    bool operator==(const Costs&) const = default;
  };

  /// The part of a function's self cost that lies on one line or instruction.
  struct FrameCost {
    FrameId frame{};
    MetricId metric{};
    std::int64_t value = 0;
    bool operator==(const FrameCost&) const = default;
  };

  /// How many of the calls to a function were made from one line or instruction.
  struct CallSite {
    FrameId frame{};
    FunctionId callee{};
    std::int64_t count = 0;
    bool operator==(const CallSite&) const = default;
  };

  Table<NodeId, Node> nodes;
  Table<CallId, Call> calls;
  Table<MetricId, Costs> costs;
  std::vector<FrameCost> frame_costs;      ///< Kept only with Detail::lines or Detail::addresses.
  std::vector<FrameCost> call_site_costs;  ///< Likewise, the costs of the calls made from there.
  /// Where only counts were recorded. MakeView turns them into estimated `call_site_costs`.
  std::vector<CallSite> call_sites;

  bool operator==(const Edges&) const = default;
};

}  // namespace fg
