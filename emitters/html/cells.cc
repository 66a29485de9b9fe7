#include "emitters/html/cells.h"

#include <algorithm>
#include <tuple>

#include "base/apportion.h"
#include "base/checked.h"
#include "emitters/flame/packed_numbers.h"

namespace fg {
namespace {

constexpr std::size_t kLeastBytesPerCell = 3;

auto WhenOf(const Cell& cell) { return std::tie(cell.track, cell.time); }
auto WhatOf(const Cell& cell) { return std::tie(cell.frame, cell.row, cell.place, cell.length); }

/// Profilers write in the order of time, so that dealing the cells to their tracks mostly does it.
void SortByTrackAndTime(std::vector<Cell>& cells) {
  const auto earlier = [](const Cell& a, const Cell& b) { return WhenOf(a) < WhenOf(b); };
  if (std::is_sorted(cells.begin(), cells.end(), earlier)) return;
  std::vector<std::size_t> next(std::ranges::max(cells, {}, &Cell::track).track + 2);
  for (const Cell& cell : cells) ++next[cell.track + 1];
  for (std::size_t track = 1; track < next.size(); ++track) next[track] += next[track - 1];
  std::vector<Cell> dealt(cells.size());
  for (const Cell& cell : cells) dealt[next[cell.track]++] = cell;
  cells = std::move(dealt);
  for (auto first = cells.begin(); const std::size_t end : next) {
    const auto last = cells.begin() + static_cast<std::ptrdiff_t>(end);
    if (!std::is_sorted(first, last, earlier)) std::sort(first, last, earlier);
    first = last;
  }
}

/// The median time from a sample to its thread's next; a millisecond if there is none.
std::int64_t MedianGap(const std::vector<Cell>& cells) {
  std::vector<std::int64_t> gaps;
  for (std::size_t i = 1; i < cells.size(); ++i) {
    const Cell& last = cells[i - 1];
    if (last.length == 1 && cells[i].track == last.track && cells[i].time > last.time)
      gaps.push_back(cells[i].time - last.time);
  }
  if (gaps.empty()) return 1'000'000;
  const auto median = gaps.begin() + (std::ssize(gaps) - 1) / 2;
  std::ranges::nth_element(gaps, median);
  return *median;
}

/// Adds the parts of `cell` in the first, the whole and the last of steps `factor` times as long.
void AddCoarsePieces(const Cell& cell, std::int64_t factor, std::vector<Cell>& pieces) {
  const std::int64_t end = cell.time + cell.length;
  const auto cost_until = [&](std::int64_t time) {
    return static_cast<std::int64_t>(WideCost{cell.value} * (time - cell.time) / cell.length);
  };
  const auto add = [&](std::int64_t from, std::int64_t to) {
    if (from >= to || cost_until(to) == cost_until(from)) return;
    Cell& piece = pieces.emplace_back(cell);
    piece.time = from / factor;
    piece.length = std::max<std::int64_t>((to - from) / factor, 1);
    piece.value = cost_until(to) - cost_until(from);
  };
  const std::int64_t head_end = std::min(end, (cell.time + factor - 1) / factor * factor);
  const std::int64_t tail_start = std::max(head_end, end / factor * factor);
  add(cell.time, head_end);
  add(head_end, tail_start);
  add(tail_start, end);
}

/// Steps go 1, 2, 10, 20, 100 and so on to 10 s, and then 30 s, 1 min, 2 min: each is a whole
/// number of the last.
std::int64_t NextFactor(std::int64_t step) {
  constexpr std::int64_t kTenSeconds = 10'000'000'000;
  if (step >= kTenSeconds) return step == kTenSeconds ? 3 : 2;
  while (step % 10 == 0) step /= 10;
  return step == 1 ? 2 : 5;
}

}  // namespace

CellSeries CellSeries::Summed(std::vector<Cell> cells) {
  CellSeries series(std::move(cells), Order::kNone);
  series.SortAndJoin();
  return series;
}

CellSeries CellSeries::Ordered(std::vector<Cell> cells) {
  for (std::int64_t turn = 0; Cell & cell : cells) cell.time = turn++;
  CellSeries series(std::move(cells), Order::kInput);
  series.SortAndJoin();
  return series;
}

CellSeries CellSeries::Timed(std::vector<Cell> cells, std::int64_t origin) {
  for (Cell& cell : cells) cell.time -= origin;
  CellSeries series(std::move(cells), Order::kTime);
  series.SortAndJoin();
  const auto points = std::ranges::count(series.cells_, 1, &Cell::length);
  if (points > 0) series.gap_ = MedianGap(series.cells_);
  if (points < std::ssize(series.cells_)) return series;
  // Digits that tell apart less than a tenth of the gap between samples are not worth their room.
  std::int64_t step = 1;
  while (step <= series.gap_ / 100) step *= 10;
  series.Coarsen(step);
  return series;
}

void CellSeries::SortAndJoin() {
  SortByTrackAndTime(cells_);
  auto kept = cells_.begin();
  for (auto first = cells_.begin(); first != cells_.end();) {
    const auto last = std::find_if(
        first, cells_.end(), [&](const Cell& cell) { return WhenOf(cell) != WhenOf(*first); });
    std::sort(first, last, [](const Cell& a, const Cell& b) { return WhatOf(a) < WhatOf(b); });
    for (*kept++ = *first++; first != last; ++first) {
      if (WhatOf(*first) == WhatOf(kept[-1])) {
        Accumulate(kept[-1].value, first->value);
      } else {
        *kept++ = *first;
      }
    }
  }
  cells_.erase(kept, cells_.end());
}

void CellSeries::Coarsen(std::int64_t factor) {
  if (std::ranges::all_of(cells_, [](const Cell& cell) { return cell.length == 1; })) {
    for (Cell& cell : cells_) cell.time /= factor;
  } else {
    std::vector<Cell> pieces;
    pieces.reserve(cells_.size());
    for (const Cell& cell : cells_) AddCoarsePieces(cell, factor, pieces);
    cells_ = std::move(pieces);
  }
  step_ *= factor;
  packed_.clear();
  SortAndJoin();
}

CellSeries::Columns CellSeries::Pack(std::size_t tracks, bool with_rows) const {
  std::vector<std::int64_t> column(tracks);
  for (const Cell& cell : cells_) ++column[cell.track];
  Columns columns{{"count", PackNumbers(column)}};
  // A column that would be all zeros is left out.
  const auto add = [&](const char* key, auto value_of) {
    column.resize(cells_.size());
    const Cell start;
    auto next = column.begin();
    for (const Cell* last = &start; const Cell& cell : cells_) {
      *next++ = value_of(cell, last->track == cell.track ? *last : start);
      last = &cell;
    }
    if (std::ranges::any_of(column, [](std::int64_t value) { return value != 0; }))
      columns.emplace_back(key, PackNumbers(column));
  };
  add("time", [](const Cell& cell, const Cell& last) { return cell.time - last.time; });
  add("frame", [](const Cell& cell, const Cell& last) {
    return cell.frame - (cell.time == last.time ? last.frame : 0);
  });
  add("length", [](const Cell& cell, const Cell&) { return cell.length == 1 ? 0 : cell.length; });
  add("value", [](const Cell& cell, const Cell&) { return cell.value; });
  add("place", [](const Cell& cell, const Cell&) { return cell.place; });
  if (with_rows) add("row", [](const Cell& cell, const Cell&) { return cell.row; });
  return columns;
}

void CellSeries::Prepare(std::size_t tracks, bool with_rows, std::size_t bytes) {
  if (cells_.size() * kLeastBytesPerCell <= bytes) packed_ = Pack(tracks, with_rows);
}

std::size_t CellSeries::Write(std::size_t tracks, bool with_rows, std::size_t bytes,
                              DataWriter& json) {
  constexpr std::int64_t kFewestSteps = 8;
  std::int64_t steps = 0;
  for (const Cell& cell : cells_) steps = std::max(steps, cell.time + cell.length);
  std::size_t size = 0;
  while (true) {
    const std::int64_t factor = NextFactor(step_);
    const bool is_last = order_ == Order::kNone || steps / factor < kFewestSteps;
    if (is_last || cells_.size() * kLeastBytesPerCell <= bytes) {
      if (packed_.empty()) packed_ = Pack(tracks, with_rows);
      size = 0;
      for (const auto& [key, text] : packed_) size += text.size();
      if (is_last || size <= bytes) break;
    }
    Coarsen(factor);
    steps /= factor;
    coarse_ = true;
  }

  json.StartObject();
  json.Text("order", order_ == Order::kTime ? "time" : order_ == Order::kInput ? "input" : "none");
  json.Number("step", static_cast<double>(step_));
  json.Number("gap", static_cast<double>(gap_));
  json.Flag("coarse", coarse_);
  for (const auto& [key, text] : packed_) {
    json.Key(key);
    json.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
  }
  json.EndObject();
  return size;
}

}  // namespace fg
