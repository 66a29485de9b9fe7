#pragma once

#include <memory>

#include "sampler/waits/watch/tracker.h"

namespace fg::waits {

/// Works without perf_event. The scheduler's counters in /proc say how long a thread ran and was
/// runnable between two polls, and the rest goes to the waits in which those polls found it.
/// `is_traced` says that we stop its threads ourselves, which is no wait of theirs.
std::unique_ptr<Tracker> MakePollingTracker(const BackendContext& context, News& news,
                                            bool is_traced);

}  // namespace fg::waits
