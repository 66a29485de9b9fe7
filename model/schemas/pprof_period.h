#pragma once

#include <string_view>

namespace fg::pprof {

/// The period type that goes with a sample type. A heap profile has one, "space", for all its
/// sizes.
constexpr std::string_view PeriodTypeOf(std::string_view sample_type) {
  return sample_type.ends_with("_space") ? "space" : sample_type;
}

}  // namespace fg::pprof
