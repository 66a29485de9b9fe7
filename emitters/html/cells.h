#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "emitters/flame/flame_data.h"

namespace fg {

/// What one stack cost in one thread, spread evenly over a stretch of time.
struct Cell {
  std::uint32_t track = 0;
  std::uint32_t frame = 0;  ///< Where the stack ends in the report's tree.
  std::uint32_t row = 0;    ///< In the profile's threads, which gives its labels.
  std::uint32_t place = 0;  ///< In the tree of source lines.
  std::int64_t time = 0;
  std::int64_t length = 1;
  std::int64_t value = 0;
};

/// The cells of one metric, by track and time. Time is counted in steps. No cost ever moves to
/// another step, so the sum over any range of whole steps is exact.
class CellSeries {
 public:
  static CellSeries Summed(std::vector<Cell> cells);
  /// The cells have only an order, which stands in for their times.
  static CellSeries Ordered(std::vector<Cell> cells);
  /// Times and lengths are nanoseconds, and no time is before `origin`.
  static CellSeries Timed(std::vector<Cell> cells, std::int64_t origin);

  bool is_timed() const { return order_ == Order::kTime; }
  std::size_t size() const { return cells_.size(); }
  std::int64_t step() const { return step_; }  ///< In nanoseconds.
  bool is_coarse() const { return coarse_; }

  /// Does most of the work of a Write with up to `bytes`, unless that has to coarsen the steps.
  void Prepare(std::size_t tracks, bool with_rows, std::size_t bytes);

  /// Writes an object, having made the steps as much longer as it takes to fit into about `bytes`.
  /// Rows are left out unless `with_rows`. Returns the size.
  std::size_t Write(std::size_t tracks, bool with_rows, std::size_t bytes, DataWriter& json);

 private:
  enum class Order : std::uint8_t { kNone, kInput, kTime };
  using Columns = std::vector<std::pair<const char*, std::string>>;

  CellSeries(std::vector<Cell> cells, Order order) : cells_(std::move(cells)), order_(order) {}

  void SortAndJoin();
  void Coarsen(std::int64_t factor);
  Columns Pack(std::size_t tracks, bool with_rows) const;

  std::vector<Cell> cells_;
  Columns packed_;  ///< Empty, or the cells as they are.
  Order order_;
  std::int64_t step_ = 1;
  std::int64_t gap_ = 0;  ///< The usual nanoseconds between a thread's samples; 0 in a trace.
  bool coarse_ = false;
};

}  // namespace fg
