#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/profile.h"

namespace fg::pprof {

/// Collects whole stacks, and then makes their tree by sorting them. That is several times faster
/// than looking up each frame, where the tree outgrows the processor's cache.
class StackList {
 public:
  struct Tree {
    Table<StackId, StackNode> nodes;
    std::vector<StackId> stacks;  ///< In the order that they were added.
  };

  explicit StackList(std::size_t expected_frames) { frames_.reserve(expected_frames); }

  /// `append` adds a stack's frames to a vector, from the root to the leaf.
  template <typename Append>
  void Add(Append append) {
    append(frames_);
    EndStack();
  }

  Tree MakeTree() const;

 private:
  void EndStack();
  std::span<const FrameId> Frames(std::size_t stack) const {
    return {frames_.data() + starts_[stack], frames_.data() + starts_[stack + 1]};
  }

  std::vector<FrameId> frames_;
  std::vector<std::size_t> starts_ = {0};
};

}  // namespace fg::pprof
