#pragma once

#include "fgkit/emitter.h"

namespace fg {

/// One file that works offline: a timeline, and every view of whatever the reader picks in it, for
/// every metric.
void EmitHtml(const View& view, const EmitOptions& options, Output& out);

Detail HtmlDetail(const EmitOptions& options);

inline constexpr Emitter kHtmlEmitter{.name = "html",
                                      .extensions = ".html .htm",
                                      .summary = "one-file report",
                                      .emit = EmitHtml,
                                      .detail = HtmlDetail};

}  // namespace fg
