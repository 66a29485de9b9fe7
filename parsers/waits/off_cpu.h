#pragma once

#include <string_view>

#include "model/profile.h"

namespace fg {

/// Gives the label `state`, judged by their stacks, to the samples of other tools' off-CPU time:
/// perf's, offcputime's, and the waits from sched:sched_switch. `format` is the parser's name.
void ExplainWaits(Profile& profile, std::string_view format);

}  // namespace fg
