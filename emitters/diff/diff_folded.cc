#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/diff/stack_diff.h"
#include "analysis/labels.h"
#include "emitters/diff/diff_emitters.h"
#include "emitters/diff/numbers.h"
#include "emitters/emit_options.h"
#include "emitters/folded.h"
#include "model/facts.h"
#include "model/stack_tree.h"

namespace fg {
namespace {

/// The frames as they are written, in sorted order. Functions that read the same share one.
struct Spellings {
  Table<FrameId, std::string> texts;
  Table<FunctionId, FrameId> of_function;
};

Spellings Spell(const Catalog& catalog) {
  Table<FunctionId, std::string> labels = FunctionLabels(catalog.view);
  std::map<std::string_view, FrameId> sorted;
  for (const FunctionId id : labels.ids()) {
    labels[id] = FoldedName(labels[id]);
    const ModuleKind origin = catalog.tables().functions[id].origin;
    if (origin == ModuleKind::kKernel) labels[id] += SuffixOf(FrameMark::kKernel);
    if (origin == ModuleKind::kJit) labels[id] += SuffixOf(FrameMark::kJit);
    if (catalog.entries[id].is_command) std::ranges::replace(labels[id], ' ', '_');
    sorted[labels[id]];
  }
  Spellings spellings;
  for (auto& [text, frame] : sorted) frame = spellings.texts.Add(std::string(text));
  for (const std::string& label : labels) spellings.of_function.Add(sorted.at(label));
  return spellings;
}

}  // namespace

void EmitDiffFolded(const DiffView& view, const EmitOptions& options, Output& out) {
  const Comparison& comparison = view.diff.comparison();
  const StackDiff diff =
      DiffStacks(comparison, KeptFunctions(view), {.reverse = options.flame.reverse});
  if (diff.estimated) options.note("the stacks are estimated from call graphs");
  if (comparison.options.normalize) options.note("shares: each run is scaled to the total after");

  const Spellings spellings = Spell(comparison.catalog);
  StackTree tree;
  std::vector<StackId> places(diff.nodes.size(), kRootStack);
  Table<StackId, Sides<double>> costs(diff.nodes.size());
  for (std::size_t i = 1; i < diff.nodes.size(); ++i) {
    const StackDiff::Node& node = diff.nodes[i];
    places[i] = tree.Add(places[node.parent], spellings.of_function[node.function]);
    for (const Side side : kSides) costs[places[i]][side] += node.self[side];
  }

  const auto& nodes = tree.nodes();
  StackChildren children(nodes);
  for (const StackId parent : nodes.ids()) {
    std::ranges::sort(children.Of(parent), {}, [&](StackId stack) { return nodes[stack].frame; });
  }
  std::string path;
  children.Walk(
      [&](StackId stack) {
        path.append(";").append(spellings.texts[nodes[stack].frame]);
        const Sides<double>& cost = costs[stack];
        if (cost.before == 0 && cost.after == 0) return;
        out.Write(std::string_view(path).substr(1));
        out.Print(" {} {}\n", PlainCost(cost.before, comparison.metric()),
                  PlainCost(cost.after, comparison.metric()));
      },
      [&](StackId stack) {
        path.resize(path.size() - spellings.texts[nodes[stack].frame].size() - 1);
      });
}

}  // namespace fg
