#include "emitters/listing/place_costs.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/checked.h"
#include "model/metrics.h"
#include "model/stack_tree.h"

namespace fg {
namespace {

// Sums costs, and asks for each frame's place only once.
class PlaceSums {
 public:
  struct Place {
    PlaceCost cost;
    std::size_t on_stack = 0;
  };

  PlaceSums(const Profile& profile, const PlaceOf& place_of)
      : profile_(profile),
        place_of_(place_of),
        numbers_(profile.frames.size(), {kUnasked, kUnasked}) {}

  /// Valid until the next call.
  Place* At(FrameId frame, bool calling) {
    std::size_t& number = numbers_[frame][calling ? 1 : 0];
    if (number == kUnasked) number = place_of_(profile_.frames[frame], calling).value_or(kNowhere);
    if (number == kNowhere) return nullptr;
    if (number >= places_.size()) places_.resize(number + 1);
    return &places_[number];
  }

  void AddSelf(FrameId frame, std::int64_t value) {
    Place* const place = value == 0 ? nullptr : At(frame, false);
    if (place == nullptr) return;
    place->cost.self += value;
    if (place->on_stack == 0) place->cost.total += value;
  }

  std::vector<PlaceCost> Costs() const {
    std::vector<PlaceCost> costs;
    costs.reserve(places_.size());
    for (const Place& place : places_) costs.push_back(place.cost);
    return costs;
  }

 private:
  static constexpr std::size_t kUnasked = SIZE_MAX;
  static constexpr std::size_t kNowhere = SIZE_MAX - 1;

  const Profile& profile_;
  const PlaceOf& place_of_;
  Table<FrameId, std::array<std::size_t, 2>> numbers_;
  std::vector<Place> places_;
};

bool InKernel(const Profile& profile, FrameId frame) {
  const Function& function = profile.functions[profile.frames[frame].function];
  return profile.modules[function.module].kind == ModuleKind::kKernel;
}

void SumStacks(const Profile& profile, MetricId metric, PlaceSums& sums) {
  const Table<StackId, StackNode>& nodes = profile.stacks().nodes;
  Table<StackId, std::int64_t> self(nodes.size());
  for (const Sample& sample : profile.stacks().samples) {
    if (sample.metric == metric) self[sample.stack] += sample.value;
  }
  Table<StackId, std::int64_t> total = self;
  for (auto i = static_cast<std::uint32_t>(nodes.size()); i-- > 1;) {
    total[nodes[StackId{i}].parent] += total[StackId{i}];
  }

  const auto place_of_caller = [&](StackId id) -> PlaceSums::Place* {
    const StackNode& node = nodes[id];
    if (node.parent == kRootStack || total[id] == 0) return nullptr;
    const FrameId caller = nodes[node.parent].frame;
    return sums.At(caller, IsCall(profile, caller, node.frame));
  };
  StackChildren(nodes).Walk(
      [&](StackId id) {
        PlaceSums::Place* const place = place_of_caller(id);
        if (place != nullptr && place->on_stack++ == 0) place->cost.total += total[id];
        sums.AddSelf(nodes[id].frame, self[id]);
      },
      [&](StackId id) {
        if (PlaceSums::Place* place = place_of_caller(id)) --place->on_stack;
      });
}

void SumEdges(const Profile& profile, MetricId metric, PlaceSums& sums) {
  const Edges& edges = profile.edges();
  for (const Edges::FrameCost& cost : edges.frame_costs) {
    if (cost.metric == metric) sums.AddSelf(cost.frame, cost.value);
  }
  // The recorded costs of recursive calls contain one another, and can add up to any amount.
  const std::int64_t most = TotalOf(profile, metric);
  for (const Edges::FrameCost& cost : edges.call_site_costs) {
    PlaceSums::Place* const place = cost.metric == metric ? sums.At(cost.frame, false) : nullptr;
    if (place != nullptr && cost.value > 0 && place->cost.total < most) {
      place->cost.total = std::min(most, CheckedAdd(place->cost.total, std::min(most, cost.value)));
    }
  }
}

}  // namespace

bool IsCall(const Profile& profile, FrameId caller, FrameId callee) {
  return !profile.frames[callee].inlined && InKernel(profile, callee) == InKernel(profile, caller);
}

std::vector<PlaceCost> CostsByPlace(const View& view, const PlaceOf& place_of) {
  PlaceSums sums(*view.profile, place_of);
  if (view.profile->has_stacks()) {
    SumStacks(*view.profile, view.metric, sums);
  } else {
    SumEdges(*view.profile, view.metric, sums);
  }
  return sums.Costs();
}

std::vector<FunctionCost> CostsByFunction(const View& view,
                                          const std::function<bool(FunctionId)>& wanted) {
  std::vector<FunctionCost> costs;
  for (const CallGraph::Node& node : WholeGraphOf(view).nodes) {
    if (node.inclusive != 0 && wanted(node.function)) {
      costs.push_back({node.function, node.self, node.inclusive});
    }
  }
  std::ranges::stable_sort(costs, [](const FunctionCost& a, const FunctionCost& b) {
    return std::tie(a.self, a.total) > std::tie(b.self, b.total);
  });
  return costs;
}

}  // namespace fg
