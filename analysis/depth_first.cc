#include "analysis/depth_first.h"

#include <array>
#include <functional>

#include "base/parallel.h"
#include "base/radix_sort.h"

namespace fg {
namespace {

/// The root, each stack that does not follow its parent, and the end.
std::vector<std::uint32_t> ChainStarts(const Table<StackId, StackNode>& nodes) {
  const auto size = static_cast<std::uint32_t>(nodes.size());
  std::vector<std::uint32_t> starts = {0};
  std::array<std::uint32_t, 1024> block;
  for (std::uint32_t i = 1; i < size;) {
    std::uint32_t* next = block.data();
    for (const std::size_t end = std::min<std::size_t>(i + block.size(), size); i < end; ++i) {
      *next = i;
      next += static_cast<int>(Index(nodes[StackId{i}].parent) + 1 != i);
    }
    starts.insert(starts.end(), block.data(), next);
  }
  starts.push_back(size);
  return starts;
}

}  // namespace

DepthFirst::DepthFirst(const Table<StackId, StackNode>& nodes) : nodes_(nodes) {
  const std::vector<std::uint32_t> starts = ChainStarts(nodes);
  const auto count = static_cast<std::uint32_t>(starts.size() - 1);
  std::vector<std::uint64_t> by_parent(count - 1);
  for (std::uint32_t chain = 1; chain < count; ++chain) {
    by_parent[chain - 1] = Keyed(Index(nodes[StackId{starts[chain]}].parent), chain);
  }
  SortKeyed(by_parent, nodes.size());

  // The chains that branch off one are neighbours now, and all come after it.
  std::vector<std::uint32_t> owners(by_parent.size());
  for (std::uint32_t i = 0, chain = 0; i < by_parent.size();) {
    owners[i] = chain;
    const auto is_past = static_cast<std::uint32_t>(KeyOf(by_parent[i]) >= starts[chain + 1]);
    chain += is_past;
    i += 1 - is_past;
  }
  std::vector<std::uint32_t> sizes(count, 1);  // In chains, with all that branch off it.
  for (std::size_t i = by_parent.size(); i-- > 0;) sizes[owners[i]] += sizes[IndexOf(by_parent[i])];

  // A chain's deepest branch comes first, while all of its callers are still the last visited. So
  // its branches are placed from the end, and its entry in `sizes` becomes where the next one ends.
  std::vector<std::uint32_t> depths(count);
  chains_.resize(count);
  chains_[0] = {.first = 1, .end = starts[1], .depth = 1};
  depths_ = starts[1];
  for (std::size_t i = 0; i < by_parent.size(); ++i) {
    const std::uint32_t chain = IndexOf(by_parent[i]);
    const std::uint32_t owner = owners[i];
    const std::uint32_t depth = depths[owner] + KeyOf(by_parent[i]) - starts[owner] + 1;
    const std::uint32_t end = sizes[owner];
    const std::uint32_t place = sizes[owner] = end - sizes[chain];
    sizes[chain] = end;
    depths[chain] = depth;
    chains_[place] = {starts[chain], starts[chain + 1], depth};
    depths_ = std::max<std::size_t>(depths_, depth + starts[chain + 1] - starts[chain]);
  }
  constexpr std::size_t kMostParts = 8;  // Each needs its own sums.
  parts_ = std::min({nodes.size() / kStacksWorthAThread + 1, chains_.size(), kMostParts});
  if (parts_ > 1) parts_ = std::min<std::size_t>(parts_, ResolveJobs(0));
}

std::vector<StackId> DepthFirst::CallersOf(const Chain& chain) const {
  std::vector<StackId> callers(chain.depth);
  StackId stack{chain.first};
  for (std::uint32_t depth = chain.depth - 1; depth > 0; --depth) {
    callers[depth] = stack = nodes_[stack].parent;
  }
  return callers;
}

std::vector<std::int64_t> DepthFirst::InclusiveCosts(const Costs& costs,
                                                     const Table<FrameId, std::uint32_t>& group_of,
                                                     std::size_t groups) const {
  std::vector<std::vector<std::int64_t>> sums(parts_);
  ParallelFor(parts_, 0, [&](std::size_t part) {
    OncePerStack once(*this, groups);
    Walk(part, costs, [&](StackId, FrameId frame, std::uint32_t depth, std::int64_t cost) {
      once.Add(group_of[frame], depth, cost);
    });
    sums[part] = std::move(once).TakeCosts();
  });
  for (std::size_t part = 1; part < parts_; ++part) {
    std::ranges::transform(sums[0], sums[part], sums[0].begin(), std::plus<>());
  }
  return std::move(sums[0]);
}

}  // namespace fg
