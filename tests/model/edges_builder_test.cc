#include "model/edges_builder.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace fg::edges_builder_test {

TEST(EdgesBuilder, FindsACallAgainWhetherOrNotItsCallerWasLeft) {
  std::mt19937 random(5);
  for (int round = 0; round < 50; ++round) {
    EdgesBuilder builder;
    const auto any_node = [&] {
      return builder.AddNode(FunctionId{static_cast<std::uint32_t>(random() % 5)}, random() % 2);
    };
    std::map<std::pair<NodeId, NodeId>, CallId> expected;
    NodeId caller = any_node();
    for (int call = 0; call < 100; ++call) {
      if (random() % 6 == 0) caller = any_node();
      const NodeId callee = any_node();
      const CallId next{static_cast<std::uint32_t>(expected.size())};
      ASSERT_EQ(builder.AddCall(caller, callee, 1),
                expected.try_emplace({caller, callee}, next).first->second);
    }
  }
}

}  // namespace fg::edges_builder_test
