#pragma once

#include <cstdint>
#include <vector>

#include "analysis/view.h"
#include "emitters/flame/flame_data.h"

namespace fg {

/// The functions that a report speaks of, numbered from 1 as they come up.
class FunctionList {
 public:
  explicit FunctionList(View view);

  std::int64_t NumberOf(FunctionId function);

  /// Writes `functions`.
  void Write(DataWriter& json) const;

 private:
  View view_;
  Table<FunctionId, std::uint32_t> numbers_;
  std::vector<FunctionId> functions_;
};

}  // namespace fg
