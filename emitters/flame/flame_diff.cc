#include "emitters/flame/flame_diff.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <string_view>

namespace fg {
namespace {

/// The size of the step in which costs are stored: whole numbers stay whole, and means keep about
/// nine digits of the total.
double ChooseStep(const FlameDiff& diff) {
  double sum = 0;
  bool whole_numbers = true;
  for (const FlameDiffNode& node : diff.nodes) {
    if (node.before == 0 && node.after == 0) continue;
    sum += std::max({node.before, node.after, 0.0});
    whole_numbers &= node.before == std::floor(node.before) && node.after == std::floor(node.after);
  }
  if (sum == 0 || (whole_numbers && sum < 0x1p53)) return 1;
  return std::pow(10.0, std::floor(std::log10(sum)) - 9);
}

/// As FlameTree::name_totals. Functions of one name are in different programs, so their costs add.
std::vector<std::int64_t> TotalsOf(const FlameDiff& diff, double Change::*side, double step) {
  if (diff.totals.empty()) return {};
  absl::flat_hash_map<std::string_view, double> by_text;
  for (std::size_t i = 0; i < diff.totals.size(); ++i)
    by_text[diff.names[i].text] += diff.totals[i].*side;
  std::vector<std::int64_t> totals{0};
  for (const FlameName& name : diff.names)
    totals.push_back(std::llround(std::clamp(by_text[name.text] / step, 0.0, 0x1p53)));
  return totals;
}

}  // namespace

FlameTree MakeFlameTree(const FlameDiff& diff, FlameSide side) {
  FlameTree tree;
  tree.metric = diff.metric;
  tree.value_scale = ChooseStep(diff);
  tree.only_shares = diff.shares;
  tree.caption = diff.caption;
  tree.program = diff.program;
  tree.headline = diff.headline;
  tree.names.insert(tree.names.end(), diff.names.begin(), diff.names.end());
  const auto steps = [&](double cost) -> std::int64_t {
    // Most frames have no self cost, and llround is a call.
    return cost > 0 ? std::llround(std::min(cost / tree.value_scale, 0x1p53)) : 0;
  };

  tree.nodes.resize(std::max<std::size_t>(diff.nodes.size(), 1));
  const VerdictWords words(diff.metric);
  std::vector<FlameChange> changes(tree.nodes.size());
  for (std::size_t i = diff.nodes.size(); i-- > 0;) {
    const FlameDiffNode& node = diff.nodes[i];
    FlameChange& change = changes[i];
    change.before += change.self_before = steps(node.before);
    change.after += change.self_after = steps(node.after);
    change.margin = steps(node.margin);
    change.verdict = node.verdict;
    change.words = words;
    change.on_both_sides = node.on_both_sides;
    const std::int64_t before = side == FlameSide::kAfter ? 0 : change.self_before;
    const std::int64_t after = side == FlameSide::kBefore ? 0 : change.self_after;
    tree.nodes[i].self = std::max(before, after);
    if (i == 0) break;
    tree.nodes[i].parent = node.parent;
    tree.nodes[i].name = node.name + 1;
    changes[node.parent].before += change.before;
    changes[node.parent].after += change.after;
  }
  tree.SumTotals();
  const auto shown = side == FlameSide::kBefore ? &Change::before : &Change::after;
  tree.name_totals = TotalsOf(diff, shown, tree.value_scale);
  if (side != FlameSide::kDifference) return tree;
  tree.name_totals_before = TotalsOf(diff, &Change::before, tree.value_scale);
  tree.changes = std::move(changes);
  return tree;
}

}  // namespace fg
