#include "analysis/diff/alignment.h"

#include <algorithm>

namespace fg {

std::vector<Sides<std::size_t>> AlignInOrder(
    Sides<std::size_t> sizes, const std::function<double(std::size_t, std::size_t)>& gain) {
  // The greatest sum for the first i of one list and the first j of the other.
  std::vector<std::vector<double>> best(sizes.before + 1, std::vector<double>(sizes.after + 1));
  for (std::size_t i = 0; i < sizes.before; ++i) {
    for (std::size_t j = 0; j < sizes.after; ++j) {
      best[i + 1][j + 1] = std::max({best[i][j + 1], best[i + 1][j], best[i][j] + gain(i, j)});
    }
  }
  std::vector<Sides<std::size_t>> pairs;
  for (auto [i, j] = sizes; i > 0 && j > 0;) {
    if (best[i][j] == best[i - 1][j]) {
      --i;
    } else if (best[i][j] == best[i][j - 1]) {
      --j;
    } else {
      pairs.push_back({--i, --j});
    }
  }
  return pairs;
}

}  // namespace fg
