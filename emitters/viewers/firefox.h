#pragma once

#include "fgkit/emitter.h"

namespace fg {

/// Writes the Firefox Profiler's processed format: one track a thread, with its marks.
void EmitFirefox(const View& view, const EmitOptions& options, Output& out);

inline constexpr Emitter kFirefoxEmitter{
    .name = "firefox",
    .summary = "JSON for the Firefox Profiler, with threads and times",
    .emit = EmitFirefox,
    .detail = [](const EmitOptions&) { return Detail{.timeline = true}; }};

}  // namespace fg
