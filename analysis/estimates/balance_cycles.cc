#include "analysis/estimates/balance_cycles.h"

#include <algorithm>
#include <utility>

#include "analysis/estimates/max_flow.h"
#include "base/apportion.h"

namespace fg {
namespace {

using Arc = CostFlow::Arc;
using Node = CostFlow::Node;

/// Lowering a call moves its caller's shortfall on to its callee, so this is a matter of moving
/// shortfalls along calls until they meet a surplus. A way exists if the costs are those of a real
/// run: its stacks, with their loops cut out, are a balanced flow that exceeds no recorded cost.
class CycleBalancer {
 public:
  CycleBalancer(CostFlow& flow, std::vector<WideCost> shortfalls, std::vector<bool> entered,
                const std::vector<bool>& spared)
      : flow_(flow),
        spared_(spared),
        components_(flow),
        shortfalls_(std::move(shortfalls)),
        roots_(std::move(entered)),
        open_(flow.self.size()),
        network_(flow.self.size()) {}

  void Run() {
    std::vector<Node> members = ChooseMembers();
    if (members.empty()) return;
    const std::vector<WideCost> own_shortfalls = shortfalls_;
    SettleDeadEnds(members);
    std::erase_if(members, [this](Node node) -> bool { return !open_[node]; });
    for (Arc& arc : flow_.arcs) {
      if (!IsOpen(arc)) continue;
      calls_.emplace_back(&arc, network_.AddLink(arc.caller, arc.callee, 0));
    }
    MoveShortfalls(members);
    for (const auto& [arc, link] : calls_) arc->cost -= network_.Carried(link);
    ReturnStranded(own_shortfalls);
  }

 private:
  /// The members of the cycles to balance, each of which then has a root. A surplus shows that a
  /// cycle's costs overlap; its likeliest root is the caller of its costliest call.
  std::vector<Node> ChooseMembers() {
    std::vector<const Arc*> costliest(components_.size());
    for (const Arc& arc : flow_.arcs) {
      const Arc*& best = costliest[components_.Of(arc.caller)];
      if (components_.InCycle(arc) && (best == nullptr || arc.cost > best->cost)) best = &arc;
    }
    std::vector<Node> chosen;
    for (std::uint32_t cycle = 0; cycle < components_.size(); ++cycle) {
      if (costliest[cycle] == nullptr) continue;
      const auto members = components_.Members(cycle);
      if (std::ranges::none_of(members, [this](Node node) -> bool { return roots_[node]; })) {
        if (std::ranges::none_of(members, [this](Node node) { return shortfalls_[node] < 0; })) {
          continue;
        }
        roots_[costliest[cycle]->caller] = true;
      }
      for (const Node member : members) open_[member] = true;
      chosen.insert(chosen.end(), members.begin(), members.end());
    }
    return chosen;
  }

  bool IsOpen(const Arc& arc) const {
    return open_[arc.caller] && open_[arc.callee] && components_.InCycle(arc);
  }

  /// A member that is short by all that its calls could be lowered must lose them whole, and can
  /// take on no shortfall from its callers, which may leave those no choice either. A search for
  /// paths would find the same, but only after trying every other way.
  void SettleDeadEnds(const std::vector<Node>& members) {
    std::vector<WideCost> room(open_.size());
    for (const Arc& arc : flow_.arcs) {
      if (IsOpen(arc)) room[arc.caller] += arc.cost;
    }
    const ArcIndex calls = ArcIndex::ByCaller(flow_);
    const ArcIndex callers = ArcIndex::ByCallee(flow_);
    for (std::vector<Node> pending = members; !pending.empty();) {
      const Node node = pending.back();
      pending.pop_back();
      if (!open_[node] || roots_[node] || shortfalls_[node] < room[node]) continue;
      for (const std::uint32_t i : calls[node]) {
        Arc& arc = flow_.arcs[i];
        if (!IsOpen(arc)) continue;
        emptied_.emplace_back(&arc, arc.cost);
        shortfalls_[arc.callee] += std::exchange(arc.cost, 0);
        pending.push_back(arc.callee);
      }
      for (const std::uint32_t i : callers[node]) {
        const Arc& arc = flow_.arcs[i];
        if (!IsOpen(arc)) continue;
        room[arc.caller] -= arc.cost;
        pending.push_back(arc.caller);
      }
      open_[node] = false;
    }
  }

