#pragma once

// The three ways from a frame to its caller's. Each turns `registers` into the
// caller's and returns nothing, or returns why the stack ends here.

#include <optional>

#include "symbols/unwind/frame_rule.h"
#include "symbols/unwind/registers.h"
#include "symbols/unwind/unwinder.h"

namespace fg {

/// `code_mask` has the bits of a return address that are no signature.
std::optional<StackEnd> StepByRule(const FrameRule& rule, const StackMemory& memory,
                                   std::uint64_t code_mask, Registers& registers);

std::optional<StackEnd> StepByFramePointer(const StackMemory& memory, std::uint64_t code_mask,
                                           Registers& registers);

/// Whether `code`, the eight bytes at a pc, begin the call of rt_sigreturn that
/// a signal handler returns to. On aarch64 and with musl, it has no useful CFI.
bool IsSignalReturn(Arch arch, std::uint64_t code);

/// Takes the interrupted registers from the frame that the kernel pushed.
std::optional<StackEnd> StepOverSignal(const StackMemory& memory, Registers& registers);

}  // namespace fg
