#include "analysis/estimates/unfold_parcels.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "base/apportion.h"

namespace fg {
namespace {

using Node = CostFlow::Node;

constexpr std::uint32_t kNoParcel = std::numeric_limits<std::uint32_t>::max();
constexpr std::int64_t kMostSplits = 10'000;

/// Part of a self cost on its way up, with the path that it has taken so far.
struct Parcel {
  std::int64_t cost = 0;
  std::uint32_t step = kNoParcel;
};

/// A link in a parcel's path, leading towards the leaf.
struct Step {
  Node node = kNoParcel;           // kNoParcel where the path forks into a bundle.
  std::uint32_t next = kNoParcel;  // A step, or else that bundle.
};

/// The smallest cost that is split off a parcel. Every parcel takes a step for each level that it
/// climbs, so in a graph thousands of levels deep they are larger and fewer.
std::int64_t Grain(const CostFlow& flow, std::span<const Node> callees_first) {
  constexpr std::int64_t kMostSteps = 10'000'000;
  const std::int64_t depth = LongestPath(flow, callees_first) + 1;
  WideCost total = 0;
  for (const std::int64_t self : flow.self) total += std::max<std::int64_t>(self, 0);
  const std::int64_t splits = std::clamp<std::int64_t>(kMostSteps / depth, 1, kMostSplits);
  return std::max<std::int64_t>(ClampCost((total + splits - 1) / splits), 1);
}

/// Deals the parcels of one node to its callers, each in proportion to its arc's cost.
class Dealer {
 public:
  struct Hand {
    std::vector<Parcel>* parcels = nullptr;
    std::int64_t weight = 0;
    std::int64_t owed = 0;
  };

  Dealer(std::vector<Hand> hands, std::int64_t grain) : hands_(std::move(hands)), grain_(grain) {
    std::ranges::stable_sort(hands_, std::greater(), &Hand::weight);
    for (const Hand& hand : hands_) weight_ += hand.weight;
  }

  void Deal(std::span<const Parcel> parcels) {
    SetQuotas(parcels);
    for (const Parcel& parcel : parcels) Split(parcel);

    std::ranges::stable_sort(loose_, std::greater(), &Parcel::cost);
    std::priority_queue<std::pair<std::int64_t, std::int64_t>> most_owed;
    for (std::size_t i = 0; i < hands_.size(); ++i) {
      most_owed.emplace(hands_[i].owed, -static_cast<std::int64_t>(i));
    }
    for (const Parcel& parcel : loose_) {
      const std::int64_t rank = most_owed.top().second;
      Hand& hand = hands_[static_cast<std::size_t>(-rank)];
      most_owed.pop();
      Give(hand, parcel);
      most_owed.emplace(hand.owed, rank);
    }
  }

 private:
  void SetQuotas(std::span<const Parcel> parcels) {
    WideCost sum = 0;
    for (const Parcel& parcel : parcels) sum += std::max<std::int64_t>(parcel.cost, 0);
    std::vector<std::int64_t> weights(hands_.size());
    std::ranges::transform(hands_, weights.begin(), &Hand::weight);
    const std::vector<std::int64_t> quotas = Apportion(ClampCost(sum), weights);
    for (std::size_t i = 0; i < hands_.size(); ++i) hands_[i].owed = quotas[i];
  }

  static void Give(Hand& hand, Parcel parcel) {
    hand.parcels->push_back(parcel);
    if (parcel.cost > 0) hand.owed -= parcel.cost;
  }

  /// Gives out the shares that are large enough, and leaves the rest loose, in grains.
  void Split(Parcel parcel) {
    if (parcel.cost / 2 < grain_) {
      loose_.push_back(parcel);
      return;
    }
    std::int64_t left = parcel.cost;
    for (Hand& hand : hands_) {
      auto share = static_cast<std::int64_t>(WideCost{parcel.cost} * hand.weight / weight_);
      if (share != left) share = std::min(share, left - grain_);  // A crumb cannot travel alone.
      if (share < grain_) break;
      Give(hand, {share, parcel.step});
      left -= share;
    }
    if (left > 0) Loosen({left, parcel.step});
  }

  void Loosen(Parcel parcel) {
    for (; parcel.cost / 2 >= grain_; parcel.cost -= grain_)
      loose_.push_back({grain_, parcel.step});
    loose_.push_back(parcel);
  }

  std::vector<Hand> hands_;
  std::int64_t grain_;
  WideCost weight_ = 0;
  std::vector<Parcel> loose_;
};

/// Joins the pieces of one parcel that were dealt to the same caller.
void JoinPieces(std::vector<Parcel>& parcels) {
  std::ranges::sort(parcels, {}, &Parcel::step);
  std::size_t kept = 0;
  for (const Parcel& parcel : parcels) {
    if (kept > 0 && parcels[kept - 1].step == parcel.step) {
      parcels[kept - 1].cost += parcel.cost;
    } else {
      parcels[kept++] = parcel;
    }
  }
  parcels.resize(kept);
}

class Unfolding {
 public:
  explicit Unfolding(CostFlow flow)
      : flow_(std::move(flow)),
        order_(CancelLoops(flow_)),
        root_costs_(RootCosts(flow_)),
        callers_(ArcIndex::ByCallee(flow_)),
        grain_(Grain(flow_, order_)),
        waiting_(flow_.self.size()) {
    FindTrunk();
    for (const Node node : order_) Lift(node);
    JoinPieces(arrived_);
  }

