#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emitters/flame/flame_tree.h"
#include "emitters/flame/frame_placement.h"
#include "viewer/choice.h"
#include "viewer/function_index.h"
#include "viewer/grid.h"
#include "viewer/keys.h"

namespace fg::viewer {

/// The frames from the root to one of them. Unlike an index, it holds in the next profile too.
using FramePath = std::vector<std::string>;

/// Where the user is in a flame graph.
struct FlamePlace {
  FramePath zoom;
  FramePath cursor;
  int top = 0;  ///< Rows below the zoomed frame that are scrolled out of view.
};

/// A flame graph in a terminal's cells, with the root at the top and the widest callee first.
class CellFlame {
 public:
  /// `functions` has one entry for each of the tree's names.
  CellFlame(FlameTree tree, std::vector<std::optional<FunctionId>> functions,
            std::shared_ptr<const FunctionIndex> index);

  /// Acts on a key that moves or zooms in a window of `size`, and says whether it was one.
  bool Press(Key key, Size size, const std::string& search, FlamePlace& place) const;

  /// Puts the cursor on the widest frame of `function` that can be seen, else where stacks first
  /// part, and scrolls past the callers that all of them share.
  void Seek(const std::optional<FunctionName>& function, Size size, FlamePlace& place) const;

  /// Draws `height` rows from row `first` of the grid on.
  void Draw(const FlamePlace& place, const std::string& search, int first, int height,
            Grid& grid) const;

  /// Scrolls to the cursor, and drops what this graph lacks of the paths.
  void Settle(int height, FlamePlace& place) const;

  std::optional<FunctionName> FunctionAt(const FlamePlace& place) const;
  std::string Describe(const FlamePlace& place, int columns) const;
  std::string DescribeMatches(const std::string& search) const;

  /// The zoomed frame with its callers and all that it calls, for a picture.
  FlameTree Zoomed(const FlamePlace& place) const;

 private:
  struct Box {
    std::uint32_t frame = 0;
    int row = 0;
    int left = 0;
    int right = 0;
  };

  std::string StepTo(std::uint32_t frame) const;
  FramePath PathTo(std::uint32_t frame) const;
  std::uint32_t Find(const FramePath& path) const;
  /// Those with a cell of their own, depth first.
  std::vector<Box> Boxes(std::uint32_t zoom, int columns) const;
  /// By name.
  const std::vector<bool>& Matches(const std::string& search) const;
  std::uint32_t Beside(std::uint32_t cursor, std::uint32_t zoom, int columns, bool to_right) const;
  std::uint32_t NextMatch(std::uint32_t cursor, const std::string& search, bool forward) const;
  Style StyleOf(std::uint32_t frame) const;
  std::string Label(std::uint32_t frame, int columns) const;

  FlameTree tree_;
  std::vector<std::optional<FunctionId>> functions_;
  std::shared_ptr<const FunctionIndex> index_;
  std::vector<PlacedFrame> frames_;
  mutable std::string last_search_;
  mutable std::vector<bool> last_matches_;
};

}  // namespace fg::viewer
