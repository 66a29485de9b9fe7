#pragma once

#include "fgkit/emitter.h"

namespace fg {

/// Writes Chrome's trace event format: one track a thread, of nested complete events.
void EmitChrome(const View& view, const EmitOptions& options, Output& out);

inline constexpr Emitter kChromeEmitter{
    .name = "chrome",
    .extensions = ".json",
    .summary = "Chrome trace events, for Perfetto and speedscope",
    .emit = EmitChrome,
    .detail = [](const EmitOptions&) { return Detail{.timeline = true}; }};

}  // namespace fg
