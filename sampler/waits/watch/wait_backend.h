#pragma once

#include <functional>
#include <optional>
#include <string>

#include "sampler/attachment.h"

namespace fg {

/// What keeps us from reading the stacks of the target's blocked threads.
std::optional<Obstacle> FindWaitsObstacle(const Target& target, const Restrictions& restrictions);

/// With --waits or --wall, wraps the back end in one that also watches the threads which are off
/// their CPUs. `note` hears of a deadlock as it happens. Throws Error if the target's threads may
/// not be looked at.
Attachment WithWaits(Attachment attachment, const BackendContext& context,
                     std::function<void(const std::string&)> note);

}  // namespace fg
