#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "analysis/view.h"

namespace fg {

struct PlaceCost {
  std::int64_t self = 0;
  std::int64_t total = 0;
};

/// Numbers the place, such as a line or an instruction, that a frame is at; nothing for a frame of
/// no interest. `calling` says that the frame is waiting for a call to return.
using PlaceOf = std::function<std::optional<std::size_t>(const Frame& frame, bool calling)>;

/// Whether `caller` waits for `callee` to return. An inlined frame has its caller's address, and
/// the kernel interrupts instead of being called.
bool IsCall(const Profile& profile, FrameId caller, FrameId callee);

/// The cost at each place, indexed by its number. A place counts once a stack, however it recurses.
/// A place with no cost may lie past the end.
std::vector<PlaceCost> CostsByPlace(const View& view, const PlaceOf& place_of);

/// The functions that a listing is about, costliest first.
struct FunctionCost {
  FunctionId function{};
  std::int64_t self = 0;
  std::int64_t total = 0;
};
std::vector<FunctionCost> CostsByFunction(const View& view,
                                          const std::function<bool(FunctionId)>& wanted);

}  // namespace fg
