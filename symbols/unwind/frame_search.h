#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "symbols/unwind/frame_rule.h"
#include "symbols/unwind/unwinder.h"

namespace fg {

/// Steps out of a frame whose frame pointer is unknown, as it is in a thread that was never
/// stopped, by searching the stack for the record that it points to. `rule` may be null.
/// `leads_out` says whether the rest of the stack can be unwound from a would-be caller's
/// registers.
///
/// Locals hold stale records of earlier calls. So the search starts past the locals that the
/// function's prologue makes, and prefers a return address that follows a call of this function.
std::optional<Registers> SearchForCaller(const AddressSpace& space, const StackMemory& memory,
                                         const CodeLocation& location, const FrameRule* rule,
                                         std::uint64_t code_mask, const Registers& registers,
                                         const std::function<bool(const Registers&)>& leads_out);

}  // namespace fg
