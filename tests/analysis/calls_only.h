#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "analysis/call_graph.h"
#include "model/builder.h"
#include "model/edges_builder.h"
#include "model/merge.h"
#include "model/stack_tree.h"
#include "tests/support.h"

namespace fg {

/// What callgrind would record of the run that gave these stacks: each sample is one call of
/// every frame. Without `levels`, recursion is not told apart, and so counts its cost again.
inline Profile CallsOnly(const Profile& stacks, bool levels = true) {
  ProfileBuilder builder;
  AddTables(stacks, builder);
  EdgesBuilder& edges = builder.edges();
  std::vector<FrameId> frames;
  for (const Sample& sample : stacks.stacks().samples) {
    FramesOf(stacks.stacks().nodes, sample.stack, frames);
    std::map<FunctionId, std::uint32_t> open;
    std::optional<NodeId> caller;
    for (const FrameId frame : frames) {
      const FunctionId function = stacks.frames[frame].function;
      const NodeId node = edges.AddNode(function, levels ? open[function]++ : 0);
      if (caller) edges.AddCallCost(edges.AddCall(*caller, node, 1), sample.metric, sample.value);
      caller = node;
    }
    edges.AddSelfCost(*caller, sample.metric, sample.value);
    if (stacks.frames[frames.back()].line != 0) {
      edges.AddFrameCost(frames.back(), sample.metric, sample.value);
    }
  }
  return std::move(builder).Finish();
}

/// What cProfile would record: a function or a call counts once a stack, however it recurses.
inline Profile LikeCProfile(const Profile& stacks) {
  ProfileBuilder builder;
  AddTables(stacks, builder);
  EdgesBuilder& edges = builder.edges();
  std::vector<FrameId> frames;
  for (const Sample& sample : stacks.stacks().samples) {
    FramesOf(stacks.stacks().nodes, sample.stack, frames);
    std::set<NodeId> nodes;
    std::set<CallId> calls;
    std::optional<NodeId> caller;
    for (const FrameId frame : frames) {
      const NodeId node = edges.AddNode(stacks.frames[frame].function);
      if (caller) {
        calls.insert(edges.AddCall(*caller, node, 1));
      } else {
        edges.AddOutsideCalls(node, 1);
      }
      nodes.insert(node);
      caller = node;
    }
    edges.AddSelfCost(*caller, sample.metric, sample.value);
    for (const NodeId node : nodes) edges.AddInclusiveCost(node, sample.metric, sample.value);
    for (const CallId call : calls) edges.AddCallCost(call, sample.metric, sample.value);
  }
  return std::move(builder).Finish();
}

/// By "caller>callee", for the calls that have a cost.
inline Costs CallCosts(const Profile& profile) {
  const CallGraph graph = BuildCallGraph(profile, MetricId{});
  const auto name = [&](std::uint32_t i) {
    return profile.functions[graph.nodes[i].function].name;
  };
  Costs costs;
  for (const CallGraph::Call& call : graph.calls) {
    if (call.cost) costs[name(call.caller) + ">" + name(call.callee)] = *call.cost;
  }
  return costs;
}

}  // namespace fg
