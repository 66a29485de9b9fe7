#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "analysis/view.h"
#include "emitters/flame/flame_options.h"
#include "emitters/flame/flame_tree.h"

namespace fg {

/// Stacks in which each wait ends in a frame such as "[lock: cache_mutex]".
struct StateStacks {
  View view;
  std::map<std::string, ThreadState, std::less<>> reasons;  ///< By the names of those frames.
};

/// Nothing unless the metric's samples have states. Functions keep their ids.
std::optional<StateStacks> StateStacksOf(const View& view);

/// Gives each node of a tree of such stacks a new name, with the state of most of its time.
void GiveStates(const StateStacks& stacks, FlameTree& tree);

/// The flame graph of a metric whose samples have states. Each wait ends in a frame such as
/// "[lock: cache_mutex]", and a frame has the state in which most of its time was spent.
/// Nothing for any other metric, or if the options name a palette.
std::optional<FlameTree> MakeStateFlameTree(const View& view, const FlameOptions& options);

}  // namespace fg
