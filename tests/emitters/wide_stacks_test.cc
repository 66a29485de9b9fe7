#include <gtest/gtest.h>

#include <random>
#include <tuple>

#include "emitters/flame/frame_placement.h"
#include "emitters/flame/grow_tree.h"
#include "model/builder.h"
#include "tests/support.h"

namespace fg::wide_stacks_test {

/// Several processes, frames that look the same, and weights up to `heaviest`.
View RandomView(std::mt19937& random, std::uint32_t heaviest) {
  ProfileBuilder builder;
  builder.info().thread_roots = true;
  const MetricId metric = builder.AddMetric({.name = "cost", .unit = "samples"});
  for (int sample = 0; sample < 200; ++sample) {
    StackId stack = kRootStack;
    for (auto depth = random() % 7 + 1; depth > 0; --depth) {
      const std::string name(1, "aaaabbcdx"[random() % 9]);
      const auto line = static_cast<std::uint32_t>(name == "x" ? random() % 2 : 0);
      stack = builder.AddStack(
          stack, builder.AddFrame({.function = builder.AddFunction(name), .line = line}));
    }
    const ThreadId thread = builder.AddThread({.name = std::array{"", "p", "q"}[random() % 3]});
    // One stack so wide that the others are too narrow to see.
    const auto value =
        static_cast<std::int64_t>(sample == 0 && heaviest == 2 ? 1 << 24 : random() % heaviest + 1);
    builder.AddSample({.stack = stack, .thread = thread, .metric = metric, .value = value});
  }
  return ViewOf(std::move(builder).Finish());
}

auto Looks(const FlameTree& tree, std::size_t max_frames) {
  const FlameLayout layout = LayOut(tree, FlameOrder::kName, max_frames);
  std::vector<std::tuple<std::uint32_t, std::uint32_t, std::int64_t, std::int64_t>> frames;
  for (const PlacedFrame& frame : layout.frames) {
    frames.emplace_back(frame.name, frame.depth, frame.width, frame.self);
  }
  return std::pair(layout.partial, frames);
}

std::vector<std::int64_t> SelfCosts(const FlameTree& tree) {
  std::vector<std::int64_t> costs(tree.names.size());
  for (const FlameTree::Node& node : tree.nodes) costs[node.name] += node.self;
  return costs;
}

TEST(WideStacks, ATrimmedTreeHasTheLayoutAndCostsOfTheWholeOne) {
  std::mt19937 random(11);
  for (const std::uint32_t heaviest : {1, 2, 3, 1000, 1, 2, 3, 1000}) {
    const View view = RandomView(random, heaviest);
    const FlameTree whole = MakeFlameTree(view, {});
    for (const std::size_t most : {5, 20, 60}) {
      const TrimmedFlameTree trimmed = MakeTrimmedFlameTree(view, {}, {most});
      EXPECT_LE(trimmed.tree.nodes.size() + (most == 5 ? 50 : 0), whole.nodes.size());
      EXPECT_EQ(Looks(trimmed.tree, most), Looks(whole, most));
      EXPECT_EQ(Looks(trimmed.tree, most / 2), Looks(whole, most / 2));
      EXPECT_EQ(trimmed.self, SelfCosts(whole));
    }
  }
}

}  // namespace fg::wide_stacks_test
