#include <gtest/gtest.h>
#include <rapidjson/document.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/time_window.h"
#include "emitters/html/cells.h"

namespace fg::report_cells_test {

/// As unpack() in data.js. An absent column is `size` zeros.
std::vector<std::int64_t> Column(const rapidjson::Value& cells, const char* key, std::size_t size) {
  if (!cells.HasMember(key)) return std::vector<std::int64_t>(size);
  std::vector<std::int64_t> numbers;
  std::int64_t value = 0;
  for (const char c : std::string_view(cells[key].GetString())) {
    value = value * 32 + (c >= '^' ? c - '^' : c >= 'A' ? c - 'A' + 20 : c - '(');
    if (c < '^') numbers.push_back(std::exchange(value, 0) * (numbers.empty() ? 1 : numbers[0]));
  }
  return {numbers.begin() + 1, numbers.end()};
}

TEST(ReportCells, CoarseningFitsTheRoomAndMovesNoCostAcrossAStep) {
  constexpr std::size_t kRoom = 4000;
  std::mt19937 random(7);
  std::vector<Cell> cells;
  for (std::int64_t time = 0; cells.size() < 20'000;) {
    const auto length =
        static_cast<std::int64_t>(cells.size() % 500 == 0 ? random() % 9'000'000 : 0);
    cells.push_back({.frame = static_cast<std::uint32_t>(random() % 4),
                     .time = time,
                     .length = length + 1,
                     .value = length + 1});
    time += length + 1000 + static_cast<std::int64_t>(random() % 100);
  }
  CellSeries series = CellSeries::Timed(cells, 0);
  Output out;
  DataWriter json(out);
  EXPECT_LE(series.Write(1, false, kRoom, json), kRoom);
  EXPECT_TRUE(series.is_coarse());

  rapidjson::Document written;
  written.Parse(out.Take().c_str());
  const std::vector<std::int64_t> gaps = Column(written, "time", series.size());
  const std::vector<std::int64_t> lengths = Column(written, "length", series.size());
  const std::vector<std::int64_t> values = Column(written, "value", series.size());
  const auto cost_in = [](Moment moment, std::int64_t end) {
    return Clip(moment, 0, end) ? moment.sample.value : 0;
  };
  for (const std::int64_t steps : {1, 17, 40, 1'000'000}) {
    std::int64_t exact = 0;
    for (const Cell& cell : cells)
      exact += cost_in({{.value = cell.value}, cell.time, cell.length}, steps * series.step());
    std::int64_t coarse = 0;
    for (std::size_t i = 0, time = 0; i < values.size(); ++i) {
      time += gaps[i];
      coarse += cost_in({{.value = values[i]}, static_cast<std::int64_t>(time), lengths[i]}, steps);
    }
    EXPECT_EQ(coarse, exact) << steps;
  }
}

}  // namespace fg::report_cells_test
