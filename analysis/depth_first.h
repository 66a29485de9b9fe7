#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/profile.h"

namespace fg {

/// A sweep over so many stacks takes longer than starting a thread.
inline constexpr std::size_t kStacksWorthAThread = 50'000;

/// Walks a tree of stacks depth first, at nearly the speed of a sweep over an array.
///
/// Most stacks come right after their parents, in chains. Only the chains are put in order.
class DepthFirst {
 public:
  using Costs = Table<StackId, std::int64_t>;  ///< Of each stack with all that it calls.

  explicit DepthFirst(const Table<StackId, StackNode>& nodes);

  /// More than any depth.
  std::size_t depths() const { return depths_; }

  /// Into how many parts the walk is cut, for threads to share.
  std::size_t parts() const { return parts_; }

  /// Calls `visit(stack, frame, depth, cost)` for each stack of one part but the root, whose depth
  /// is zero. The last stack visited at each lower depth is one of its callers. Callers that belong
  /// to an earlier part are visited again, with no cost.
  template <typename Visit>
  void Walk(std::size_t part, const Costs& costs, Visit visit) const {
    constexpr std::size_t kLookAhead = 8;
    const StackNode* const nodes = &nodes_[kRootStack];
    const std::int64_t* const cost_of = &costs[kRootStack];
    const std::size_t first = chains_.size() * part / parts_;
    const std::size_t last = chains_.size() * (part + 1) / parts_ - 1;
    const std::vector<StackId> callers = CallersOf(chains_[first]);
    for (std::uint32_t depth = 1; depth < callers.size(); ++depth) {
      visit(callers[depth], nodes_[callers[depth]].frame, depth, 0);
    }
    for (std::size_t i = first; i <= last; ++i) {
      const std::uint32_t coming = chains_[std::min(i + kLookAhead, last)].first;
      __builtin_prefetch(nodes + coming);
      __builtin_prefetch(cost_of + coming);
      auto [stack, end, depth] = chains_[i];
      for (; stack != end; ++stack, ++depth) {
        visit(StackId{stack}, nodes[stack].frame, depth, cost_of[stack]);
      }
    }
  }

  /// For each of so many `groups` of frames, the cost of the stacks that have one of them.
  std::vector<std::int64_t> InclusiveCosts(const Costs& costs,
                                           const Table<FrameId, std::uint32_t>& group_of,
                                           std::size_t groups) const;

 private:
  struct Chain {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
    std::uint32_t depth = 0;  ///< Of the first.
  };

  /// By depth.
  std::vector<StackId> CallersOf(const Chain& chain) const;

  const Table<StackId, StackNode>& nodes_;
  std::vector<Chain> chains_;
  std::size_t depths_ = 1;
  std::size_t parts_ = 1;
};

/// Inclusive costs by any key, such as a function or a call: one that recurs on a stack is credited
/// only where it is outermost. Each stack of a DepthFirst walk goes to Add or to Pass.
class OncePerStack {
 public:
  OncePerStack(const DepthFirst& walk, std::size_t keys)
      : costs_(keys), depths_(keys), path_(walk.depths(), kNoKey) {}

  std::uint32_t AddKey() {
    costs_.push_back(0);
    depths_.push_back(0);
    return static_cast<std::uint32_t>(costs_.size() - 1);
  }

  void Add(std::uint32_t key, std::uint32_t depth, std::int64_t cost) {
    const std::uint32_t last = depths_[key];
    // With no branch, which in recursive code no CPU predicts.
    const int recurs = static_cast<int>(last < depth) & static_cast<int>(path_[last] == key);
    const std::int64_t outermost = recurs - 1;
    depths_[key] = last ^ ((last ^ depth) & static_cast<std::uint32_t>(outermost));
    costs_[key] += cost & outermost;
    path_[depth] = key;
  }

  void Pass(std::uint32_t depth) { path_[depth] = kNoKey; }

  std::vector<std::int64_t> TakeCosts() && { return std::move(costs_); }

 private:
  static constexpr std::uint32_t kNoKey = UINT32_MAX;

  std::vector<std::int64_t> costs_;
  std::vector<std::uint32_t> depths_;  ///< Where each key was last credited.
  std::vector<std::uint32_t> path_;    ///< The key at each depth of the stack at hand.
};

}  // namespace fg
