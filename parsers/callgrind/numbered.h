#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

#include "model/ids.h"

namespace fg::callgrind {

/// What the numbers of compressed names stand for. Writers count from one, if with gaps.
template <typename Id>
class Numbered {
 public:
  void Set(std::uint64_t number, Id id) {
    if (number >= kSmall) {
      large_[number] = id;
      return;
    }
    if (number >= small_.size()) small_.resize(number + 1, kUnset);
    small_[number] = id;
  }

  /// GCC would pass an optional through memory, and stall on it.
  [[gnu::always_inline]] Id FindOr(std::uint64_t number, Id otherwise) const {
    const Id id = number < small_.size() ? small_[number] : FindLarge(number);
    return id != kUnset ? id : otherwise;
  }

 private:
  [[gnu::noinline]] Id FindLarge(std::uint64_t number) const {
    const auto found = large_.find(number);
    return found != large_.end() ? found->second : kUnset;
  }

  static constexpr std::uint64_t kSmall = std::uint64_t{1} << 21;
  static constexpr Id kUnset{UINT32_MAX};

  std::vector<Id> small_;
  absl::flat_hash_map<std::uint64_t, Id> large_;
};

}  // namespace fg::callgrind
