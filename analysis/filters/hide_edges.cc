#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "analysis/estimates/edges_flow.h"
#include "analysis/filters/edges.h"
#include "analysis/filters/flow.h"
#include "analysis/filters/stacks.h"
#include "base/apportion.h"
#include "model/edges_builder.h"

namespace fg {
namespace {

using Node = CostFlow::Node;

constexpr Node kNobody = UINT32_MAX;
// A cost is split into at most one part for each such share of the total that it holds. This bounds
// the work where thousands of callers share thousands of hidden functions.
constexpr std::int64_t kFinestShare = 100'000;
// Real programs stay well under this many parcels. Past it, they are dealt in turn instead of in
// proportion, which keeps every total and takes linear time.
constexpr std::size_t kMostSharedParcels = 3'000'000;

/// The part of a hidden node's cost that is spent for one caller that stays, or for kNobody.
struct Parcel {
  Node owner = kNobody;
  std::int64_t cost = 0;
};

/// What the owners of one hidden node have yet to be charged.
class Debts {
 public:
  Debts(std::vector<Parcel> parcels, std::int64_t grain) : grain_(grain) {
    std::ranges::sort(parcels, {}, &Parcel::owner);
    for (const Parcel& parcel : parcels) {
      if (left_.empty() || left_.back().owner != parcel.owner) left_.push_back({parcel.owner});
      left_.back().cost = ClampCost(WideCost{left_.back().cost} + parcel.cost);
    }
    if (left_.empty()) left_.emplace_back();
    std::ranges::stable_sort(left_, std::greater<>(), &Parcel::cost);
    largest_ = left_.front();
  }

  bool is_shared() const { return left_.size() > 1; }

  /// Splits `cost` among the owners. No cost goes to the largest owner, or to all if none has any.
  std::vector<Parcel> Charge(std::int64_t cost) {
    if (cost == 0 && largest_.cost == 0) return left_;
    while (first_ < left_.size() && left_[first_].cost <= 0) ++first_;
    if (cost <= 0 || first_ == left_.size()) return {{largest_.owner, cost}};

    const std::int64_t most_parts = grain_ == 0 ? INT64_MAX : cost / grain_;
    std::vector<std::int64_t> weights;
    WideCost covered = 0;
    for (std::size_t i = first_; i < left_.size(); ++i) {
      if (covered >= cost && std::ssize(weights) >= most_parts) break;
      weights.push_back(std::max<std::int64_t>(left_[i].cost, 0));
      covered += weights.back();
    }
    const std::vector<std::int64_t> shares = Apportion(cost, weights);
    std::vector<Parcel> parts;
    for (std::size_t i = 0; i < shares.size(); ++i) {
      left_[first_ + i].cost -= shares[i];
      if (shares[i] != 0) parts.push_back({left_[first_ + i].owner, shares[i]});
    }
    return parts;
  }

 private:
  std::vector<Parcel> left_;
  std::size_t first_ = 0;  // Those before it are used up.
  Parcel largest_;
  std::int64_t grain_;
};

/// Takes `cost` off the end of `parcels`.
std::vector<Parcel> TakeInTurn(std::vector<Parcel>& parcels, std::int64_t cost) {
  std::vector<Parcel> parts;
  while (cost > 0 && !parcels.empty()) {
    Parcel& last = parcels.back();
    parts.push_back({last.owner, std::min(cost, last.cost)});
    cost -= parts.back().cost;
    last.cost -= parts.back().cost;
    if (last.cost == 0) parcels.pop_back();
  }
  if (cost != 0) parts.push_back({parcels.empty() ? kNobody : parcels.back().owner, cost});
  return parts;
}

class Hider {
 public:
  Hider(Profile& profile, const FunctionSet& hidden, std::string_view placeholder)
      : profile_(profile), edges_(profile.edges()), placeholder_(placeholder) {
    for (const Edges::Node& node : edges_.nodes) {
      hidden_.push_back(hidden[node.function]);
      kept_.push_back(hidden_.back() ? NodeId{}
                                     : out_.AddNode(node.function, node.level, node.variant));
      if (!hidden_.back()) out_.AddOutsideCalls(kept_.back(), node.outside_calls);
    }
    for (const CallId id : edges_.calls.ids()) {
      const Edges::Call& call = edges_.calls[id];
      if (call.caller != call.callee) call_of_arc_.push_back(id);
      if (hidden_[Index(call.caller)] || hidden_[Index(call.callee)]) continue;
      out_.AddCall(kept_[Index(call.caller)], kept_[Index(call.callee)], call.count);
    }
    for (const Edges::FrameCost& cost : edges_.frame_costs) {
      if (hidden[profile.frames[cost.frame].function]) continue;
      out_.AddFrameCost(cost.frame, cost.metric, cost.value);
    }
    for (const Edges::FrameCost& cost : edges_.call_site_costs) {
      if (hidden[profile.frames[cost.frame].function]) continue;
      out_.AddCallSiteCost(cost.frame, cost.metric, cost.value);
    }
  }

  Edges Run() && {
    for (const MetricId metric : edges_.costs.ids()) {
      metric_ = metric;
      flow_ = FlowOf(edges_, metric);
      parcels_.assign(hidden_.size(), {});
      CopyKeptCosts();
      DealHiddenCosts();
    }
    return out_.Finish(edges_.costs.size());
  }

