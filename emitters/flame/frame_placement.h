#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "emitters/flame/flame_options.h"
#include "emitters/flame/flame_tree.h"

namespace fg {

/// A node of a FlameTree in its place. Indexes are those of the layout.
struct PlacedFrame {
  std::uint32_t node = 0;
  std::uint32_t name = 0;
  std::uint32_t parent = 0;
  std::uint32_t depth = 0;
  std::uint32_t end = 0;  ///< One past the last descendant.
  std::int64_t start = 0;
  std::int64_t width = 0;
  std::int64_t self = 0;
};

struct FlameLayout {
  std::vector<PlacedFrame> frames;  ///< Depth first, from left to right.
  bool partial = false;             ///< Some frames were left out.
};

/// Of two frames the wider is kept first, and of equals the nearer to the root. So a frame is
/// never kept without its caller, and the choice does not depend on the order of the nodes.
struct FrameRank {
  std::int64_t width = 0;
  std::uint32_t depth = 0;

  bool Outranks(const FrameRank& other) const {
    return width != other.width ? width > other.width : depth < other.depth;
  }
};

/// The rank that at most `count` of `ranks` outrank. Any frame with a width outranks the default.
FrameRank CutOff(std::vector<FrameRank> ranks, std::size_t count);

inline constexpr std::size_t kFramesWorthAThread = 2000;

/// For LayOut: every node, even one with no width.
inline constexpr std::size_t kAllFrames = SIZE_MAX;

/// Places the root and the widest other nodes, at most `max_frames` in all. What is left out
/// leaves room at the right of its siblings.
FlameLayout LayOut(const FlameTree& tree, FlameOrder order, std::size_t max_frames);

}  // namespace fg
