#pragma once

#include <cstddef>

#include "emitters/flame/flame_tree.h"
#include "fgkit/emitter.h"

namespace fg {

/// WriteFlame lays out no more than so many of a tree's widest frames.
inline constexpr std::size_t kMostFlameFrames = 120'000;

/// Writes a flame graph: as SVG, or as PNG or PDF if that is the options' extension.
void WriteFlame(const FlameTree& tree, const EmitOptions& options, Output& out);

void EmitFlame(const View& view, const EmitOptions& options, Output& out);

/// A flame chart needs the timeline.
Detail FlameDetail(const EmitOptions& options);

inline constexpr Emitter kFlameEmitter{.name = "flame",
                                       .extensions = ".svg .png .pdf",
                                       .summary = "flame graph",
                                       .emit = EmitFlame,
                                       .detail = FlameDetail};

}  // namespace fg
