#pragma once

#include "fgkit/emitter.h"

namespace fg {

/// One file that works offline: the flame graph, the functions with their callers and callees, and
/// the call graph, for every metric.
void EmitHtml(const View& view, const EmitOptions& options, Output& out);

Detail HtmlDetail(const EmitOptions& options);

inline constexpr Emitter kHtmlEmitter{.name = "html",
                                      .extensions = ".html .htm",
                                      .summary = "one-file report",
                                      .emit = EmitHtml,
                                      .detail = HtmlDetail};

}  // namespace fg
