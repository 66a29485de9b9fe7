#include "sampler/cohort.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fg {

void Cohort::AddThread(std::vector<Look> looks, std::int64_t length, std::int64_t end_time) {
  total_ += length;
  first_end_time_ = std::min(first_end_time_, end_time);
  for (Look& look : looks) {
    progress_.push_back(1.0 * look.age / std::max<std::int64_t>(length, 1));
    looks_.push_back(std::move(look));
  }
}

std::vector<Look> Cohort::Weigh() && {
  constexpr std::size_t kMostStages = 16;
  constexpr std::size_t kLooksForAStage = 32;
  /// Time that would need more than this stays unsampled.
  constexpr double kMostScale = 64;
  const std::size_t stages =
      std::clamp<std::size_t>(looks_.size() / kLooksForAStage, 1, kMostStages);
  const auto stage_of = [&](std::size_t look) {
    return std::min(static_cast<std::size_t>(progress_[look] * stages), stages - 1);
  };
  std::vector<double> seen(stages);
  for (std::size_t i = 0; i < looks_.size(); ++i) seen[stage_of(i)] += looks_[i].sample.weight;

  // A stage that was hardly seen is joined to the next, and the last ones to the one before.
  const double stage_time = 1.0 * total_ / stages;
  std::vector<double> scales(stages);
  double seen_later = 0;
  for (const double weight : seen) seen_later += weight;
  double joined = 0;
  for (std::size_t first = 0, stage = 0; stage < stages; ++stage) {
    joined += seen[stage];
    seen_later -= seen[stage];
    const double scale = stage_time * (stage + 1 - first) / std::max(joined, 1.0);
    const bool rest_is_seen = seen_later * kMostScale >= stage_time * (stages - 1 - stage);
    if (stage + 1 < stages && (scale > kMostScale || !rest_is_seen)) continue;
    for (; first <= stage; ++first) scales[first] = std::min(scale, kMostScale);
    joined = 0;
  }
  for (std::size_t i = 0; i < looks_.size(); ++i) {
    std::int64_t& weight = looks_[i].sample.weight;
    weight = std::llround(weight * scales[stage_of(i)]);
  }
  return std::move(looks_);
}

}  // namespace fg
