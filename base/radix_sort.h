#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace fg {

/// A row to sort: `key` above `index`.
constexpr std::uint64_t Keyed(std::uint32_t key, std::uint32_t index) {
  return std::uint64_t{key} << 32 | index;
}
constexpr std::uint32_t KeyOf(std::uint64_t row) { return static_cast<std::uint32_t>(row >> 32); }
constexpr std::uint32_t IndexOf(std::uint64_t row) { return static_cast<std::uint32_t>(row); }

/// Sorts rows whose indexes rise, and whose keys are at most `largest`. With ids for keys, no CPU
/// predicts a comparison, and this is several times faster than std::sort.
inline void SortKeyed(std::span<std::uint64_t> rows, std::uint32_t largest) {
  constexpr int kBits = 8;
  constexpr std::size_t kFewRows = 48;
  if (std::ranges::is_sorted(rows)) return;
  if (rows.size() <= kFewRows) return void(std::ranges::sort(rows));
  std::vector<std::uint64_t> spare(rows.size());
  std::span<std::uint64_t> from = rows;
  std::span<std::uint64_t> to = spare;
  for (int shift = 0; shift < static_cast<int>(std::bit_width(largest)); shift += kBits) {
    const auto digit = [shift](std::uint64_t row) { return KeyOf(row) >> shift & 0xFFU; };
    std::array<std::uint32_t, 1 << kBits> next{};
    for (const std::uint64_t row : from) ++next[digit(row)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (const std::uint64_t row : from) to[next[digit(row)]++] = row;
    std::swap(from, to);
  }
  if (from.data() != rows.data()) std::ranges::copy(from, rows.begin());
}

}  // namespace fg
