#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/builder.h"
#include "model/shared_stack_tree.h"

namespace fg::native {

/// Joins the stacks of a file that are equal once their frames have lost the detail not wanted.
class StackLoader {
 public:
  /// Takes the file's next rows. `frames` tells what its frames became. Throws BadChunk.
  void Add(std::span<StackNode> rows, const Table<FrameId, FrameId>& frames);

  /// How many stacks they have become.
  std::size_t size() const { return tree_.size(); }

  /// What each of the file's stacks became.
  const Table<StackId, StackId>& stacks() const { return stacks_; }

  /// Gives the stacks to a builder that has none. Throws Error past kMaxStackDepth.
  void Finish(ProfileBuilder& out) &&;

 private:
  SharedStackTree tree_;
  Table<StackId, StackId> stacks_ = Table<StackId, StackId>(1, kRootStack);
  std::size_t room_ = 0;
  std::vector<std::uint32_t> starts_;  ///< Of the rows that do not continue the one before.
};

}  // namespace fg::native