 private:
  void CopyKeptCosts() {
    const Edges::Costs& costs = edges_.costs[metric_];
    const auto inclusive = KnownInclusiveCosts(edges_, metric_, flow_);
    for (const NodeId id : edges_.nodes.ids()) {
      if (hidden_[Index(id)]) continue;
      out_.AddSelfCost(kept_[Index(id)], metric_, costs.self[id]);
      if (inclusive[id]) out_.AddInclusiveCost(kept_[Index(id)], metric_, *inclusive[id]);
    }
    if (IsFlat(edges_, metric_)) out_.SetSharedByCalls(metric_);
    profile_.info.estimated |= RestoreOverlaps(edges_, metric_, CostFlow(flow_), hidden_, flow_);
    for (const CostFlow::Arc& arc : flow_.arcs) {
      if (!hidden_[arc.caller]) PassOn({arc.caller, arc.cost}, arc.callee, std::nullopt);
    }
  }

  void DealHiddenCosts() {
    const std::vector<Node> order = CancelLoopsAmong(flow_, hidden_);
    const std::vector<std::int64_t> roots = RootCosts(flow_);
    const ArcIndex calls = ArcIndex::ByCaller(flow_);
    const std::int64_t total =
        std::accumulate(flow_.self.begin(), flow_.self.end(), std::int64_t{0});
    std::size_t shared = 0;
    for (auto node = order.rbegin(); node != order.rend(); ++node) {
      if (roots[*node] > 0) parcels_[*node].push_back({kNobody, roots[*node]});
      shared += parcels_[*node].size() * (calls[*node].size() + 1);
      if (shared > kMostSharedParcels) {
        DealInTurn(*node, calls[*node]);
        continue;
      }
      Debts debts(std::move(parcels_[*node]), std::max<std::int64_t>(total / kFinestShare, 0));
      // With one outlet, each caller's share is just what it put in.
      profile_.info.estimated |= debts.is_shared() && !calls[*node].empty();
      AddSelfCosts(debts.Charge(flow_.self[*node]));
      for (const std::uint32_t arc : calls[*node]) DealCall(arc, debts);
    }
  }

  void AddSelfCosts(const std::vector<Parcel>& parts) {
    for (const Parcel& part : parts) {
      if (part.cost != 0) out_.AddSelfCost(NodeOf(part.owner), metric_, part.cost);
    }
  }

  /// The heaviest call to a hidden node gets what the others leave, without copying it.
  void DealInTurn(Node node, std::span<const std::uint32_t> calls) {
    profile_.info.estimated = true;
    std::vector<Parcel> parcels = std::move(parcels_[node]);
    AddSelfCosts(TakeInTurn(parcels, flow_.self[node]));
    const CostFlow::Arc* heaviest = nullptr;
    for (const std::uint32_t index : calls) {
      const CostFlow::Arc& arc = flow_.arcs[index];
      if (hidden_[arc.callee] && arc.cost > (heaviest != nullptr ? heaviest->cost : 0))
        heaviest = &arc;
    }
    for (const std::uint32_t index : calls) {
      const CostFlow::Arc& arc = flow_.arcs[index];
      if (&arc == heaviest) continue;
      for (const Parcel& part : TakeInTurn(parcels, arc.cost))
        PassOn(part, arc.callee, std::nullopt);
    }
    if (heaviest == nullptr) return;
    std::vector<Parcel>& next = parcels_[heaviest->callee];
    if (next.size() < parcels.size()) next.swap(parcels);
    next.insert(next.end(), parcels.begin(), parcels.end());
  }

  void DealCall(std::uint32_t arc, Debts& debts) {
    const std::vector<Parcel> parts = debts.Charge(flow_.arcs[arc].cost);
    const Node callee = flow_.arcs[arc].callee;
    const std::optional<std::int64_t> count = edges_.calls[call_of_arc_[arc]].count;
    if (hidden_[callee] || !count || metric_ != profile_.info.default_metric) {
      for (const Parcel& part : parts) PassOn(part, callee, std::nullopt);
      return;
    }
    std::vector<std::int64_t> weights(parts.size());
    std::ranges::transform(parts, weights.begin(), &Parcel::cost);
    const std::vector<std::int64_t> counts = Apportion(std::max<std::int64_t>(*count, 0), weights);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      // A share of less than one call says nothing about how often it was made.
      PassOn(parts[i], callee, counts[i] > 0 ? std::optional(counts[i]) : std::nullopt);
    }
  }

  void PassOn(const Parcel& parcel, Node callee, std::optional<std::int64_t> count) {
    if (hidden_[callee]) {
      parcels_[callee].push_back(parcel);
    } else if (parcel.owner == kNobody) {
      out_.AddOutsideCalls(kept_[callee], count.value_or(0));
    } else {
      const CallId call = out_.AddCall(kept_[parcel.owner], kept_[callee], count);
      if (parcel.owner != callee) out_.AddCallCost(call, metric_, parcel.cost);
    }
  }

  NodeId NodeOf(Node owner) {
    if (owner != kNobody) return kept_[owner];
    if (!nobody_) {
      const FrameId frame = PlaceholderFrame(profile_, placeholder_);
      nobody_ = out_.AddNode(profile_.frames[frame].function);
    }
    return *nobody_;
  }

  Profile& profile_;
  const Edges& edges_;
  std::string_view placeholder_;
  EdgesBuilder out_;
  std::vector<bool> hidden_;
  std::vector<NodeId> kept_;  // By old node, the new one.
  std::optional<NodeId> nobody_;
  std::vector<CallId> call_of_arc_;

  MetricId metric_{};
  CostFlow flow_;
  std::vector<std::vector<Parcel>> parcels_;  // By hidden node.
};

}  // namespace

void HideInEdges(Profile& profile, const FunctionSet& hidden, std::string_view placeholder) {
  Edges edges = Hider(profile, hidden, placeholder).Run();
  profile.body = std::move(edges);
}

}  // namespace fg
