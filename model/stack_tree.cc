#include "model/stack_tree.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

namespace fg {
namespace {

constexpr std::size_t kFewestSlots = 256;
constexpr std::size_t kAbreast = 64;  ///< How many stacks AddAll follows at once.

StackId Following(StackId id) { return StackId{Index(id) + 1}; }

}  // namespace

inline std::size_t StackTree::HomeOf(StackNode node) const {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  return (Index(node.parent) + Index(node.frame) * 0xD6E8FEB86659FD93) * kGoldenRatio >> shift_;
}

inline StackTree::Slot& StackTree::SlotOf(StackNode node) {
  std::size_t at = HomeOf(node);
  while (slots_[at].node != node && slots_[at].id != kRootStack)
    at = (at + 1) & (slots_.size() - 1);
  return slots_[at];
}

[[gnu::always_inline]] inline StackId StackTree::Find(StackNode node) {
  const StackId chained = Following(node.parent);
  if (!nodes_.has(chained)) return nodes_.Add(node);
  if (nodes_[chained] == node) return chained;
  Slot& slot = SlotOf(node);
  if (slot.id != kRootStack) return slot.id;
  const StackId id = nodes_.Add(node);
  slot = {node, id};
  if (++used_slots_ * 2 > slots_.size()) Rehash(slots_.size() * 2);
  return id;
}

StackId StackTree::Add(StackId parent, FrameId frame) {
  if (slots_.empty()) IndexAdopted();
  return Find({parent, frame});
}

StackId StackTree::Add(std::span<const FrameId> frames) {
  if (slots_.empty()) IndexAdopted();
  return Finish({.rest = frames});
}

std::vector<StackId> StackTree::AddAll(std::span<const std::span<const FrameId>> stacks) {
  if (slots_.empty()) IndexAdopted();
  std::vector<StackId> ids;
  ids.reserve(stacks.size());
  std::array<Descent, kAbreast> descents;
  while (ids.size() < stacks.size()) {
    const auto group = std::span(descents).first(std::min(stacks.size() - ids.size(), kAbreast));
    for (std::size_t i = 0; i < group.size(); ++i) group[i] = {.rest = stacks[ids.size() + i]};
    FollowKnown(group);
    for (const Descent& descent : group) ids.push_back(Finish(descent));
  }
  return ids;
}

// In rounds: each stack runs down its chain, and then each looks up its next one. Either half
// prefetches what the other reads.
void StackTree::FollowKnown(std::span<Descent> descents) {
  const StackNode* const nodes = &nodes_[kRootStack];
  const std::size_t last = nodes_.size() - 1;
  std::array<Descent*, kAbreast> going;
  std::size_t count = 0;
  for (Descent& descent : descents) going[count++] = &descent;
  while (count != 0) {
    for (Descent* descent : std::span(going).first(std::exchange(count, 0))) {
      auto [stack, rest] = *descent;
      while (!rest.empty() && Index(stack) != last &&
             nodes[Index(stack) + 1] == StackNode{stack, rest.front()}) {
        stack = Following(stack);
        rest = rest.subspan(1);
      }
      *descent = {stack, rest};
      if (rest.empty()) continue;
      __builtin_prefetch(&slots_[HomeOf({stack, rest.front()})]);
      going[count++] = descent;
    }
    for (Descent* descent : std::span(going).first(std::exchange(count, 0))) {
      const StackId child = SlotOf({descent->stack, descent->rest.front()}).id;
      if (child == kRootStack) continue;
      *descent = {child, descent->rest.subspan(1)};
      __builtin_prefetch(nodes + Index(child) + 1);
      going[count++] = descent;
    }
  }
}

StackId StackTree::Finish(Descent descent) {
  for (const FrameId frame : descent.rest) descent.stack = Find({descent.stack, frame});
  return descent.stack;
}

void StackTree::IndexAdopted() {
  for (const StackId id : nodes_.ids()) {
    if (id != kRootStack && Following(nodes_[id].parent) != id) slots_.push_back({nodes_[id], id});
  }
  used_slots_ = slots_.size();
  Rehash(std::max(std::bit_ceil(used_slots_ * 2 + 1), kFewestSlots));
}

void StackTree::Rehash(std::size_t size) {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(size));
  shift_ = 64 - std::countr_zero(size);
  for (const Slot& slot : old) {
    if (slot.id != kRootStack) SlotOf(slot.node) = slot;
  }
}

void FramesOf(const Table<StackId, StackNode>& nodes, StackId stack, std::vector<FrameId>& frames) {
  frames.clear();
  for (; stack != kRootStack; stack = nodes[stack].parent) frames.push_back(nodes[stack].frame);
  std::reverse(frames.begin(), frames.end());
}

StackChildren::StackChildren(const Table<StackId, StackNode>& nodes)
    : starts(nodes.size() + 2), all(nodes.size() - 1) {
  for (const StackId id : nodes.ids()) {
    if (id != kRootStack) ++starts[Index(nodes[id].parent) + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  // Filling moves each start up by one place, to where Of reads it.
  for (const StackId id : nodes.ids()) {
    if (id != kRootStack) all[starts[Index(nodes[id].parent) + 1]++] = id;
  }
}

}  // namespace fg
