#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "model/builder.h"

namespace fg {

/// Samples from all through a recording, in bounded memory: all of a short one, and every second,
/// fourth or eighth one of a longer.
class SampleExcerpt {
 public:
  void Add(const Sample& sample, std::span<const FrameId> frames) {
    constexpr std::size_t kMostFrames = 500'000;
    if (seen_++ % stride_ != 0) return;
    kept_.emplace_back(sample, std::vector(frames.begin(), frames.end()));
    frames_ += frames.size();
    if (frames_ <= kMostFrames) return;
    frames_ = 0;
    for (std::size_t i = 0; 2 * i < kept_.size(); ++i) {
      std::swap(kept_[i], kept_[2 * i]);
      frames_ += kept_[i].second.size();
    }
    kept_.resize((kept_.size() + 1) / 2);
    stride_ *= 2;
  }

  /// `builder` is the one that made the frames.
  void AddTo(ProfileBuilder& builder) {
    for (auto& [sample, frames] : kept_) {
      sample.stack = builder.AddStack(frames);
      builder.AddSample(sample);
    }
  }

 private:
  std::vector<std::pair<Sample, std::vector<FrameId>>> kept_;
  std::size_t frames_ = 0;
  std::uint64_t seen_ = 0;
  std::uint64_t stride_ = 1;
};

}  // namespace fg
