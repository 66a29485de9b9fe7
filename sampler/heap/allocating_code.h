#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>

#include "symbols/code_module.h"

namespace fg {

/// Judges the stacks of allocations, which are innermost first.
class AllocatingCode {
 public:
  /// Leaves out the frames of our library and of the allocator, so that the leaf is their caller.
  std::span<const CodeLocation> FromCaller(std::span<const CodeLocation> stack);

  enum class Owner : std::uint8_t {
    kProgram,
    kRuntime,   ///< The C or C++ library keeps it for itself, as it does the buffer of stdout.
    kRecorder,  ///< The timer back end's agent.
  };
  /// `stack` is from FromCaller.
  Owner OwnerOf(std::span<const CodeLocation> stack);

 private:
  enum class Role : std::uint8_t { kProgram, kAllocator, kAgent, kLoader, kC, kCpp };
  Role RoleAt(const CodeLocation& location);

  absl::flat_hash_map<CodeLocation, Role> roles_;
};

}  // namespace fg
