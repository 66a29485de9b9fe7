#include "sampler/waits/account/witnesses.h"

#include <algorithm>
#include <cmath>

namespace fg::waits {
namespace {

constexpr int kClassesInOctave = 4;

int ClassOf(Nanos length) {
  return static_cast<int>(kClassesInOctave *
                          std::log2(static_cast<double>(std::max<Nanos>(length, 1))));
}

}  // namespace

void Witnesses::Add(Nanos length, Nanos time, const Cause* cause) {
  std::vector<Witness>& alike = by_length_[ClassOf(length)];
  alike.insert(std::ranges::upper_bound(alike, time, {}, &Witness::time), {time, cause});
}

const Cause* Witnesses::Find(Nanos length, Nanos time, int octaves) const {
  // A program moves on: a witness that is this far off in time is as bad as one a class away.
  constexpr Nanos kPhase = 200 * kMillisecond;
  constexpr Nanos kMostPhases = 3;
  // A glimpse keeps a CPU awake, or busy, and so changes a brief wait's length by this many
  // classes.
  constexpr Nanos kAlike = 6;
  const int own = ClassOf(length);
  const Cause* best = nullptr;
  Nanos least = INT64_MAX;
  for (Nanos away = 0; away <= kAlike + octaves * kClassesInOctave; ++away) {
    const Nanos unlikeness = std::max<Nanos>(away - kAlike, 0) * kPhase;
    if (unlikeness >= least) break;
    for (const Nanos length_class : {own - away, own + away}) {
      const auto alike = by_length_.find(static_cast<int>(length_class));
      if (alike == by_length_.end()) continue;
      auto near = std::ranges::lower_bound(alike->second, time, {}, &Witness::time);
      if (near == alike->second.end() ||
          (near != alike->second.begin() && time - (near - 1)->time < near->time - time)) {
        --near;
      }
      const Nanos distance =
          unlikeness + std::min(std::abs(near->time - time), kMostPhases * kPhase);
      if (distance < least) best = near->cause;
      least = std::min(least, distance);
    }
  }
  return best;
}

void Witnesses::ListCauses(CausesInUse& causes) const {
  for (const auto& [length_class, alike] : by_length_) {
    for (const Witness& witness : alike) causes.insert(witness.cause);
  }
}

void Witnesses::Forget(Nanos before) {
  for (auto& [length_class, alike] : by_length_) {
    const auto recent = std::ranges::lower_bound(alike, before, {}, &Witness::time);
    if (recent != alike.begin()) alike.erase(alike.begin(), recent - 1);
  }
}

}  // namespace fg::waits
