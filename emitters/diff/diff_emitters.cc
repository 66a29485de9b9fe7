#include "emitters/diff/diff_emitters.h"

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "base/text.h"
#include "emitters/dot/dot.h"
#include "fgkit/emitter.h"

namespace fg {

std::span<const DiffEmitter> DiffEmitters() {
  constexpr bool kStacks = true;
  static constexpr auto kEmitters = std::to_array<DiffEmitter>({
      {"flame", ".svg .png .pdf", "differential flame graph", EmitDiffFlame, {}, kStacks},
      {"dot", ".dot .gv", "call graph as Graphviz text", EmitDiffDot, kGraphThresholds},
      {"graph", "", "the same, laid out as SVG, PNG or PDF", EmitDiffGraph, kGraphThresholds},
      {"top", ".txt .md .csv", "ranked table of changes", EmitDiffTable},
      {"json", ".json", "every function's costs and verdict, for scripts", EmitDiffJson},
      {"folded",
       ".folded .collapsed",
       "stacks with two counts, before and after",
       EmitDiffFolded,
       {},
       kStacks},
      {"html",
       ".html",
       "one-file report: before, after and the difference",
       EmitDiffReport,
       {},
       kStacks},
  });
  return kEmitters;
}

const DiffEmitter& FindDiffEmitter(std::string_view name) {
  const auto found = std::ranges::find(DiffEmitters(), name, &DiffEmitter::name);
  if (found != DiffEmitters().end()) return *found;
  std::vector<std::string_view> names;
  std::ranges::transform(DiffEmitters(), std::back_inserter(names), &DiffEmitter::name);
  throw UnknownChoice("output type for a diff", name, names);
}

const DiffEmitter* DiffEmitterForFile(std::string_view path) {
  const std::string extension = ExtensionOf(path);
  for (const DiffEmitter& emitter : DiffEmitters()) {
    if (std::ranges::count(SplitWords(emitter.extensions), extension) > 0) return &emitter;
  }
  const Emitter* single = EmitterForFile(path);
  return single == nullptr ? nullptr : &FindDiffEmitter(single->name);
}

}  // namespace fg
