#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/errors.h"
#include "model/profile.h"
#include "parsers/perf_data/recorded_symbols.h"
#include "symbols/process/perf_event.h"

namespace fg::perf_data {

using Bytes = std::span<const std::byte>;

struct Event {
  perf_event_attr attr{};
  std::string name;
  PerfLayout layout;

  /// Whether its samples are waits that a BPF program wrote, as `--off-cpu` does since perf 6.16.
  bool HasWaitsInPayload() const;
  Metric ToMetric() const;
};

/// What a recording says about itself: its events, its machine and its binaries. A file has this
/// in its header and tables, and a pipe in its first records.
class Recording {
 public:
  explicit Recording(std::string input_name) : input_name_(std::move(input_name)) {}

  void AddEvent(Bytes attr, Bytes ids);
  void AddFeature(std::uint64_t feature, Bytes contents);
  /// Takes a record that perf wrote, as opposed to the kernel.
  void AddToolRecord(PerfRecord record);

  const std::vector<Event>& events() const { return events_; }
  /// Indexes events(), which must not be empty. Nothing if a sample's id is not any event's.
  std::optional<std::uint32_t> EventOf(PerfRecord record) const;
  std::optional<std::uint32_t> EventWithId(std::uint64_t id) const;

  const std::string& host() const { return host_; }
  /// The command that perf ran, if any.
  const std::vector<std::string>& workload() const { return workload_; }
  /// A record's time in nanoseconds since 1970. Zero unless perf was given a clock, with -k.
  std::int64_t DateOf(std::uint64_t time) const;

  RecordedSymbols& symbols() { return symbols_; }
  const RecordedSymbols& symbols() const { return symbols_; }
  bool has_damaged_symbols() const { return has_damaged_symbols_; }
  /// With simpleperf's --trace-offcpu, samples of sched:sched_switch have no payload.
  bool traces_off_cpu() const { return traces_off_cpu_; }

  /// Empty if none, or more than one, was recorded for the path.
  std::string BuildId(const std::string& path) const;
  /// Whether the kernel that runs here may be the recorded one.
  bool MayBeRunningKernel(const std::string& build_id) const;

  /// Throws the Error for something that only perf can decode, with the way round it.
  [[noreturn]] void Refuse(std::string_view what, std::string_view script_flags = {}) const;

 private:
  void AddBuildId(PerfRecord record);
  void NameEvents(Bytes descriptions);
  void AddMetaInfo(Bytes pairs);
  void SetArch(std::string_view machine);

  std::string input_name_;
  std::vector<Event> events_;
  std::unordered_map<std::uint64_t, std::uint32_t> event_by_id_;
  std::map<std::string, std::string> build_ids_;
  std::string host_;
  std::vector<std::string> workload_;
  std::optional<std::uint64_t> date_of_time_zero_;
  std::string os_release_;
  std::optional<Arch> arch_;
  RecordedSymbols symbols_;
  bool has_damaged_symbols_ = false;
  bool traces_off_cpu_ = false;
};

}  // namespace fg::perf_data
