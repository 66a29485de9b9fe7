// Why a thread was off its CPU, as far as the names on its stack tell. Names are demangled, without
// arguments, and innermost first.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "model/activity.h"

namespace fg {

using StackNames = std::span<const std::string_view>;

/// For a thread that waits on a futex: a lock, a condition, a join (kChild) or the GIL.
std::optional<ThreadState> JudgeFutexWait(StackNames names);

/// For a stack of the kernel's frames, the program's, or both.
ThreadState JudgeWait(StackNames names);

}  // namespace fg
