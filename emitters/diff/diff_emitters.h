#pragma once

#include "analysis/diff/comparison.h"
#include "analysis/diff/ranking.h"
#include "analysis/diff/selection.h"
#include "base/output.h"
#include "emitters/top_options.h"
#include "fgkit/changes.h"

namespace fg {

struct EmitOptions;

inline Table<FunctionId, bool> KeptFunctions(const DiffView& view) {
  return ChooseFunctions(view.diff.comparison(), view.thresholds.node, view.node_count.value_or(0));
}

enum class Audience : std::uint8_t { kPeople, kPrograms };

/// The kept functions, in the order that the user asked for.
inline std::vector<const FunctionDiff*> RankedFunctions(const DiffView& view, const TopOptions& top,
                                                        Audience audience) {
  const Ranking by_self =
      top.sorted || audience == Audience::kPrograms ? Ranking::kSelf : Ranking::kOwnFirst;
  return RankChanges(view.diff.comparison(),
                     top.order == TopOrder::kInclusive ? Ranking::kInclusive : by_self,
                     KeptFunctions(view));
}

void EmitDiffTable(const DiffView& view, const EmitOptions& options, Output& out);
void EmitDiffJson(const DiffView& view, const EmitOptions& options, Output& out);
void EmitDiffFolded(const DiffView& view, const EmitOptions& options, Output& out);
void EmitDiffFlame(const DiffView& view, const EmitOptions& options, Output& out);
void EmitDiffDot(const DiffView& view, const EmitOptions& options, Output& out);
void EmitDiffGraph(const DiffView& view, const EmitOptions& options, Output& out);
void EmitDiffReport(const DiffView& view, const EmitOptions& options, Output& out);

}  // namespace fg
