#pragma once

#include "fgkit/emitter.h"

namespace fg {

/// Writes a gzipped profile.proto with a sample type for each metric. Threads become labels.
void EmitPprof(const View& view, const EmitOptions& options, Output& out);

inline constexpr Emitter kPprofEmitter{
    .name = "pprof",
    .extensions = ".pb.gz .pprof",
    .summary = "profile.proto, for pprof and the tools that read its format",
    .emit = EmitPprof,
    .detail = [](const EmitOptions&) { return Detail{.lines = true}; }};

}  // namespace fg
