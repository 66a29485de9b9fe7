#include "base/radix_sort.h"

#include <gtest/gtest.h>

#include <random>

namespace fg::radix_sort_test {

TEST(SortKeyed, EqualsAStableSortForKeysOfEveryWidth) {
  std::mt19937 random(1);
  for (const std::uint32_t largest : {0U, 1U, 255U, 256U, 70'000U, 1U << 24, UINT32_MAX}) {
    for (const std::uint32_t count : {0, 1, 48, 49, 3000}) {
      std::uniform_int_distribution<std::uint32_t> keys(0, largest);
      std::vector<std::uint64_t> rows;
      for (std::uint32_t i = 0; i < count; ++i) rows.push_back(Keyed(keys(random), i));
      std::vector<std::uint64_t> expected = rows;
      std::ranges::stable_sort(expected, {}, KeyOf);
      SortKeyed(rows, largest);
      EXPECT_TRUE(rows == expected) << count << " keys up to " << largest;
    }
  }
}

}  // namespace fg::radix_sort_test
