#pragma once

#include <span>
#include <string_view>

#include "analysis/diff/comparison.h"
#include "analysis/diff/selection.h"
#include "base/output.h"

namespace fg {

struct EmitOptions;

/// What a diff's emitter draws.
struct DiffView {
  const Comparison& comparison;
  Thresholds thresholds;                  ///< What is under them on both sides is pruned.
  std::optional<std::size_t> node_count;  ///< As in View.

  [[nodiscard]] Table<FunctionId, bool> Kept() const {
    return ChooseFunctions(comparison, thresholds.node, node_count.value_or(0));
  }
};

/// One type of output for a comparison.
struct DiffEmitter {
  std::string_view name;
  std::string_view extensions;  ///< With spaces between them.
  std::string_view summary;
  void (*emit)(const DiffView& view, const EmitOptions& options, Output& out);
  Thresholds thresholds{};  ///< Where the user gives none.
  bool needs_stacks = false;
};

std::span<const DiffEmitter> DiffEmitters();

/// Throws UsageError, with a suggestion.
const DiffEmitter& FindDiffEmitter(std::string_view name);

/// The emitter that a file's name asks for, or null. Throws UsageError for the name of a type that
/// can hold only one profile.
const DiffEmitter* DiffEmitterForFile(std::string_view path);

void EmitDiffTable(const DiffView& view, const EmitOptions& options, Output& out);
void EmitDiffJson(const DiffView& view, const EmitOptions& options, Output& out);
void EmitDiffFolded(const DiffView& view, const EmitOptions& options, Output& out);
void EmitDiffFlame(const DiffView& view, const EmitOptions& options, Output& out);
void EmitDiffDot(const DiffView& view, const EmitOptions& options, Output& out);
void EmitDiffGraph(const DiffView& view, const EmitOptions& options, Output& out);
void EmitDiffReport(const DiffView& view, const EmitOptions& options, Output& out);

}  // namespace fg
