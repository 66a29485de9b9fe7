#include "model/shared_stack_tree.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/ordered_commits.h"
#include "base/parallel.h"
#include "model/stack_tree.h"

namespace fg::shared_stack_tree_test {

TEST(SharedStackTree, GivesTheIdsOfAStackTreeWhileOthersFollow) {
  constexpr std::size_t kBatches = 60;
  constexpr std::size_t kInBatch = 100;
  std::mt19937 random(3);
  std::vector<std::vector<FrameId>> stacks(kBatches * kInBatch);
  StackTree plain;
  std::vector<StackId> expected;
  for (std::vector<FrameId>& stack : stacks) {
    stack.resize(random() % 10);
    for (FrameId& frame : stack) frame = FrameId{static_cast<std::uint32_t>(random() % 3)};
    expected.push_back(plain.Add(stack));
    std::ranges::reverse(stack);
  }

  SharedStackTree tree;
  OrderedCommits commits;
  std::vector<StackId> ids;
  std::size_t frames_left = 0;
  ParallelFor(kBatches, 3, [&](std::size_t batch) {
    std::vector<SharedStackTree::Descent> descents(kInBatch);
    for (std::size_t i = 0; i < kInBatch; ++i) descents[i].rest = stacks[batch * kInBatch + i];
    const auto add = [&] {
      for (auto [stack, rest] : descents) {
        tree.Reserve(rest.size(), 1);
        for (std::size_t i = rest.size(); i-- > 0;) stack = tree.Add(stack, rest[i]);
        ids.push_back(stack);
        frames_left += rest.size();
      }
      tree.Publish();
    };
    commits.Run(
        batch, [&] { tree.Follow(descents); }, add);
  });
  EXPECT_EQ(ids, expected);
  EXPECT_LT(frames_left, 2 * plain.nodes().size());
  EXPECT_TRUE(std::move(tree).TakeNodes() == plain.nodes());
}

}  // namespace fg::shared_stack_tree_test
