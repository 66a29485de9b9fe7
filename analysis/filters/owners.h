// Whom samples belong to: their processes, threads and labels, as names and as frames.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "fgkit/filter.h"
#include "model/profile.h"

namespace fg {

/// perf script prints one number by default, which is the thread's.
std::optional<std::int64_t> ProcessId(const Thread& thread);

/// Reports, where the profile has threads but no process ids, what follows from that.
void NoteMissingPids(Profile& profile, std::string_view consequence);

/// Lists for a message of what there is to choose from.
std::string ThreadChoices(const Profile& profile, bool processes);
std::string LabelChoices(const Profile& profile);

/// For each row, the name of its thread, as in "worker-1 (4312)". Rows of one thread get one name.
Table<ThreadId, std::string> ThreadNames(const Profile& profile);

/// Likewise of its process, with what it worked on where its arguments are known, as in
/// "cc1plus parser.cc (4310)".
Table<ThreadId, std::string> ProcessNames(const Profile& profile);

/// How many threads have samples of `metric`.
std::size_t CountThreads(const Profile& profile, MetricId metric);

/// Puts frames for processes, threads and labels around the stacks.
void SplitSamples(Profile& profile, const Transforms& transforms);

/// Replaces each stack by one frame for its thread, process or label. Throws Error if the profile
/// records none.
void GroupByOwner(Profile& profile, const Transforms& transforms);

}  // namespace fg
