#include "analysis/subtrees.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "base/parallel.h"

namespace fg::subtrees_test {

constexpr std::uint32_t kGroups = 12;
using Pair = std::pair<std::uint32_t, std::uint32_t>;

/// A tree with chains, forks and much recursion. Each group has two frames.
struct Forest {
  Forest(std::uint32_t size, std::int64_t least_value) {
    std::mt19937 random(size);
    for (std::uint32_t i = 0; i < 2 * kGroups; ++i) group_of.Add(i / 2);
    nodes.Add({});
    for (std::uint32_t i = 1; i < size; ++i) {
      const auto parent = static_cast<std::uint32_t>(random() % 3 != 0 ? i - 1 : random() % i);
      // The last group is on no stack.
      nodes.Add({StackId{parent}, static_cast<FrameId>(random() % (2 * kGroups - 2))});
      if (i + 1 < size && random() % 64 != 0) continue;
      samples.push_back({.stack = StackId{i},
                         .metric = static_cast<MetricId>(random() % 4 / 3),
                         .value = least_value + static_cast<std::int64_t>(random() % 4)});
    }
  }

  Table<StackId, StackNode> nodes;
  Table<FrameId, std::uint32_t> group_of;
  std::vector<Sample> samples;
};

void ExpectSumsOfSingleStacks(const Forest& forest) {
  std::vector<std::optional<std::int64_t>> inclusive(kGroups);
  std::map<Pair, std::int64_t> calls;
  for (const Sample& sample : forest.samples) {
    if (sample.metric != MetricId{}) continue;
    std::set<std::uint32_t> groups;
    std::set<Pair> pairs;
    for (StackId stack = sample.stack; stack != kRootStack; stack = forest.nodes[stack].parent) {
      const auto [parent, frame] = forest.nodes[stack];
      groups.insert(forest.group_of[frame]);
      if (parent != kRootStack)
        pairs.emplace(forest.group_of[forest.nodes[parent].frame], forest.group_of[frame]);
    }
    for (const auto group : groups) inclusive[group] = inclusive[group].value_or(0) + sample.value;
    for (const Pair& pair : pairs) calls[pair] += sample.value;
  }
  for (const int jobs : {1, 3}) {
    const UsualJobs usual(jobs);
    const Subtrees subtrees(forest.nodes, forest.samples, MetricId{});
    EXPECT_EQ(subtrees.InclusiveCosts(forest.group_of, kGroups), inclusive);
    std::map<Pair, std::int64_t> found;
    for (const CallGraph::Call& call : subtrees.Calls(forest.group_of, kGroups))
      EXPECT_TRUE(found.emplace(Pair(call.caller, call.callee), call.cost.value_or(-1)).second);
    EXPECT_EQ(found, calls);
  }
}

TEST(Subtrees, CountEachFunctionAndCallOnceAStackOnAnyNumberOfThreads) {
  for (const std::uint32_t size : {2U, 30U, 300U, 3U * std::uint32_t{kStacksWorthAThread}}) {
    for (const std::int64_t least_value : {1, 0, -2}) {
      SCOPED_TRACE(testing::Message() << size << " stacks, values from " << least_value);
      ExpectSumsOfSingleStacks(Forest(size, least_value));
    }
  }
}

}  // namespace fg::subtrees_test
