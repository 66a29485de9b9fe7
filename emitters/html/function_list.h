#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/view.h"
#include "emitters/flame/flame_data.h"

namespace fg {

/// Where the page's filters put the stacks of which they leave no frame, as the flags do.
inline constexpr std::array<std::string_view, 2> kReportPlaceholders{"[hidden]", "[other code]"};

/// The functions that a report speaks of. 0 stands for none, the placeholders follow, and the rest
/// are numbered as they come up.
class FunctionList {
 public:
  explicit FunctionList(View view);

  std::int64_t NumberOf(FunctionId function);

  /// Writes `functions`, and `functionOfId` for the nodes of call graphs.
  void Write(DataWriter& json) const;

 private:
  static constexpr std::size_t kFirst = kReportPlaceholders.size() + 1;

  View view_;
  Table<FunctionId, std::uint32_t> numbers_;
  std::vector<FunctionId> functions_;
};

}  // namespace fg
