#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "emitters/flame/frame_placement.h"

namespace fg {

struct SceneLimits {
  std::int64_t least_width = 0;  ///< In values.
  std::size_t max_boxes = 0;
  int max_rows = 0;
};

/// The part of a layout that the still picture draws.
struct Scene {
  struct Box {
    std::uint32_t frame = 0;
    int row = 0;
    int folded = 0;  ///< If not 0, the box stands for this many frames, each calling the next.
  };
  /// Neighbouring frames that are not drawn one by one.
  struct Rest {
    int row = 0;  ///< `rows` where stacks go on past the last row.
    std::int64_t start = 0;
    std::int64_t width = 0;
  };

  std::vector<Box> boxes;
  std::vector<Rest> rests;
  int rows = 1;
  std::int64_t hidden = 0;  ///< The self cost of the frames that have no box.
};

/// Narrow towers do not get to set the height. A wide one that is too tall has its recursion
/// folded, then its runs of frames that only call the next, and is cut only if it still exceeds
/// `max_rows`. Whatever else the folded frames call stands on their box.
Scene ChooseScene(const FlameLayout& layout, const SceneLimits& limits);

}  // namespace fg
