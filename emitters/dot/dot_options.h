#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "emitters/color_scheme.h"

namespace fg {

enum class Colormap : std::uint8_t { kColor, kPink, kGray, kBw, kPrint };

enum class NodeMeasure : std::uint8_t { kTotalShare, kSelfShare, kTotal, kSelf };

/// How `dot` and `graph` draw.
struct DotOptions {
  Colormap colormap = Colormap::kColor;
  ColorScheme theme = ColorScheme::kAuto;  ///< Of the laid-out picture.
  double skew = 1;
  bool color_by_self = false;
  bool wrap = false;
  bool show_samples = false;
  /// One line each under a function's name. Empty: total and self, each as a share and a value.
  std::vector<NodeMeasure> measures;
  /// A printf format for one double, in which times are seconds. Empty: units that suit the value.
  std::string time_format;
  /// A glob: the names of the functions that match are written instead of the graph.
  std::optional<std::string> list_functions;
  /// Whether a chain of functions that only pass cost on is one box. Unset: in `graph`, not `dot`.
  std::optional<bool> join_chains;
};

}  // namespace fg
