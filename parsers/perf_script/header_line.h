#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// The line that starts a sample. Any field may be absent; those present come in this order:
//
//   GUEST COMM PID/TID [CPU] MODE DATE CLOCK TIME: PERIOD EVENT: PAYLOAD ADDRESS SYMBOL (MODULE)
//
// PAYLOAD stands for flags, trace, synth, addr, data_src, weight, the latencies and cgroup.
// A command name may hold spaces, digits and colons, so fields are found from the time or the event
// outwards. Where their shape leaves doubt, the width that perf pads them to decides.
namespace fg::perf_script {

/// A header cut into three, so that the outer parts, which repeat, can be looked up whole.
struct HeaderParts {
  std::string_view who;   ///< From COMM to CLOCK.
  std::string_view time;  ///< Seconds; empty if absent.
  std::string_view what;  ///< From PERIOD on.
};

/// Gives nothing unless the line has a time.
std::optional<HeaderParts> SplitAtTime(std::string_view line);

/// For a line with no time. Gives nothing unless it has an event.
std::optional<HeaderParts> SplitAtEvent(std::string_view line);

/// For a line with neither. Any text can be a command name, so this cannot fail.
HeaderParts SplitBare(std::string_view line);

struct Who {
  std::string_view comm;
  std::optional<std::int64_t> pid;
  std::optional<std::int64_t> tid;
};

Who ParseWho(std::string_view who);

struct What {
  std::optional<std::int64_t> period;
  bool period_overflows = false;
  std::string_view event;
  std::string_view frame;       ///< From ADDRESS on, in a sample that has no call chain; or empty.
  bool is_side_record = false;  ///< A PERF_RECORD_ or -F metric line, which is no sample.
  std::int64_t lost = 0;        ///< From PERF_RECORD_LOST.
};

What ParseWhat(std::string_view what);

}  // namespace fg::perf_script
