#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "emitters/flame/flame_tree.h"

namespace fg {

/// Costs are means per run, in the metric's raw values.
struct FlameDiffNode {
  std::uint32_t parent = 0;
  std::uint32_t name = 0;
  double before = 0;  ///< Self cost.
  double after = 0;
  Verdict verdict = Verdict::kSame;  ///< Of the inclusive cost.
  double margin = 0;  ///< Half the width of the inclusive change's interval; 0 if it has none.
  bool on_both_sides = false;  ///< Its function is, even if this frame is not.
};

struct FlameDiff {
  Metric metric;
  std::vector<FlameName> names;
  /// The first is the root, whose name is not used. Each node comes after its parent.
  std::vector<FlameDiffNode> nodes;
  std::vector<std::string> caption;
  bool shares = false;   ///< Both sides were scaled to one total.
  std::string program;   ///< As in FlameTree.
  std::string headline;  ///< What changed most, in one sentence.
  /// For each name, its function's inclusive cost; or empty.
  std::vector<Change> totals;
};

enum class FlameSide : std::uint8_t { kDifference, kBefore, kAfter };

/// In the difference each stack is as wide as on the side where it costs more, so that both new
/// and vanished frames show.
FlameTree MakeFlameTree(const FlameDiff& diff, FlameSide side = FlameSide::kDifference);

}  // namespace fg
