#pragma once

#include <cstdint>
#include <memory>

namespace fg {

/// Makes a RawSample that of an allocation.
struct HeapBlock {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  double scale = 1;  ///< How many such blocks it stands for.
  bool is_mapping = false;
  bool is_freed_at_once = false;  ///< Stands for a kFreeTemporary right after it.
};

/// All else that concerns the heap. These and the allocations come in the order that they happened.
struct HeapEvent {
  enum class Kind : std::uint8_t {
    kStart,    ///< Of a program, after a fork or an exec.
    kExiting,  ///< The process's memory no longer adds to the peak, but some frees may follow.
    kGone,
    kFree,
    kFreeTemporary,
    kUnmap,
    kResident,  ///< A reading of the process's size, in `bytes`.
    // Of no one process:
    kSampled,    ///< From now on, some allocations may be passed over.
    kFreesLost,  ///< So no block is known to be live.
    kSnapshot,
  };

  Kind kind{};
  std::int32_t pid = 0;
  std::int64_t time = 0;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::shared_ptr<const void> waiter;  ///< Whoever asked for a snapshot goes on when this ends.
};

}  // namespace fg
