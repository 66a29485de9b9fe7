#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fg {

/// A hash index over rows that are kept elsewhere. It takes 8 bytes a slot and never copies or
/// rehashes a key, which a general map would do to every name in a profile.
class RowIndex {
 public:
  /// The row with this hash for which `matches(row)` holds. If there is none, `next_row` is
  /// recorded and returned, and the caller must add that row.
  template <typename Matches>
  std::uint32_t FindOrAdd(std::uint64_t hash, std::size_t next_row, Matches matches) {
    if (used_ * 8 >= slots_.size() * 5) Resize(std::max<std::size_t>(64, slots_.size() * 2));
    const auto tag = static_cast<std::uint32_t>(hash >> 32);
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t at = tag & mask;; at = (at + 1) & mask) {
      Slot& slot = slots_[at];
      if (slot.row == kFree) {
        slot = {tag, static_cast<std::uint32_t>(next_row)};
        ++used_;
        return slot.row;
      }
      if (slot.tag == tag && matches(slot.row)) return slot.row;
    }
  }

  void Reserve(std::size_t rows) {
    if (rows * 8 > slots_.size() * 5) Resize(std::bit_ceil(rows * 8 / 5 + 1));
  }

  /// Starts fetching what FindOrAdd will read first.
  [[gnu::always_inline]] void Prefetch(std::uint64_t hash) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[(hash >> 32) & (slots_.size() - 1)]);
  }

 private:
  static constexpr std::uint32_t kFree = UINT32_MAX;

  struct Slot {
    std::uint32_t tag = 0;
    std::uint32_t row = kFree;
  };

  void Resize(std::size_t size) {
    std::vector<Slot> larger(size);
    const std::size_t mask = larger.size() - 1;
    for (const Slot& slot : slots_) {
      if (slot.row == kFree) continue;
      std::size_t at = slot.tag & mask;
      while (larger[at].row != kFree) at = (at + 1) & mask;
      larger[at] = slot;
    }
    slots_.swap(larger);
  }

  std::vector<Slot> slots_;
  std::size_t used_ = 0;
};

}  // namespace fg
