// The kinds of finding, each from a file of its own.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/explain/narrator.h"
#include "analysis/explain/patterns.h"
#include "analysis/explain/schedule.h"

namespace fg::explain {

/// The view with a body of stacks, from which nothing is pruned.
View WholeStacksOf(View view);

/// Whether an earlier finding has a sample's cost.
using IsTaken = std::function<bool(const Sample&)>;

/// Adds all that a metric of time shows, and the hot lines.
void ExplainTime(const Narrator& narrator, MetricId metric, Explanation& out);

/// Serial phases and uneven threads.
void FindIdleCores(const Narrator& narrator, const Scale& scale, const Schedule& schedule,
                   const IsTaken& is_taken, std::vector<Finding>& out);

/// The waits that held the program up for long, the longest first.
std::vector<Wait> FindStalls(const Claims& claims, MetricId metric, const Schedule& schedule);

inline constexpr std::size_t kMostStalls = 5;  ///< In one finding.
Stall StallOf(const Wait& wait, const Schedule& schedule);

/// "lasted 250 ms, from 1.20 s into the run".
std::string DescribeWait(const Wait& wait, const Schedule& schedule);

/// Adds a finding for each of the first few places among `stalls`.
void ReportStalls(const Narrator& narrator, const Scale& scale, const Schedule& schedule,
                  std::span<const Wait> stalls, std::vector<Finding>& out);

/// Whether the waits of a sleeping function meet Proof::kRepeated.
bool IsRepeated(std::span<const Wait> waits, const Profile& profile, const Schedule& schedule);

/// Says who held the locks that `waiting` waited for, if the profile tells.
void NameHolder(const Narrator& narrator, std::span<const Sample> waiting, Finding& finding);

/// Makes a finding of a wait without end `deadlock`, if the recorder saw one.
void NameDeadlock(const Profile& profile, Finding& finding);

/// Adds `cpu-throttling`, if the recorder saw any.
void FindThrottling(const Narrator& narrator, const Scale& scale, std::vector<Finding>& out);

/// Whether the metric tells of memory: bytes, allocations or page faults.
bool IsOfMemory(const Metric& metric);

/// Adds leaks, growth, the peak and temporaries, from those of `metrics` that tell of them.
void ExplainMemory(const Narrator& narrator, std::span<const MetricId> metrics,
                   std::vector<Finding>& out);

/// Adds what makes the profile itself hard to trust.
void JudgeProfile(const Narrator& narrator, std::vector<Finding>& out);

}  // namespace fg::explain
