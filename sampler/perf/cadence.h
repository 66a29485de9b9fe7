#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>

namespace fg {

/// Decides how far apart the samples of a clock are, so that they keep step with nothing.
///
/// A thread keeps for life the period that it inherits, and evenly spaced samples lock on to a
/// program's beat. So periods are drawn at random, and two samplers take turns of random lengths:
/// each stands still while the other runs, and goes on at another point of the beat. While threads
/// are short-lived, the last sampler stays on, and new threads get short periods from it.
class Cadence {
 public:
  using Time = std::chrono::nanoseconds;

  struct Limits {
    Time usual;     ///< The mean period.
    Time shortest;  ///< For short-lived threads. No less than `usual` leaves the rate alone.
    bool takes_turns = true;
  };
  Cadence(const Limits& limits, unsigned seed);

  /// The sampler that is on.
  std::size_t turn() const { return turn_; }
  /// What a sampler gives to new threads.
  Time period(std::size_t sampler) const { return periods_.at(sampler); }
  /// When Update has something to do.
  Time next_change() const { return next_change_; }

  /// Tells of a sample's period, which shows if a thread that was born in a hurry lives on.
  void NoteSample(Time period);

  /// `short_life` is the CPU time of a typical thread, while they are short-lived. Returns whether
  /// the turn or a period may have changed.
  bool Update(Time now, std::optional<Time> short_life);

  /// A turn costs the recorder time for each thread, and a crowd of them leaves it little. So turns
  /// last longer, by the square of this number.
  void SetThreadCount(std::size_t threads) { threads_ = static_cast<std::int64_t>(threads); }

 private:
  double Between(double low, double high);

  Limits limits_;
  std::mt19937 random_;
  std::array<Time, 2> periods_{};
  Time last_usual_period_{};  ///< Of the last sampler, when it is not in a hurry.
  std::size_t turn_ = 0;
  bool hurried_ = false;
  bool saw_short_period_ = false;
  Time brief_turns_until_{};
  double draw_ = 0;
  std::int64_t threads_ = 1;
  Time turn_start_{};
  Time next_change_{};
};

}  // namespace fg
