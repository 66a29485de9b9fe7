#pragma once

#include "fgkit/emitter.h"

namespace fg {

/// Writes the whole profile, with every metric, as an .fgs file. The view's metric becomes the
/// default.
void EmitNative(const View& view, const EmitOptions& options, Output& out);

Detail NativeDetail(const EmitOptions& options);

inline constexpr Emitter kNativeEmitter{.name = "native",
                                        .extensions = ".fgs",
                                        .summary = "fgkit's own compact file, which loses nothing",
                                        .emit = EmitNative,
                                        .detail = NativeDetail};

}  // namespace fg
