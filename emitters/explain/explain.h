#pragma once

#include "analysis/explain/explain.h"
#include "fgkit/emitter.h"

namespace fg {

/// The findings of a view, with the options' rules, and commands that name its inputs.
explain::Explanation ExplanationOf(const View& view, const EmitOptions& options);

/// Says what is slow and why, as text or Markdown.
void EmitExplain(const View& view, const EmitOptions& options, Output& out);
void EmitExplainJson(const View& view, const EmitOptions& options, Output& out);

constexpr Detail ExplainDetail(const EmitOptions& /*options*/) { return explain::kDetail; }

inline constexpr Emitter kExplainEmitter{.name = "explain",
                                         .summary = "what is slow, and why; Markdown for .md",
                                         .emit = EmitExplain,
                                         .detail = ExplainDetail};

inline constexpr Emitter kExplainJsonEmitter{.name = "explain-json",
                                             .summary = "the same, for scripts",
                                             .emit = EmitExplainJson,
                                             .detail = ExplainDetail};

}  // namespace fg
