#include "sampler/perf/cadence.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace fg {
namespace {

Cadence::Time Scaled(Cadence::Time time, double factor) {
  return Cadence::Time(std::llround(time.count() * factor));
}

}  // namespace

Cadence::Cadence(const Limits& limits, unsigned seed) : limits_(limits), random_(seed) {
  // Never near the period that was asked for, since programs like round numbers too.
  const double offset = (limits.takes_turns ? Between(0.04, 0.12) : Between(0.02, 0.06)) *
                        (random_() % 2 == 0 ? 1 : -1);
  periods_ = {Scaled(limits.usual, 1 / (1 + offset)), Scaled(limits.usual, 1 / (1 - offset))};
  last_usual_period_ = periods_.at(limits.takes_turns ? 1 : 0);
  draw_ = Between(0, 1);
}

double Cadence::Between(double low, double high) {
  return std::uniform_real_distribution(low, high)(random_);
}

void Cadence::NoteSample(Time period) { saw_short_period_ |= period < limits_.usual / 2; }

bool Cadence::Update(Time now, std::optional<Time> short_life) {
  constexpr Time kTurn = std::chrono::milliseconds(25);
  constexpr Time kRestUnit = std::chrono::microseconds(10);
  const bool hurried = short_life && limits_.shortest < limits_.usual;
  if (now < next_change_ && hurried == hurried_) return false;

  const std::size_t last = limits_.takes_turns ? 1 : 0;
  const bool turns = last == 1 && !(hurried && turn_ == last);
  if (turn_start_ == Time()) turn_start_ = now;
  if (turns && now < turn_start_ + kRestUnit * threads_ * threads_) {
    next_change_ = now + Scaled(kTurn, Between(0.5, 1.5));
    return false;
  }
  if (turns) turn_start_ = now;
  if (std::exchange(saw_short_period_, false)) brief_turns_until_ = now + 4 * kTurn;
  const bool changed = std::exchange(hurried_, hurried) || hurried || limits_.takes_turns;
  Time length = Scaled(kTurn, Between(0.5, 1.5));
  if (hurried) {
    // A thread is sampled at multiples of its period. Periods that fill a wide range evenly see
    // all of a typical thread's life but its start, and steps of the golden ratio fill it best.
    constexpr double kRange = 5;
    draw_ = std::fmod(draw_ + std::numbers::phi, 1);
    const Time low =
        std::max(std::min(*short_life / 10, Scaled(limits_.usual, 1 / kRange)), limits_.shortest);
    periods_.at(last) = std::min(Scaled(low, std::pow(kRange, draw_)), last_usual_period_);
    turn_ = last;
    length *= 2;  // A new period costs the first thread its progress towards a sample.
  } else {
    periods_.at(last) = last_usual_period_;
    turn_ = last - turn_;
    // A turn need only be long enough to shift the other sampler.
    if (turn_ == 1 && now < brief_turns_until_) length = Scaled(limits_.usual, Between(0, 1));
  }
  next_change_ = now + length;
  return changed;
}

}  // namespace fg
