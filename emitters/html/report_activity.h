#pragma once

#include <string>
#include <vector>

#include "emitters/flame/flame_data.h"
#include "emitters/html/report_threads.h"
#include "model/profile.h"

namespace fg {

/// Writes `activity`: the states, marks and counters of the timeline, which has a clock. Returns a
/// sentence for each of these that had to be thinned out.
std::vector<std::string> WriteActivity(const Profile& profile, const ReportThreads& threads,
                                       DataWriter& json);

}  // namespace fg