  void Report(const StackReceiver& receiver) const {
    std::vector<std::pair<Parcel, std::uint32_t>> pending;
    for (const Parcel& parcel : arrived_) pending.emplace_back(parcel, receiver.empty_stack);
    while (!pending.empty()) {
      auto [parcel, stack] = pending.back();
      pending.pop_back();
      for (; parcel.step != kNoParcel && steps_[parcel.step].node != kNoParcel;
           parcel.step = steps_[parcel.step].next) {
        stack = receiver.extend(stack, steps_[parcel.step].node);
      }
      if (parcel.step == kNoParcel) {
        receiver.charge(stack, parcel.cost);
        continue;
      }
      for (const Parcel& member : bundles_[steps_[parcel.step].next]) {
        pending.emplace_back(member, stack);
      }
    }
  }

 private:
  std::uint32_t AddStep(Node node, std::uint32_t next) {
    steps_.push_back({node, next});
    return static_cast<std::uint32_t>(steps_.size() - 1);
  }

  std::vector<Dealer::Hand> HandsOf(Node node) {
    std::vector<Dealer::Hand> hands;
    for (const std::uint32_t i : callers_[node]) {
      const CostFlow::Arc& arc = flow_.arcs[i];
      if (arc.cost > 0) hands.push_back({&waiting_[arc.caller], arc.cost});
    }
    if (root_costs_[node] > 0 || hands.empty()) hands.push_back({&arrived_, root_costs_[node]});
    return hands;
  }

  /// Marks the nodes from which only one path leads to the root. Nothing is split from there on.
  void FindTrunk() {
    on_trunk_.resize(order_.size());
    for (auto node = order_.rbegin(); node != order_.rend(); ++node) {
      const auto leads_to_trunk = [this](std::uint32_t i) {
        return flow_.arcs[i].cost == 0 || on_trunk_[flow_.arcs[i].caller];
      };
      on_trunk_[*node] =
          HandsOf(*node).size() == 1 && std::ranges::all_of(callers_[*node], leads_to_trunk);
    }
  }

  /// One parcel that stands for several, and must not be split.
  Parcel Tie(std::vector<Parcel> parcels) {
    std::int64_t cost = 0;
    for (const Parcel& parcel : parcels) cost += std::max<std::int64_t>(parcel.cost, 0);
    bundles_.push_back(std::move(parcels));
    return {cost, AddStep(kNoParcel, static_cast<std::uint32_t>(bundles_.size() - 1))};
  }

  /// Passes a node's own cost, and all that its callees passed up, on to its callers.
  void Lift(Node node) {
    std::vector<Parcel> parcels = std::exchange(waiting_[node], {});
    JoinPieces(parcels);
    if (flow_.self[node] != 0) parcels.push_back({flow_.self[node], kNoParcel});
    if (parcels.empty()) return;
    if (on_trunk_[node]) {
      parcels = {Tie(std::move(parcels))};
    } else {
      Bundle(parcels);
    }
    for (Parcel& parcel : parcels) parcel.step = AddStep(node, parcel.step);

    std::vector<Dealer::Hand> hands = HandsOf(node);
    if (hands.size() == 1) {
      hands[0].parcels->insert(hands[0].parcels->end(), parcels.begin(), parcels.end());
    } else {
      Dealer(std::move(hands), grain_).Deal(parcels);
    }
  }

  /// Where parcels are many, ties those that are far too small to split into ones that are still
  /// too small, so that the number on their way does not grow with the graph.
  void Bundle(std::vector<Parcel>& parcels) {
    constexpr std::size_t kFew = 64;
    if (parcels.size() <= kFew) return;
    const std::int64_t tiny = grain_ / 4;
    std::vector<Parcel> bundle;
    std::int64_t cost = 0;
    std::size_t kept = 0;
    for (const Parcel parcel : parcels) {
      if (parcel.cost >= tiny) {
        parcels[kept++] = parcel;
        continue;
      }
      bundle.push_back(parcel);
      cost += std::max<std::int64_t>(parcel.cost, 0);
      if (cost >= tiny || bundle.size() == kFew) {
        parcels[kept++] = Tie(std::exchange(bundle, {}));
        cost = 0;
      }
    }
    parcels.resize(kept);
    parcels.insert(parcels.end(), bundle.begin(), bundle.end());
  }

  CostFlow flow_;
  std::vector<Node> order_;
  std::vector<std::int64_t> root_costs_;
  ArcIndex callers_;
  std::int64_t grain_;
  std::vector<std::vector<Parcel>> waiting_;  // By node.
  std::vector<Parcel> arrived_;               // At the root.
  std::vector<bool> on_trunk_;
  std::vector<Step> steps_;
  std::vector<std::vector<Parcel>> bundles_;
};

}  // namespace

void UnfoldFlow(CostFlow flow, const StackReceiver& receiver) {
  Unfolding(std::move(flow)).Report(receiver);
}

}  // namespace fg
