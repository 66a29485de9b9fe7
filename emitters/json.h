#pragma once

#include "fgkit/emitter.h"

namespace fg {

/// Writes the call graph for scripts, with names in full and exact values.
void EmitJson(const View& view, const EmitOptions& options, Output& out);

inline constexpr Emitter kJsonEmitter{
    .name = "json", .summary = "the call graph, for scripts", .emit = EmitJson};

}  // namespace fg
