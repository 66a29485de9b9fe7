#include "analysis/diff/run.h"

#include <cmath>
#include <utility>

namespace fg {

std::pair<const Profile&, FunctionId> Run::Locate(FunctionId function) const {
  if (packed) return {pool->tables(), packed->functions[function]};
  return {profile(), function};
}

Cost Run::CostOf(std::int64_t stored, std::int64_t samples) const {
  const double value = stored * scale;
  const bool counted = sampling == Sampling::kRecorded && samples > 0;
  const double weight = counted ? std::abs(value) / samples : sample_weight * scale;
  return {.value = value, .variance = std::abs(value) * weight};
}

void SumSubtrees(Run& run) {
  if (run.packed || !run.profile().has_stacks()) return;
  const Stacks& stacks = run.profile().stacks();
  run.subtrees = Table<StackId, Cost>(stacks.nodes.size());
  run.ForEachSample(stacks,
                    [&](const Sample& sample, Cost cost) { run.subtrees[sample.stack] += cost; });
  for (auto i = static_cast<std::uint32_t>(stacks.nodes.size() - 1); i > 0; --i) {
    run.subtrees[stacks.nodes[StackId{i}].parent] += run.subtrees[StackId{i}];
  }
}

void FindSharedLeaves(Run& run) {
  if (run.packed || !run.profile().has_stacks()) return;
  Table<FrameId, FunctionId> of_frame;
  for (const Frame& frame : run.profile().frames)
    of_frame.Add(run.shared_functions[frame.function]);
  const auto& nodes = run.profile().stacks().nodes;
  run.shared_leaves = Table<StackId, FunctionId>(nodes.size(), kNoFunction);
  for (const StackId stack : nodes.ids()) {
    if (stack != kRootStack) run.shared_leaves[stack] = of_frame[nodes[stack].frame];
  }
}

void Pack(Run& run, const std::shared_ptr<ProfilePool>& pool) {
  Profile shell = run.profile();
  run.view.profile = nullptr;
  run.packed = pool->Pack(shell);
  run.pool = pool;
  // The filters have had their use of it.
  shell.stacks().timeline = std::vector<Moment>();
  run.view.profile = std::make_shared<const Profile>(std::move(shell));
}

std::shared_ptr<const Run> Open(const Run& run, Opening opening) {
  if (!run.packed) return {std::shared_ptr<const Run>(), &run};
  auto whole = std::make_shared<Run>(run);
  whole->view.profile =
      std::make_shared<const Profile>(run.pool->Unpack(run.profile(), *run.packed));
  whole->packed = nullptr;
  if (opening == Opening::kSubtrees) {
    SumSubtrees(*whole);
    if (!run.shared_functions.empty()) FindSharedLeaves(*whole);
  }
  return whole;
}

}  // namespace fg
