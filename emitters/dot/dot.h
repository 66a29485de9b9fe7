#pragma once

#include <string>

#include "fgkit/emitter.h"

namespace fg {

/// Writes the call graph as Graphviz text.
void EmitDot(const View& view, const EmitOptions& options, Output& out);

/// Writes the call graph laid out: as PNG or PDF if the extension says so, else as SVG.
void EmitGraph(const View& view, const EmitOptions& options, Output& out);

/// The SVG that EmitGraph writes, but with chains joined only on request. Each function outside a
/// chain is a `<g class="node">` whose `data-name` is its full name, and whose `data-function` is
/// its id.
std::string CallGraphSvg(const View& view, const EmitOptions& options);

/// `options` as `graph` takes them: chains are joined unless the user said otherwise.
EmitOptions ForGraphPicture(EmitOptions options);

/// Writes `svg`, as PNG or PDF if the extension says so.
void WriteGraphPicture(std::string svg, const EmitOptions& options, Output& out);

inline constexpr Thresholds kGraphThresholds{.node = 0.5, .edge = 0.1};

inline constexpr Emitter kDotEmitter{.name = "dot",
                                     .extensions = ".dot .gv",
                                     .summary = "call graph as Graphviz text",
                                     .thresholds = kGraphThresholds,
                                     .emit = EmitDot};

inline constexpr Emitter kGraphEmitter{.name = "graph",
                                       .summary = "call graph laid out as SVG, PNG or PDF",
                                       .thresholds = kGraphThresholds,
                                       .emit = EmitGraph};

}  // namespace fg
