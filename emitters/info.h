#pragma once

#include "fgkit/emitter.h"

namespace fg {

/// Says what a profile is: its command, host, date, length, metrics, threads and losses.
void EmitInfo(const View& view, const EmitOptions& options, Output& out);

/// Where a profile does not state its length, its samples' times tell.
Detail InfoDetail(const EmitOptions& options);

inline constexpr Emitter kInfoEmitter{
    .name = "info",
    .summary = "what the file is: command, date, metrics, threads, losses",
    .emit = EmitInfo,
    .detail = InfoDetail};

}  // namespace fg
