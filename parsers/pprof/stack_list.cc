#include "parsers/pprof/stack_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/errors.h"

namespace fg::pprof {
namespace {

// Inlining lets one byte of input stand for many frames.
constexpr std::size_t kMostFrames = 250'000'000;

}  // namespace

void StackList::Add(std::span<const FrameId> frames) {
  if (frames_.size() + frames.size() > kMostFrames) {
    throw Error(
        fmt::format("the stacks have more frames in all than the limit of {}", kMostFrames));
  }
  frames_.insert(frames_.end(), frames.begin(), frames.end());
  starts_.push_back(frames_.size());
}

StackList::Tree StackList::MakeTree() const {
  std::vector<std::size_t> order(starts_.size() - 1);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [this](std::size_t a, std::size_t b) {
    return std::ranges::lexicographical_compare(Frames(a), Frames(b));
  });

  Tree tree{Table<StackId, StackNode>(1), std::vector<StackId>(order.size())};
  tree.nodes.reserve(frames_.size() + 1);
  std::vector<StackId> path = {kRootStack};
  std::span<const FrameId> last;
  for (const std::size_t stack : order) {
    const std::span<const FrameId> frames = Frames(stack);
    const std::size_t shared = std::ranges::mismatch(frames, last).in1 - frames.begin();
    path.resize(shared + 1);
    for (const FrameId frame : frames.subspan(shared)) {
      path.push_back(tree.nodes.Add({path.back(), frame}));
    }
    tree.stacks[stack] = path.back();
    last = frames;
  }
  return tree;
}

}  // namespace fg::pprof
