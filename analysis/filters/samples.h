// Filters that go by who took a sample and when, not by its stack.
#pragma once

#include "fgkit/filter.h"
#include "model/profile.h"

namespace fg {

/// Applies the filters by process, thread and label. Throws Error if one leaves nothing.
void SelectThreads(Profile& profile, const Transforms& transforms);

/// Keeps what lies in the time window, and sums the totals anew from it.
void SelectTime(Profile& profile, const Transforms& transforms);

/// Throws UsageError if `filter` is not a label filter's value.
void CheckTagFilter(const std::string& filter, std::string_view flag);

}  // namespace fg
