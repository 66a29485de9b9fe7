#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "model/profile.h"
#include "model/row_index.h"

namespace fg {

/// Sums the samples that share a stack, thread and metric, in the order that each is first seen.
/// It works in small batches, so that their cache misses overlap. Most stacks have one sum, or a
/// few in a run, which are found by the stack's number; only the others are hashed.
class SampleTally {
 public:
  /// Makes room for so many stacks and sums in all.
  void Reserve(std::size_t stacks, std::size_t sums);

  void Add(const Sample& sample);
  void AddAll(std::span<const Sample> samples);

  /// The sums of all that was added. Only values may be changed through it.
  std::vector<Sample>& Sums();

 private:
  void AddWaiting();
  /// Past the last row if the sample needs a new one, which must then be added.
  std::size_t RowOf(const Sample& sample);
  void AddBatch(std::span<const Sample> samples);

  std::vector<Sample> sums_;
  std::vector<std::uint32_t> first_rows_;  ///< By stack, counted from 1; zero for none.
  RowIndex index_;
  std::array<Sample, 64> waiting_;
  std::size_t waiting_count_ = 0;
};

}  // namespace fg
