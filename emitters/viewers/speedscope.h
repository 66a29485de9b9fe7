#pragma once

#include "base/errors.h"
#include "fgkit/emitter.h"

namespace fg {

inline constexpr Emitter kSpeedscopeEmitter{
    .name = "speedscope",
    .emit = [](const View&, const EmitOptions&, Output&) { throw Error("not written yet"); }};

}  // namespace fg
