#include "model/sample_tally.h"

#include <algorithm>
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

void SampleTally::Reserve(std::size_t stacks, std::size_t sums) {
  first_rows_.reserve(stacks);
  sums_.reserve(sums);
}

void SampleTally::Add(const Sample& sample) {
  waiting_[waiting_count_++] = sample;
  if (waiting_count_ == waiting_.size()) AddWaiting();
}

void SampleTally::AddAll(std::span<const Sample> samples) {
  AddWaiting();
  for (std::size_t done = 0; done < samples.size(); done += waiting_.size()) {
    AddBatch(samples.subspan(done, std::min(samples.size() - done, waiting_.size())));
  }
}

std::vector<Sample>& SampleTally::Sums() {
  AddWaiting();
  return sums_;
}

void SampleTally::AddWaiting() {
  if (waiting_count_ != 0) AddBatch(std::span(waiting_).first(std::exchange(waiting_count_, 0)));
}

inline std::size_t SampleTally::RowOf(const Sample& sample) {
  constexpr std::uint32_t kMostInRun = 4;
  const auto matches = [&](std::uint32_t row) {
    const Sample& sum = sums_[row];
    return sum.stack == sample.stack && sum.thread == sample.thread &&
           sum.metric == sample.metric && sum.cut == sample.cut;
  };
  std::uint32_t& first = first_rows_[Index(sample.stack)];
  if (first == 0) return (first = sums_.size() + 1) - 1;
  for (std::uint32_t row = first - 1; row < first - 1 + kMostInRun; ++row) {
    if (row == sums_.size() || matches(row)) return row;
    if (sums_[row].stack != sample.stack) break;
  }
  return index_.FindOrAdd(HashSample(sample), sums_.size(), matches);
}

void SampleTally::AddBatch(std::span<const Sample> samples) {
  std::size_t stacks = first_rows_.size();
  for (const Sample& sample : samples) {
    stacks = std::max<std::size_t>(stacks, Index(sample.stack) + 1);
  }
  if (stacks > first_rows_.capacity()) {
    first_rows_.reserve(GrownRoom<std::uint32_t>(first_rows_.capacity(), stacks));
  }
  first_rows_.resize(stacks);
  if (const std::size_t most = sums_.size() + samples.size(); most > sums_.capacity()) {
    sums_.reserve(GrownRoom<Sample>(sums_.capacity(), most));
  }
  for (const Sample& sample : samples) {
    const std::uint32_t first = first_rows_[Index(sample.stack)];
    __builtin_prefetch(sums_.data() + (first - static_cast<int>(first != 0)));
    index_.Prefetch(HashSample(sample) * static_cast<int>(first != 0));
  }
  for (const Sample& sample : samples) {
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
