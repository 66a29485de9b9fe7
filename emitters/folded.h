#pragma once

#include <string>
#include <string_view>

#include "fgkit/emitter.h"

namespace fg {

/// `name` on one line, with colons for semicolons: the format has no way to quote its separator.
std::string FoldedName(std::string_view name);

/// Writes one line for each distinct stack, `root;caller;leaf WEIGHT`, sorted by its bytes.
void EmitFolded(const View& view, const EmitOptions& options, Output& out);

inline constexpr Emitter kFoldedEmitter{.name = "folded",
                                        .extensions = ".folded .collapsed",
                                        .summary = "folded stacks",
                                        .emit = EmitFolded};

}  // namespace fg
