#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/ids.h"

namespace fg::viewers {

/// Numbers the rows of a table in the order of their first use, so that a file holds nothing that
/// was filtered out.
template <typename Id>
class Numbering {
 public:
  explicit Numbering(std::size_t table_size) : numbers_(table_size, -1) {}

  std::int64_t operator()(Id id) {
    if (numbers_[id] < 0) {
      numbers_[id] = std::ssize(used_);
      used_.push_back(id);
    }
    return numbers_[id];
  }

  bool has(Id id) const { return numbers_[id] >= 0; }
  const std::vector<Id>& used() const { return used_; }

 private:
  Table<Id, std::int64_t> numbers_;
  std::vector<Id> used_;
};

}  // namespace fg::viewers
