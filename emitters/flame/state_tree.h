#pragma once

#include <optional>

#include "analysis/view.h"
#include "emitters/flame/flame_options.h"
#include "emitters/flame/flame_tree.h"

namespace fg {

/// The flame graph of a metric whose samples have states. Each wait ends in a frame such as
/// "[lock: cache_mutex]", and a frame has the state in which most of its time was spent.
/// Nothing for any other metric, or if the options name a palette.
std::optional<FlameTree> MakeStateFlameTree(const View& view, const FlameOptions& options);

}  // namespace fg
