#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <shared_mutex>
#include <span>
#include <vector>

#include "model/profile.h"

namespace fg {

/// Gives stacks the ids that a StackTree would, while any number of threads look stacks up in it.
///
/// Most of a stack is there already, so threads that Follow theirs side by side leave little to the
/// one whose turn it is to Add. As in StackTree, only the first node of each chain is hashed.
class SharedStackTree {
 public:
  /// How far a stack has been followed down the tree.
  struct Descent {
    StackId stack = kRootStack;
    std::span<const FrameId> rest;  ///< From the leaf up.
  };

  SharedStackTree();

  /// For any thread. Takes each descent as far as it went at the last Publish, or further.
  void Follow(std::span<Descent> descents) const;

  // The rest is for one thread at a time.

  /// Makes room for so many more nodes, in so many runs of children. Waits for any Follow.
  void Reserve(std::size_t nodes, std::size_t chains);

  /// Needs room for a node and, unless `parent` is the newest node, for a chain.
  StackId Add(StackId parent, FrameId frame) {
    const StackNode node{parent, frame};
    const StackId chained{Index(parent) + 1};
    if (!nodes_.has(chained)) return nodes_.Add(node);
    if (KeyOf(nodes_[chained]) == KeyOf(node)) return chained;
    for (std::size_t at = HomeOf(KeyOf(node));; at = (at + 1) & (slots_.size() - 1)) {
      Slot& slot = slots_[at];
      if (slot.key == KeyOf(node) && slot.id != 0) return StackId{slot.id};
      if (slot.id != 0) continue;
      const StackId id = nodes_.Add(node);
      slot.key = KeyOf(node);
      __atomic_store_n(&slot.id, Index(id), __ATOMIC_RELEASE);
      ++used_slots_;
      return id;
    }
  }

  /// Starts fetching what Add will read.
  [[gnu::always_inline]] void Prefetch(StackId parent, FrameId frame) const {
    __builtin_prefetch(&nodes_[parent] + 1);
    __builtin_prefetch(&slots_[HomeOf(KeyOf({parent, frame}))]);
  }

  std::size_t size() const { return nodes_.size(); }

  void Publish() { published_.store(nodes_.size(), std::memory_order_release); }

  Table<StackId, StackNode> TakeNodes() && { return std::move(nodes_); }

 private:
  struct Slot {
    std::uint64_t key = 0;
    std::uint32_t id = 0;  ///< Zero in a free slot. Written last, and atomically.
  };

  static std::uint64_t KeyOf(StackNode node) {
    return std::uint64_t{Index(node.frame)} << 32 | Index(node.parent);
  }
  static std::size_t HomeOf(std::uint64_t key, int shift) {
    return (key ^ key >> 19) * 0x9E3779B97F4A7C15 >> shift;
  }
  std::size_t HomeOf(std::uint64_t key) const { return HomeOf(key, shift_); }

  void FollowAbreast(std::span<Descent> descents) const;

  mutable std::shared_mutex growing_;
  std::vector<Slot> slots_;
  int shift_ = 0;  ///< A hash's top bits choose its slot.
  // What Add changes lies apart from what Follow keeps reading.
  alignas(64) Table<StackId, StackNode> nodes_;
  std::size_t node_room_ = 0;
  std::size_t used_slots_ = 0;
  std::atomic<std::size_t> published_ = 1;
};

}  // namespace fg
