#pragma once

#include "fgkit/emitter.h"

namespace fg {

/// Writes ProfilesData of opentelemetry-proto 1.10 and 1.11, in protobuf, which is also the body of
/// an export request. Each metric is a profile, and the chosen one comes first.
void EmitOtlp(const View& view, const EmitOptions& options, Output& out);

inline constexpr Emitter kOtlpEmitter{
    .name = "otlp",
    .summary = "OpenTelemetry profiles (schema 1.10 and 1.11), in protobuf",
    .emit = EmitOtlp,
    .detail = [](const EmitOptions&) { return Detail{.timeline = true, .lines = true}; }};

}  // namespace fg
