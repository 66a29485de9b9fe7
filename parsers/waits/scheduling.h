// Waits from the scheduler's tracepoints, as `perf record -e sched:sched_switch -g` records them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "model/builder.h"

namespace fg {

inline constexpr std::string_view kSwitchEvent = "sched:sched_switch";

inline constexpr std::string_view kWakeEvent = "sched:sched_wak";  ///< "eup" or "ing".

/// Which of those two an event is; else empty.
inline std::string_view SchedulingEventOf(std::string_view event) {
  return event.starts_with(kSwitchEvent)                            ? kSwitchEvent
         : event.starts_with(kWakeEvent) && !event.ends_with("ipi") ? kWakeEvent
                                                                    : std::string_view();
}

/// Gathers when threads left and regained their CPUs, in any order.
class SchedulingLog {
 public:
  struct Entry {
    enum class Kind : std::uint8_t { kIn, kWoken, kBlocked, kPreempted, kDead };
    std::int64_t time = 0;
    std::int64_t tid = 0;
    Kind kind{};
    Sample sample;  ///< Of a thread that leaves.
  };

  /// `text` is what perf script prints from the event's name on.
  void AddText(std::string_view text, const Sample& sample, std::int64_t time);
  /// `raw` is the tracepoint's record.
  void AddRaw(std::string_view event, std::span<const std::byte> raw, const Sample& sample,
              std::int64_t time);
  void AddSwitchIn(std::int64_t tid, std::int64_t time) { entries_.push_back({time, tid}); }

  std::vector<Entry>& entries() { return entries_; }

  /// Adds the metric `wait`, if any thread waited. ExplainWaits gives the reasons afterwards.
  void AddWaits(Detail detail, ProfileBuilder& out);

 private:
  std::vector<Entry> entries_;
};

}  // namespace fg
