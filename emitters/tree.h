#pragma once

#include "fgkit/emitter.h"

namespace fg {

/// Writes the stacks as an indented tree, costliest first: from the roots to what they call or,
/// reversed, from the leaves to their callers. The view's node threshold applies to each path.
void EmitTree(const View& view, const EmitOptions& options, Output& out);

inline constexpr Emitter kTreeEmitter{
    .name = "tree",
    .summary = "indented tree of callees, or with --reverse of callers",
    .thresholds = {.node = 1},
    .emit = EmitTree};

}  // namespace fg
