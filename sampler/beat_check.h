#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "base/descriptor.h"
#include "symbols/process/process_table.h"

namespace fg {

/// Whether something recurs in step with evenly spaced samples, closely enough to distort its share
/// by points. It was looked for at `times`, counted in sample spacings, and found at those that
/// `sightings` index.
bool KeepsStep(std::span<const double> times, std::span<const std::uint16_t> sightings);

/// Finds out whether a program keeps step with samples that can only be evenly spaced.
///
/// The samples cannot tell, since what always happens between them is in none. So this reads a few
/// busy threads' stacks at random moments, without stopping them, and looks for a return address
/// that comes and goes with a beat.
class BeatCheck {
 public:
  using Time = std::chrono::nanoseconds;

  explicit BeatCheck(ProcessTable& processes) : processes_(processes) {}

  void NoteSample(int pid, int tid, std::uint64_t stack_pointer, Time time, Time spacing);

  /// Reads the stacks if that is due. Returns how soon to call it again.
  Time Probe();

  bool FoundBeat() const;

 private:
  struct Watch {
    int pid = 0;
    Descriptor memory;
    std::uint64_t window = 0;  ///< Where the part that is read starts.
    Time start{};
    Time spacing{};
    Time last_sample{};
    int samples_outside = 0;
    std::vector<double> times;
    /// By a word's place and value.
    std::map<std::pair<std::size_t, std::uint64_t>, std::vector<std::uint16_t>> sightings;

    bool HasBeat() const;
  };

  void Read(Watch& watch);

  ProcessTable& processes_;
  std::map<int, Watch> watches_;
  bool found_ = false;
  Time next_probe_{};
  Time resting_until_{};
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace fg
