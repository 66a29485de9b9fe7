#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "emitters/flame/flame_options.h"
#include "emitters/flame/flame_tree.h"

namespace fg {

using Rgb = std::uint32_t;

/// A colour in the light and in the dark scheme.
struct Color {
  Rgb light = 0;
  Rgb dark = 0;
};

struct Swatch {
  Color color;
  std::string_view dashes;  ///< The stroke-dasharray of an outline; empty for no outline.
};

struct LegendEntry {
  std::string label;
  std::uint32_t swatch = 0;
};

/// The colour of a thread's state, in every picture.
Color StateColor(ThreadState state);

/// FlameGraph's palettes, and inferno's.
std::vector<std::string_view> PaletteNames();

/// Deals out the colours of one picture. A frame's colour depends only on its name and kind, or on
/// its change. Swatch 0 is the neutral one.
class Palette {
 public:
  /// Throws UsageError for a palette that is not known.
  Palette(const FlameOptions& options, bool is_difference);

  std::uint32_t SwatchOf(const FlameName& name);
  std::uint32_t SwatchOf(const FlameChange& change);

  /// Explains the swatches dealt so far.
  std::vector<LegendEntry> Legend();

  const std::vector<Swatch>& swatches() const { return swatches_; }

  /// Whether frames keep their colours, and so their dark labels, in the dark scheme.
  bool is_fixed() const { return !name_.empty(); }

 private:
  std::uint32_t Intern(const Swatch& swatch);
  Swatch ChangeSwatch(Verdict verdict, int strength) const;

  std::string name_;
  bool hash_colors_;
  bool negate_;
  bool is_difference_;
  VerdictWords words_;  ///< Of the changes seen.
  bool has_bottleneck_ = false;
  std::set<CodeKind> kinds_seen_;
  std::set<ThreadState> states_seen_;
  bool has_mixed_states_ = false;
  std::optional<CodeKind> first_inlined_;  ///< Of the kinds that were seen inlined.
  std::map<std::pair<Rgb, std::string_view>, std::uint32_t> indexes_;
  std::vector<std::uint32_t> by_look_;  ///< Swatches by kind, inlining and shade; or zero.
  std::vector<Swatch> swatches_;
};

}  // namespace fg
