#pragma once

#include <cstdint>

namespace fg {

/// The kernel's word that a thread got or lost a CPU, began or ended.
struct ThreadSwitch {
  enum class Kind : std::uint8_t { kIn, kPreempted, kBlocked, kBorn, kExec, kExit };

  std::int64_t time = 0;
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::uint32_t cpu = 0;
  Kind kind{};
};

}  // namespace fg
