#include "analysis/subtrees.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "base/radix_sort.h"

namespace fg {
namespace {

/// A call's caller, above twice its callee, plus one if it is bridged. And its cost.
using KeyedCost = std::pair<std::uint64_t, std::int64_t>;

std::vector<KeyedCost> CallsInPart(const DepthFirst& order, std::size_t part,
                                   const DepthFirst::Costs& costs, const DepthFirst::Costs& sampled,
                                   const Table<FrameId, std::uint32_t>& group_of,
                                   std::size_t groups) {
  constexpr std::uint32_t kLeftOut = Subtrees::kLeftOut;
  OncePerStack sums(order, 0);
  absl::flat_hash_map<std::uint64_t, std::uint32_t> numbers;
  struct LastCall {
    std::uint32_t caller = kLeftOut;  // As in `nearest`.
    std::uint32_t number = 0;
  };
  std::vector<LastCall> last_calls(groups);  // By callee. Most have one caller.
  // By depth: twice the innermost group that is not left out, plus one if that is further out.
  std::vector<std::uint32_t> nearest(order.depths(), kLeftOut);

  order.Walk(part, costs,
             [&](StackId stack, FrameId frame, std::uint32_t depth, std::int64_t cost) {
               const std::uint32_t callee = group_of[frame];
               const std::uint32_t caller = nearest[depth - 1];
               nearest[depth] = callee == kLeftOut ? caller | 1 : 2 * callee;
               if (callee == kLeftOut || caller == kLeftOut || sampled[stack] == 0) {
                 return sums.Pass(depth);
               }
               LastCall& last = last_calls[callee];
               if (last.caller != caller) {
                 const auto [entry, added] =
                     numbers.try_emplace(Keyed(caller / 2, 2 * callee + caller % 2));
                 if (added) entry->second = sums.AddKey();
                 last = {caller, entry->second};
               }
               sums.Add(last.number, depth, cost);
             });

  const std::vector<std::int64_t> by_number = std::move(sums).TakeCosts();
  std::vector<KeyedCost> calls;
  calls.reserve(numbers.size());
  for (const auto& [key, number] : numbers) calls.emplace_back(key, by_number[number]);
  std::ranges::sort(calls, {}, &KeyedCost::first);
  return calls;
}

}  // namespace

Subtrees::Subtrees(const Table<StackId, StackNode>& nodes, std::span<const Sample> samples,
                   MetricId metric) {
  const auto sum = [&](auto value_of, DepthFirst::Costs& sums) {
    sums.resize(nodes.size());
    for (const Sample& sample : samples) {
      if (sample.metric == metric) sums[sample.stack] += value_of(sample);
    }
    for (auto i = static_cast<std::uint32_t>(nodes.size() - 1); i > 0; --i) {
      sums[nodes[StackId{i}].parent] += sums[StackId{i}];
    }
  };
  SideBySide(
      nodes.size() >= kStacksWorthAThread,
      [&] { sum([](const Sample& sample) { return sample.value; }, costs_); },
      [&] { order_.emplace(nodes); });
  const auto may_not_show = [&](const Sample& s) { return s.metric == metric && s.value <= 0; };
  if (std::ranges::any_of(samples, may_not_show)) sum([](const Sample&) { return 1; }, rows_);
}

std::vector<std::optional<std::int64_t>> Subtrees::InclusiveCosts(
    const Table<FrameId, std::uint32_t>& group_of, std::size_t groups) const {
  const std::vector<std::int64_t> costs = order_->InclusiveCosts(costs_, group_of, groups);
  const std::vector<std::int64_t> sampled =
      rows_.empty() ? costs : order_->InclusiveCosts(rows_, group_of, groups);
  std::vector<std::optional<std::int64_t>> known(groups);
  for (std::size_t group = 0; group < groups; ++group) {
    if (sampled[group] != 0) known[group].emplace(costs[group]);
  }
  return known;
}

std::vector<CallGraph::Call> Subtrees::Calls(const Table<FrameId, std::uint32_t>& group_of,
                                             std::size_t groups) const {
  std::vector<std::vector<KeyedCost>> parts(order_->parts());
  ParallelFor(parts.size(), 0, [&](std::size_t part) {
    parts[part] =
        CallsInPart(*order_, part, costs_, rows_.empty() ? costs_ : rows_, group_of, groups);
  });
  std::vector<KeyedCost> all;
  for (const std::vector<KeyedCost>& part : parts) {
    const auto added = all.insert(all.end(), part.begin(), part.end());
    std::ranges::inplace_merge(all, added, {}, &KeyedCost::first);
  }
  std::vector<CallGraph::Call> calls;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto [key, cost] = all[i];
    if (i == 0 || key != all[i - 1].first) {
      calls.push_back(
          {.caller = KeyOf(key), .callee = IndexOf(key) / 2, .cost = 0, .bridged = key % 2 != 0});
    }
    *calls.back().cost += cost;
  }
  return calls;
}

}  // namespace fg
