#pragma once

#include "fgkit/emitter.h"

namespace fg {

/// Writes a table of functions, costliest first, as text, Markdown or CSV. With TopOptions::peek it
/// lists callers and callees, and throws Error if no function matches.
void EmitTop(const View& view, const EmitOptions& options, Output& out);

inline constexpr Emitter kTopEmitter{
    .name = "top", .extensions = ".txt .md .csv", .summary = "table of functions", .emit = EmitTop};

}  // namespace fg