  /// A shortfall that left a dead end and met no surplus goes back, since it is a root's cost.
  void ReturnStranded(const std::vector<WideCost>& own_shortfalls) {
    std::vector<WideCost> left = Shortfalls(flow_);
    for (auto call = emptied_.rbegin(); call != emptied_.rend(); ++call) {
      Arc& arc = *call->first;
      if (roots_[arc.callee]) continue;
      const WideCost stranded = left[arc.callee] - ClampCost(own_shortfalls[arc.callee]);
      arc.cost = std::min(ClampCost(stranded), call->second);
      left[arc.callee] -= arc.cost;
      left[arc.caller] += arc.cost;
    }
  }

  MaxFlow::LinkId AddShortfall(Node node) {
    return network_.AddLink(network_.source(), node, ClampCost(shortfalls_[node]));
  }

  /// At once, a move would empty the first calls that it meets. So all calls may be lowered by a
  /// growing share of their cost, and those of spared nodes only after the others. In a large
  /// cycle, the long paths wait until the share is whole.
  void MoveEvenly() {
    constexpr int kShares = 8;
    constexpr std::size_t kStepsPerShare = 200'000;
    const int passes = 1 + static_cast<int>(kStepsPerShare / (calls_.size() + 1));
    for (int round = 1; round <= (spared_.empty() ? 1 : 2) * kShares; ++round) {
      for (const auto& [arc, link] : calls_) {
        const bool is_spared = !spared_.empty() && (spared_[arc->caller] || spared_[arc->callee]);
        const int shares = std::clamp(is_spared ? round - kShares : round, 0, kShares);
        network_.SetCapacity(link, ClampCost(WideCost{arc->cost} * shares / kShares));
      }
      network_.Move(round % kShares == 0 ? INT32_MAX : passes);
    }
  }

  /// Surpluses go to the other members first, then to roots. Roots take on what is still short.
  void MoveShortfalls(const std::vector<Node>& members) {
    std::vector<Node> roots;
    for (const Node node : members) {
      if (shortfalls_[node] < 0) {
        network_.AddLink(node, network_.sink(), ClampCost(-shortfalls_[node]));
      }
      if (roots_[node]) {
        roots.push_back(node);
      } else if (shortfalls_[node] > 0) {
        AddShortfall(node);
      }
    }
    MoveEvenly();

    std::vector<MaxFlow::LinkId> of_roots(roots.size());
    std::ranges::transform(roots, of_roots.begin(), [this](Node n) { return AddShortfall(n); });
    MoveEvenly();

    for (const MaxFlow::LinkId link : of_roots) network_.SetCapacity(link, 0);
    for (const Node root : roots) network_.AddLink(root, network_.sink(), INT64_MAX);
    MoveEvenly();
  }

  CostFlow& flow_;
  const std::vector<bool>& spared_;
  Components components_;
  std::vector<WideCost> shortfalls_;
  std::vector<bool> roots_;
  std::vector<bool> open_;  // The members whose calls may yet be lowered.
  MaxFlow network_;
  std::vector<std::pair<Arc*, MaxFlow::LinkId>> calls_;
  std::vector<std::pair<Arc*, std::int64_t>> emptied_;  // At dead ends, with the cost they had.
};

}  // namespace

void BalanceCycles(CostFlow& flow, const std::vector<bool>& entered,
                   const std::vector<bool>& spared) {
  std::vector<WideCost> shortfalls = Shortfalls(flow);
  for (Node node = 0; node < entered.size(); ++node) {
    if (entered[node] || shortfalls[node] < 0) {
      return CycleBalancer(flow, std::move(shortfalls), entered, spared).Run();
    }
  }
}

}  // namespace fg
