#include "base/apportion.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <numeric>
#include <utility>

namespace fg {

std::int64_t ClampCost(WideCost cost) {
  return static_cast<std::int64_t>(
      std::clamp<WideCost>(cost, 0, std::numeric_limits<std::int64_t>::max()));
}

std::vector<std::int64_t> Apportion(std::int64_t amount, std::span<const std::int64_t> weights) {
  std::vector<std::int64_t> shares(weights.size(), amount);
  if (weights.size() <= 1) return shares;

  const WideCost sum = std::accumulate(weights.begin(), weights.end(), WideCost{0});
  const WideCost whole = sum != 0 ? sum : static_cast<WideCost>(weights.size());
  std::vector<std::pair<WideCost, std::size_t>> largest_remainder_first(weights.size());
  std::int64_t left = amount;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const WideCost product = WideCost{amount} * (sum != 0 ? weights[i] : 1);
    shares[i] = static_cast<std::int64_t>(product / whole);
    largest_remainder_first[i] = {-(product % whole), i};
    left -= shares[i];
  }

  const auto rounded_up = largest_remainder_first.begin() + left;
  std::ranges::nth_element(largest_remainder_first, rounded_up);
  for (auto it = largest_remainder_first.begin(); it != rounded_up; ++it) ++shares[it->second];
  return shares;
}

}  // namespace fg
