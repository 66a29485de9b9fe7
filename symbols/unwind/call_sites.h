#pragma once

// What the instruction before an address says about it. These know x86-64 and aarch64.

#include <cstdint>
#include <optional>

#include "symbols/object_file.h"

namespace fg {

/// Where the call that ends at `address` goes, if there is one with a fixed target in the file.
std::optional<std::uint64_t> DirectCallTarget(const ObjectFile& object, std::uint64_t address);

/// Where a tail call goes, if it is a jump to the start of a function in the file.
std::optional<std::uint64_t> TailJumpTarget(const ObjectFile& object, const DescribedCall& call);

/// Whether a call through the global offset table may end at `address`, as -fno-plt makes them.
bool MayFollowImportedCall(const ObjectFile& object, std::uint64_t address);

/// Whether a call of any kind ends at `address`. Nothing for another processor.
std::optional<bool> FollowsCall(const ObjectFile& object, std::uint64_t address);

/// The same, but also true where signal handlers return.
///
/// Nearly every address fails this in any other build of a program, so it tells whether a binary
/// belongs to a profile that records no build id.
std::optional<bool> IsReturnAddress(const ObjectFile& object, std::uint64_t address);

}  // namespace fg
