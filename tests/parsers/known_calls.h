#pragma once

#include <gtest/gtest.h>

#include <string>

#include "analysis/call_graph.h"
#include "fgkit/read.h"
#include "model/metrics.h"
#include "tests/support.h"

// For the tests that run real profilers on samples/programs/calls.c.
namespace fg {

/// Runs a script that must succeed, and gives its output.
inline std::string Succeed(const TempDir& dir, const std::string& script) {
  const ProcessResult result = dir.Shell(script);
  EXPECT_EQ(result.status, 0) << script << "\n" << result.err;
  return result.out;
}

inline void BuildCalls(const TempDir& dir, const std::string& name, const std::string& flags) {
  const ProcessResult result = RunTool({"bash", "-c", "gcc -g " + flags + R"( "$0" -o "$1")",
                                        SourcePath("samples/programs/calls.c"), dir.Path(name)});
  ASSERT_EQ(result.status, 0) << result.err;
}

inline Profile ReadPath(const std::string& path, const ParseOptions& options = {}) {
  Input input = Input::Open(path);
  return ReadProfile(input, {.parse = options});
}

/// By "caller>callee".
inline Costs CallCounts(const Profile& profile) {
  const CallGraph graph = BuildCallGraph(profile, profile.info.default_metric);
  const auto name = [&](std::uint32_t i) {
    return profile.functions[graph.nodes[i].function].name;
  };
  Costs counts;
  for (const CallGraph::Call& call : graph.calls) {
    counts[name(call.caller) + ">" + name(call.callee)] += call.count.value_or(0);
  }
  return counts;
}

inline void ExpectKnownCalls(const Profile& profile) {
  Costs counts = CallCounts(profile);
  const Costs known = {{"main>Parse", 1}, {"Parse>Scan", 30}, {"Emit>Scan", 10}, {"Walk>Walk", 9},
                       {"main>Even", 1},  {"Even>Odd", 10},   {"Odd>Even", 10}};
  for (const auto& [call, count] : known) EXPECT_EQ(counts[call], count) << call;
}

inline std::int64_t Total(const Profile& profile, std::string_view event = {}) {
  return TotalOf(profile, FindMetric(profile, event));
}

}  // namespace fg
