#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "emitters/emit_options.h"
#include "emitters/flame/describe.h"
#include "emitters/flame/flame_tree.h"
#include "emitters/flame/frame_placement.h"
#include "emitters/flame/palette.h"
#include "emitters/flame/theme.h"

namespace fg {

/// Whether the picture carries a script.
bool IsLive(const EmitOptions& options);

/// A tree made ready to draw: the options with their defaults settled, and the frames in place.
/// Both the still picture and the data for the script come from it.
struct FlamePicture {
  static constexpr int kMargin = 10;

  /// Keeps references to both. The layout is left for the caller to set.
  FlamePicture(const FlameTree& shown, const EmitOptions& wanted);

  double PixelsPerValue() const { return (width - 2 * kMargin) / static_cast<double>(span); }
  std::uint32_t SwatchOf(const PlacedFrame& frame);

  const FlameTree& tree;
  const FlameOptions& options;
  FlameLayout layout;
  Palette palette;
  Theme theme;
  FrameDescriber describer;

  std::int64_t span;  ///< The value that fills the width.
  int width;
  int row_height;
  int max_rows;
  bool icicle;
  bool embed;
  bool live;  ///< Has a script.
  std::string title;
  std::string subtitle;
  std::vector<std::string> caption;
};

}  // namespace fg
