#include "emitters/diff/diff_flame.h"

#include "analysis/diff/stack_diff.h"
#include "analysis/labels.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "emitters/diff/headline.h"
#include "emitters/diff/words.h"
#include "emitters/emit_options.h"
#include "emitters/flame/flame.h"
#include "emitters/title.h"

namespace fg {
namespace {

std::vector<FlameName> NamesOf(const Catalog& catalog) {
  const Profile& tables = catalog.tables();
  const auto paths = SharedModulePaths(tables);
  std::vector<FlameName> names;
  names.reserve(tables.functions.size());
  for (const FunctionId id : tables.functions.ids()) {
    names.push_back({.text = FunctionLabel(catalog.view, id),
                     .module_path = paths[tables.functions[id].module],
                     .kind = KindOfFunction(tables, id),
                     .is_code = !catalog.entries[id].is_command});
  }
  return names;
}

bool IsOnBothSides(const Comparison& comparison, FunctionId function) {
  if (function == kNoFunction) return false;
  const Change& cost = comparison.functions[function].inclusive;
  return cost.before != 0 && cost.after != 0;
}

}  // namespace

FlameDiff MakeFlameDiff(const DiffView& view, const EmitOptions& options, std::size_t most_shown) {
  if (options.flame.order == FlameOrder::kTime) {
    throw UsageError("a diff has no order in time, so it cannot be drawn as a flame chart");
  }
  const Comparison& comparison = view.diff.comparison();
  FlameDiff diff{.metric = comparison.metric(),
                 .caption = DiffCaption(view),
                 .shares = comparison.options.normalize,
                 .program = ProgramOf(comparison.runs.back().profile()),
                 .headline = DiffHeadline(view)};
  StackDiff stacks;
  ParallelFor(2, comparison.options.jobs, [&](std::size_t task) {
    if (task == 0)
      stacks = DiffStacks(comparison, KeptFunctions(view),
                          {.reverse = options.flame.reverse, .pools = true}, most_shown);
    if (task == 1) diff.names = NamesOf(comparison.catalog);
  });
  if (stacks.estimated) diff.caption.back() += " · stacks estimated from call graphs";
  if (options.flame.reverse) diff.caption.back() += " · merged from the leaves";
  for (const FunctionDiff& function : comparison.functions)
    diff.totals.push_back(function.inclusive);
  diff.nodes.reserve(stacks.nodes.size());
  for (const StackDiff::Node& node : stacks.nodes) {
    diff.nodes.push_back({.parent = node.parent,
                          .name = node.function == kNoFunction ? 0 : Index(node.function),
                          .before = node.self.before,
                          .after = node.self.after,
                          .verdict = node.verdict,
                          .margin = node.margin,
                          .on_both_sides = IsOnBothSides(comparison, node.function)});
  }
  return diff;
}

void EmitDiffFlame(const DiffView& view, const EmitOptions& options, Output& out) {
  const FlameTree tree = MakeFlameTree(MakeFlameDiff(view, options, kMostFlameFrames));
  WriteFlame(tree, options, out);
}

}  // namespace fg
