#pragma once

#include "fgkit/emitter.h"

namespace fg {

/// Writes callgrind's format, with an event for each metric. As Valgrind does, it calls a function
/// `f'2` where that is already on the stack, so that readers get its inclusive cost right.
void EmitCallgrind(const View& view, const EmitOptions& options, Output& out);

inline constexpr Emitter kCallgrindEmitter{
    .name = "callgrind",
    .extensions = ".callgrind",
    .summary = "callgrind's format, for KCachegrind and callgrind_annotate",
    .emit = EmitCallgrind,
    .detail = [](const EmitOptions&) { return Detail{.lines = true}; }};

}  // namespace fg
