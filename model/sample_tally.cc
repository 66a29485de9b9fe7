#include "model/sample_tally.h"

#include <span>
#include <utility>

#include "base/checked.h"
#include "model/growth.h"

namespace fg {
namespace {

std::uint64_t HashSample(const Sample& sample) {
  const std::uint64_t place = std::uint64_t{Index(sample.thread)} << 32 | Index(sample.stack);
  const std::uint64_t mixed =
      (place + Index(sample.metric) * 0xD6E8FEB86659FD93) * 0x9E3779B97F4A7C15;
  return (mixed ^ mixed >> 32) * 0xA0761D6478BD642F;
}

}  // namespace

void SampleTally::Add(const Sample& sample) {
  index_.Prefetch(HashSample(sample));
  waiting_[waiting_count_++] = sample;
  if (waiting_count_ == waiting_.size()) AddWaiting();
}

std::vector<Sample>& SampleTally::Sums() {
  AddWaiting();
  return sums_;
}

void SampleTally::AddWaiting() {
  if (const std::size_t most = sums_.size() + waiting_count_; most > sums_.capacity()) {
    sums_.reserve(GrownRoom<Sample>(sums_.capacity(), most));
  }
  for (const Sample& sample : std::span(waiting_).first(std::exchange(waiting_count_, 0))) {
    const std::uint32_t row =
        index_.FindOrAdd(HashSample(sample), sums_.size(), [&](std::uint32_t other) {
          const Sample& sum = sums_[other];
          return sum.stack == sample.stack && sum.thread == sample.thread &&
                 sum.metric == sample.metric && sum.cut == sample.cut;
        });
    if (row == sums_.size()) {
      sums_.push_back(sample);
    } else {
      Accumulate(sums_[row].value, sample.value);
      Accumulate(sums_[row].count, sample.count);
    }
  }
}

}  // namespace fg
