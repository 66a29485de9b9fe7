#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

// The memory that the recorder shares with the heap library in every process of the target: a
// HeapChannel, then a ring of records. One address may be freed on one thread and given out on
// another, so all records have one order. A writer holds a robust mutex, and publishes its record
// last, so one that is killed halfway leaves nothing behind.
namespace fg::agent {

/// Holds a path through which the memory can be opened.
inline constexpr const char* kHeapVariable = "FGKIT_HEAP";

/// The DWARF numbers of the registers that a call preserves.
#if defined(__x86_64__)
inline constexpr std::array<unsigned, 6> kSavedRegisters{3, 6, 12, 13, 14, 15};
#elif defined(__aarch64__)
inline constexpr std::array<unsigned, 12> kSavedRegisters{19, 20, 21, 22, 23, 24,
                                                          25, 26, 27, 28, 29, 30};
#else
#error "The heap library supports x86-64 and aarch64."
#endif

struct HeapRecord {
  enum class Kind : std::uint32_t {
    // The payload of these three is the executable lines of /proc/self/maps.
    kStart,  ///< A process's first, after a fork or an exec.
    kMaps,
    kExiting,  ///< Some frees may follow.
    // The payload of these two is a HeapCapture and a copy of the stack.
    kAllocate,
    kMap,

    kFree,
    kFreeTemporary,  ///< Before its thread's next allocation.
    kUnmap,
    kOwnAllocator,  ///< A process's only one, if its malloc cannot be replaced.
  };

  Kind kind;
  std::int32_t pid;
  std::uint64_t payload_size;
  std::int64_t time;
  std::uint64_t address;
  std::uint64_t bytes;

  char* payload() { return reinterpret_cast<char*>(this + 1); }
};

struct HeapCapture {
  double scale;  ///< How many such blocks this one stands for.
  std::uint64_t pc;
  std::uint64_t sp;
  std::array<std::uint64_t, kSavedRegisters.size()> registers;
  std::array<char, 16> thread_name;
  std::int64_t tid;
};

/// A position counts bytes since the start of the recording. A record that begins near the end of
/// the ring runs on into spare room behind it, and the next begins at the ring's start.
struct HeapLayout {
  std::uint64_t ring_bytes;
  std::uint64_t stack_bytes;    ///< The most that a sample copies.
  std::uint64_t payload_bytes;  ///< The most in any record.

  std::uint64_t TotalBytes() const;
  std::uint64_t Offset(std::uint64_t position) const;
  std::uint64_t After(std::uint64_t position, std::uint64_t payload_size) const {
    const std::uint64_t end = position + sizeof(HeapRecord) + (payload_size + 7) / 8 * 8;
    return end / ring_bytes == position / ring_bytes ? end : end - end % ring_bytes;
  }
};

struct HeapChannel {
  static constexpr std::uint64_t kVersion = 1;
  enum class State : std::uint32_t { kPaused, kRecording, kClosed };

  std::uint64_t version;
  HeapLayout layout;
  std::int64_t interval;  ///< Mean bytes between two samples. Zero: automatic.
  std::atomic<State> state;

  // The writers'.
  alignas(64) pthread_mutex_t mutex;
  std::atomic<std::uint64_t> written;
  /// Writers go back to the start of a ring that is empty, whose pages are then few and in the
  /// cache. This is where they last did.
  std::atomic<std::uint64_t> restart;
  std::atomic<std::int64_t> paid_until;        ///< See sampler/agent/heap/budget.h.
  std::atomic<std::int64_t> holds_paid_until;  ///< The same, for the time that threads are held.
  std::atomic<bool> is_sampled;                ///< Some allocation may have been passed over.
  std::atomic<std::int64_t> lost_allocations;
  std::atomic<std::int64_t> lost_frees;
  /// The heartbeat at which a writer gave up waiting for room. No other waits until the next.
  std::atomic<std::uint64_t> given_up_at;
  std::atomic<bool> mutex_is_stuck;  ///< Its holder is stopped. Nobody waits for it.

  // The recorder's.
  alignas(64) std::atomic<std::uint64_t> read;
  std::atomic<std::uint64_t> heartbeat;
  /// A script's frames are read with each sample, so a thread should wait until a large one is
  /// read.
  std::atomic<bool> holds_threads;
};

static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

inline std::uint64_t HeapLayout::TotalBytes() const {
  return sizeof(HeapChannel) + ring_bytes + sizeof(HeapRecord) + payload_bytes;
}

inline std::uint64_t HeapLayout::Offset(std::uint64_t position) const {
  return sizeof(HeapChannel) + position % ring_bytes;
}

}  // namespace fg::agent
