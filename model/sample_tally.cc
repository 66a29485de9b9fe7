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
  if (const std::size_t stack = Index(sample.stack); stack < first_rows_.size()) {
    __builtin_prefetch(&first_rows_[stack]);
  } else {
    constexpr std::size_t kSpare = 256;
    if (stack + kSpare > first_rows_.capacity())
      first_rows_.reserve(GrownRoom<std::uint32_t>(first_rows_.capacity(), stack + kSpare));
    first_rows_.resize(stack + kSpare);
  }
  waiting_[waiting_count_++] = sample;
  if (waiting_count_ == waiting_.size()) AddWaiting();
}

std::vector<Sample>& SampleTally::Sums() {
  AddWaiting();
  return sums_;
}

/// The next row, if it has none yet.
inline std::size_t SampleTally::RowOf(const Sample& sample) {
  const auto matches = [&](std::uint32_t row) {
    const Sample& sum = sums_[row];
    return sum.stack == sample.stack && sum.thread == sample.thread &&
           sum.metric == sample.metric && sum.cut == sample.cut;
  };
  std::uint32_t& first = first_rows_[Index(sample.stack)];
  if (first == 0) return (first = sums_.size() + 1) - 1;
  return matches(first - 1) ? first - 1
                            : index_.FindOrAdd(HashSample(sample), sums_.size(), matches);
}

void SampleTally::AddWaiting() {
  const auto waiting = std::span(waiting_).first(std::exchange(waiting_count_, 0));
  if (const std::size_t most = sums_.size() + waiting.size(); most > sums_.capacity()) {
    sums_.reserve(GrownRoom<Sample>(sums_.capacity(), most));
  }
  for (const Sample& sample : waiting) {
    const std::uint32_t first = first_rows_[Index(sample.stack)];
    __builtin_prefetch(sums_.data() + (first - static_cast<int>(first != 0)));
    index_.Prefetch(first != 0 ? HashSample(sample) : 0);
  }
  for (const Sample& sample : waiting) {
    const std::size_t row = RowOf(sample);
    if (row == sums_.size()) {
      sums_.push_back(sample);
    } else {
      Accumulate(sums_[row].value, sample.value);
      Accumulate(sums_[row].count, sample.count);
    }
  }
}

}  // namespace fg
