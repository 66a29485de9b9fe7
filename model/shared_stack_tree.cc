#include "model/shared_stack_tree.h"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <utility>

#include "model/growth.h"

namespace fg {
namespace {

constexpr std::size_t kDescentsAbreast = 64;

}  // namespace

SharedStackTree::SharedStackTree() : nodes_(1) { Reserve(1, 1); }

void SharedStackTree::Follow(std::span<Descent> descents) const {
  const std::shared_lock lock(growing_);
  while (!descents.empty()) {
    const std::size_t count = std::min(descents.size(), kDescentsAbreast);
    FollowAbreast(descents.first(count));
    descents = descents.subspan(count);
  }
}

// In rounds: each stack runs down its chain, and then each looks up its next one. Either half
// prefetches what the other reads.
void SharedStackTree::FollowAbreast(std::span<Descent> descents) const {
  const StackNode* const nodes = &*nodes_.begin();
  const Slot* const slots = slots_.data();
  const std::size_t last_slot = slots_.size() - 1;
  const int shift = shift_;
  const std::size_t last = published_.load(std::memory_order_acquire) - 1;
  std::array<Descent*, kDescentsAbreast> going;
  std::size_t count = 0;
  for (Descent& descent : descents) going[count++] = &descent;
  while (count != 0) {
    for (Descent* descent : std::span(going).first(std::exchange(count, 0))) {
      auto [stack, rest] = *descent;
      while (!rest.empty() && Index(stack) < last &&
             KeyOf(nodes[Index(stack) + 1]) == KeyOf({stack, rest.back()})) {
        stack = StackId{Index(stack) + 1};
        rest = rest.first(rest.size() - 1);
      }
      *descent = {stack, rest};
      if (rest.empty()) continue;
      __builtin_prefetch(&slots[HomeOf(KeyOf({stack, rest.back()}), shift)]);
      going[count++] = descent;
    }
    for (Descent* descent : std::span(going).first(std::exchange(count, 0))) {
      const std::uint64_t key = KeyOf({descent->stack, descent->rest.back()});
      std::uint32_t child = 0;
      for (std::size_t at = HomeOf(key, shift);; at = (at + 1) & last_slot) {
        child = __atomic_load_n(&slots[at].id, __ATOMIC_ACQUIRE);
        if (child == 0 || slots[at].key == key) break;
      }
      if (child == 0) continue;
      *descent = {StackId{child}, descent->rest.first(descent->rest.size() - 1)};
      __builtin_prefetch(nodes + child + 1);
      going[count++] = descent;
    }
  }
}

void SharedStackTree::Reserve(std::size_t nodes, std::size_t chains) {
  const std::size_t all_nodes = nodes_.size() + nodes;
  const std::size_t all_slots = (used_slots_ + chains) * 3 / 2 + 1;
  if (all_nodes <= node_room_ && all_slots <= slots_.size()) return;
  const std::lock_guard lock(growing_);
  if (all_nodes > node_room_) {
    node_room_ = GrownRoom<StackNode>(node_room_, all_nodes);
    nodes_.reserve(node_room_);
  }
  if (all_slots <= slots_.size()) return;
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(std::bit_ceil(all_slots)));
  shift_ = 64 - std::countr_zero(slots_.size());
  for (const Slot& slot : old) {
    if (slot.id == 0) continue;
    std::size_t at = HomeOf(slot.key);
    while (slots_[at].id != 0) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

}  // namespace fg
