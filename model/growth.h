#pragma once

#include <algorithm>
#include <cstddef>

namespace fg {

/// How many rows to reserve when `room` is too little for `needed`. A large table grows by more,
/// since pages that are never used cost no memory, and each move does.
template <typename Row>
std::size_t GrownRoom(std::size_t room, std::size_t needed) {
  constexpr std::size_t kLargeBytes = std::size_t{1} << 20;
  const std::size_t bytes = room * sizeof(Row);
  // A huge one does not, in case the address space is limited.
  return std::max(needed, room * (bytes >= kLargeBytes && bytes < 16 * kLargeBytes ? 8 : 2));
}

}  // namespace fg
