#pragma once

#include <memory>
#include <vector>

#include "sampler/thread_switch.h"
#include "sampler/waits/watch/tracker.h"

namespace fg::waits {

/// Knows each wait's exact times from the kernel's records, which a back end appends to `switches`
/// before each round.
std::unique_ptr<Tracker> MakeSwitchTracker(const BackendContext& context, News& news,
                                           std::vector<ThreadSwitch>& switches);

}  // namespace fg::waits
