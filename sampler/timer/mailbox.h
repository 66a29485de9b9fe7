#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

// The memory that the recorder shares with the agent in every process of the target: a Mailbox,
// then slots, each a Message and its payload. Slots are claimed one by one and without locks, so a
// writer may be a signal handler, and one that is killed holds up nobody.
namespace fg::agent {

/// Holds a path through which the memory can be opened.
inline constexpr const char* kMailboxVariable = "FGKIT_MAILBOX";

struct Message {
  enum class Kind : std::uint32_t {
    kSample,      ///< The payload is a copy of the stack.
    kNewProgram,  ///< Comes before the first sample after a fork or exec. The payload is as below.
    kMaps,        ///< The payload is the executable lines of /proc/self/maps.
    kCommand,     ///< Comes first after an exec. The payload is /proc/self/cmdline.
    kThreadEnd,   ///< Only of a thread that has had a sample.
  };

  Kind kind;
  std::uint32_t payload_size;
  std::uint64_t sequence;
  std::int32_t pid;
  std::int32_t tid;
  std::int64_t time;
  std::int64_t cpu_time;      ///< That this sample stands for.
  std::int64_t thread_start;  ///< In a thread's first sample; else zero.
  std::int32_t forked_from;   ///< Zero after an exec.
  std::uint64_t stack_address;
  std::array<std::uint64_t, 33> registers;  ///< As RegistersFromSignal takes them.
  std::array<char, 16> thread_name;

  char* payload() { return reinterpret_cast<char*>(this + 1); }
};

struct MailboxLayout {
  std::size_t slots;
  std::size_t stack_bytes;    ///< The most that a sample copies.
  std::size_t payload_bytes;  ///< Room in each slot; no less than stack_bytes.

  std::size_t SlotOffset(std::size_t slot) const;
  std::size_t TotalBytes() const { return SlotOffset(slots); }
};

struct Mailbox {
  static constexpr std::uint64_t kVersion = 2;
  static constexpr std::size_t kMaxSlots = 8192;
  /// A slot's state is one of these, or the pid of the process that is filling it.
  static constexpr std::int32_t kFree = 0;
  static constexpr std::int32_t kFull = -1;

  std::uint64_t version;
  MailboxLayout layout;
  std::int64_t period;  ///< In nanoseconds of CPU time.
  std::atomic<bool> sampling;
  std::atomic<std::int64_t> lost;
  std::atomic<std::uint64_t> next_sequence;
  std::array<std::atomic<std::int32_t>, kMaxSlots> states;
};

static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

inline std::size_t MailboxLayout::SlotOffset(std::size_t slot) const {
  return sizeof(Mailbox) + slot * (sizeof(Message) + payload_bytes);
}

}  // namespace fg::agent
