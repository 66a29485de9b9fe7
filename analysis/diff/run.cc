#include "analysis/diff/run.h"

#include <cmath>

namespace fg {

Cost Run::CostOf(std::int64_t stored, std::int64_t samples) const {
  const double value = stored * scale;
  const bool counted = sampling == Sampling::kRecorded && samples > 0;
  const double weight = counted ? std::abs(value) / samples : sample_weight * scale;
  return {.value = value, .variance = std::abs(value) * weight};
}

void SumSubtrees(Run& run) {
  if (!run.profile().has_stacks()) return;
  const Stacks& stacks = run.profile().stacks();
  run.subtrees = Table<StackId, Cost>(stacks.nodes.size());
  run.ForEachSample(stacks,
                    [&](const Sample& sample, Cost cost) { run.subtrees[sample.stack] += cost; });
  for (auto i = static_cast<std::uint32_t>(stacks.nodes.size() - 1); i > 0; --i) {
    run.subtrees[stacks.nodes[StackId{i}].parent] += run.subtrees[StackId{i}];
  }
}

}  // namespace fg
