#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/descriptor.h"
#include "sampler/perf/events.h"
#include "sampler/perf/ring.h"
#include "sampler/record_options.h"

namespace fg {

/// Which events each CPU gets. A new thread pays for a copy of every one, on every CPU.
struct EventPlan {
  /// The only event is a clock, so that samples can be checked against context switches.
  bool is_timed = false;
  /// That clock has two samplers, as Cadence explains.
  bool takes_turns = false;
  /// Mappings and threads are reported by an event of their own, and not by the first sampler.
  bool has_tracker = false;
  bool reports_switches = false;
};

/// `threads` is how many the target has at first.
EventPlan PlanEvents(std::span<const PerfEventSpec> events, const RecordOptions& options,
                     std::size_t cpus, std::size_t threads);

/// The kernel's events for one recording. New threads and processes inherit them.
class EventSet {
 public:
  static constexpr PerfLayout kLayout{
      .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                     PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
                     PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
      .sample_id_all = true};

  struct Settings {
    EventPlan plan;
    bool with_kernel = false;
    std::size_t stack_bytes = 0;
    std::int64_t frequency = 0;  ///< For the events that are not clocks.
  };

  /// One event at one rate.
  struct Sampler {
    std::size_t event = 0;
    PerfEventSpec spec;
    std::chrono::nanoseconds period{};  ///< Of a clock; else zero.
    std::vector<Descriptor> copies;     ///< For each CPU, and each thread that was there at first.
  };

  /// If they take turns, there are two `samplers`, of one event.
  EventSet(const std::vector<PerfRing>& rings, const Settings& settings,
           std::vector<Sampler> samplers);

  /// Returns an errno, or zero. Nothing is sampled before Switch, or with `start_at_exec` an exec.
  int Follow(int tid, bool start_at_exec);

  /// Turns on the samplers, or the one whose turn it is; with no `turn`, turns them all off.
  void Switch(std::optional<std::size_t> turn);
  /// For the threads that were there at first, and for those that are still to be made.
  void SetPeriod(std::size_t sampler, std::chrono::nanoseconds period);

  /// Switching between a thread and one that it has made, the kernel swaps their events to save
  /// time. A short thread then takes its maker's progress towards a sample to the grave. An event
  /// that is not inherited prevents that.
  void Pin(int tid);
  void Unpin(int tid) { pins_.erase(tid); }

  /// Those of the samplers.
  std::vector<int> descriptors() const;
  /// Null for an unknown id.
  const Sampler* Find(std::uint64_t id) const;
  /// The names of events that some CPUs cannot count.
  const std::set<std::string>& partial() const { return partial_; }

 private:
  perf_event_attr SharedAttributes(bool tracks) const;
  perf_event_attr SamplingAttributes(std::size_t sampler, bool start_at_exec) const;

  const std::vector<PerfRing>& rings_;
  Settings settings_;
  std::vector<Sampler> samplers_;
  std::vector<Descriptor> trackers_;
  std::unordered_map<int, Descriptor> pins_;
  std::unordered_map<std::uint64_t, std::size_t> sampler_of_id_;
  std::set<std::string> partial_;
};

}  // namespace fg
