#pragma once

#include "fgkit/emitter.h"

namespace fg {

/// Writes speedscope's own format: one profile a thread.
void EmitSpeedscope(const View& view, const EmitOptions& options, Output& out);

inline constexpr Emitter kSpeedscopeEmitter{
    .name = "speedscope",
    .summary = "JSON for speedscope, with threads and times",
    .emit = EmitSpeedscope,
    .detail = [](const EmitOptions&) { return Detail{.timeline = true}; }};

}  // namespace fg
