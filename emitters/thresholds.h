#pragma once

#include "analysis/view.h"

namespace fg {

/// The view with `usual` for each threshold that it lacks. One that the user gave stays, also 0.
inline View WithUsualThresholds(View view, Thresholds usual) {
  Thresholds& own = view.thresholds;
  if (own.node == 0 && !view.history->node_threshold_given) own.node = usual.node;
  if (own.edge == 0 && !view.history->edge_threshold_given) own.edge = usual.edge;
  return view;
}

}  // namespace fg
