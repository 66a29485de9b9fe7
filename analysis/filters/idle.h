#pragma once

#include "fgkit/filter.h"
#include "model/profile.h"

namespace fg {

/// Drops the samples of threads that were parked for work, unless the transforms ask for them or
/// `metric` has no others, and has `history` say how much that was. Their states stay.
void LeaveOutIdleTime(Profile& profile, MetricId metric, const Transforms& transforms,
                      View::History& history);

}  // namespace fg
