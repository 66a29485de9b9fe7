// Whose code a function is, by its module's kind and, for the library code that is compiled into a
// program, by its name and source file.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/ids.h"

namespace fg {

struct Profile;

enum class CodeKind : std::uint8_t { kOwn, kLibrary, kKernel, kJit, kInlined, kUnknown };

/// A word or two for a legend.
std::string_view CodeKindName(CodeKind kind);

CodeKind KindOfFunction(const Profile& profile, FunctionId function);

/// False for the kernel, libraries and runtimes, even where they were inlined or JIT-compiled, and
/// for code of which not even the module is known.
bool IsOwnFunction(const Profile& profile, FunctionId function);
/// The same, for a caller that has the KindOfFunction already.
bool IsOwnFunction(const Profile& profile, FunctionId function, CodeKind kind);

/// kInlined for an inlined frame, else the kind of its function. A function's origin counts only
/// for its marked frames, as folded stacks cannot tell the kernel's `memcpy` from the library's.
CodeKind KindOfFrame(const Profile& profile, FrameId frame);

}  // namespace fg
