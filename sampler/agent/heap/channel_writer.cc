#include "sampler/agent/heap/channel_writer.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>

#include "sampler/agent/heap/block_set.h"
#include "sampler/agent/heap/budget.h"
#include "sampler/agent/system.h"

extern "C" void* __libc_stack_end;

namespace fg::agent {
namespace {

using Kind = HeapRecord::Kind;

/// What a child must not inherit. The kernel wipes it even after a clone that runs no fork handler.
struct ProcessState {
  std::atomic<std::int32_t> pid;  ///< Zero until the recorder has heard of this process.
  std::atomic<bool> posted_since_maps;
};

struct WriterState {
  bool is_writing = false;
  std::int32_t pid = 0;  ///< The process in which `tid` was read.
  std::int32_t tid = 0;
  std::array<char, 16> name{};
  std::int64_t name_read_at = 0;
  std::int64_t samples = 0;
  /// A part of the thread's own stack that is known to be readable, as of `protections`.
  std::uintptr_t stack_low = 0;
  std::uintptr_t stack_high = 0;
  std::uintptr_t unreadable = 0;  ///< What lies below this is some other stack.
  std::uint64_t protections = 0;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local WriterState writer;

HeapChannel* channel = nullptr;
HeapLayout layout;
ProcessState* process = nullptr;
std::atomic<std::uint64_t> protections{0};

// Patience is counted in short waits, so that a stop by Ctrl-Z uses none of it.
constexpr int kLockAttempts = 20;
constexpr long kLockWait = 100'000'000;
constexpr int kNapsWithoutHeartbeat = 10'000;
constexpr long kNap = 200'000;

void Relax() {
#if defined(__x86_64__)
  asm volatile("pause");
#else
  asm volatile("yield");
#endif
}

bool Lock() {
  // It is held for less time than a sleep would take.
  constexpr int kSpins = 100;
  int error = EBUSY;
  for (int spin = 0; error == EBUSY && spin < kSpins; ++spin) {
    if (spin > 0) Relax();
    error = pthread_mutex_trylock(&channel->mutex);
  }
  for (int attempt = 0; (error == EBUSY || error == ETIMEDOUT) && attempt < kLockAttempts &&
                        !channel->mutex_is_stuck;
       ++attempt) {
    const std::int64_t limit = ReadClock(CLOCK_REALTIME) + kLockWait;
    const timespec deadline{.tv_sec = limit / 1'000'000'000, .tv_nsec = limit % 1'000'000'000};
    error = pthread_mutex_timedlock(&channel->mutex, &deadline);
  }
  if (error == EOWNERDEAD) error = pthread_mutex_consistent(&channel->mutex);
  channel->mutex_is_stuck.store(error != 0, std::memory_order_relaxed);
  return error == 0;
}

void RestartIfEmpty() {
  constexpr std::uint64_t kWorthIt = std::uint64_t{64} << 10U;
  const std::uint64_t written = channel->written;
  const std::uint64_t offset = written % layout.ring_bytes;
  if (offset < kWorthIt || written != channel->read) return;
  channel->restart = written - offset + layout.ring_bytes;
  channel->written = channel->restart.load();
}

/// Waits for as long as the recorder shows signs of life. The last part of the ring is kept for
/// records with no payload, so that allocations are lost long before frees are.
bool LockWithRoom(std::size_t payload_bytes) {
  const std::uint64_t usable = payload_bytes == 0 ? layout.ring_bytes : layout.ring_bytes / 8 * 7;
  std::uint64_t heartbeat = 0;
  for (int naps = 0; channel->state != HeapChannel::State::kClosed && Lock(); ++naps) {
    RestartIfEmpty();
    const std::uint64_t read = std::max(channel->read.load(), channel->restart.load());
    if (layout.After(channel->written, payload_bytes) - read <= usable) return true;
    pthread_mutex_unlock(&channel->mutex);
    if (heartbeat != channel->heartbeat) {
      heartbeat = channel->heartbeat;
      naps = 0;
    }
    if (naps == kNapsWithoutHeartbeat) channel->given_up_at = heartbeat;
    if (channel->given_up_at == heartbeat) break;
    const timespec nap{.tv_sec = 0, .tv_nsec = kNap};
    syscall(SYS_nanosleep, &nap, nullptr);
  }
  return false;
}

/// Keeps the thread in place at the end of the scope, until the recorder has read its sample. That
/// gets a small share of the time: the more of it is spent, the larger a sample has to be.
class Hold {
 public:
  Hold(double bytes, std::int64_t now) : start_(now) {
    constexpr double kLeastBytes = 16 << 10;
    const std::int64_t debt = std::max<std::int64_t>(channel->holds_paid_until - now, 0);
    const std::int64_t doublings = std::min<std::int64_t>(debt / kDoubling, 40);
    is_due_ = channel->holds_threads && !writer.is_writing &&
              bytes >= kLeastBytes * static_cast<double>(std::int64_t{1} << doublings);
  }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() {
    constexpr int kMostNaps = 200;
    if (!is_due_) return;
    const std::uint64_t written = channel->written;
    const timespec nap{.tv_sec = 0, .tv_nsec = kNap / 10};
    for (int naps = 0; naps < kMostNaps && channel->read < written && IsRecording(); ++naps) {
      syscall(SYS_nanosleep, &nap, nullptr);
    }
    const std::int64_t held = ReadClock(CLOCK_MONOTONIC) - start_;
    channel->holds_paid_until =
        std::max<std::int64_t>(channel->holds_paid_until, start_) + held * kTimePerHold;
  }

 private:
  static constexpr std::int64_t kTimePerHold = 50;
  static constexpr std::int64_t kDoubling = 4'000'000 * kTimePerHold;

  std::int64_t start_;
  bool is_due_ = false;
};

/// Puts signals off until the end of the scope, but for faults, which cannot wait. A handler may
/// never return, or may wait for a thread that needs the channel, as when a garbage collector stops
/// the world.
class SignalDelay {
 public:
  SignalDelay() {
    constexpr auto kBit = [](int signal) { return std::uint64_t{1} << (signal - 1); };
    const std::uint64_t delayed = ~(kBit(SIGSEGV) | kBit(SIGBUS) | kBit(SIGSYS) | kBit(SIGTRAP));
    is_set_ = syscall(SYS_rt_sigprocmask, SIG_BLOCK, &delayed, &before_, sizeof before_) == 0;
  }
  SignalDelay(const SignalDelay&) = delete;
  SignalDelay& operator=(const SignalDelay&) = delete;
  ~SignalDelay() {
    if (is_set_) syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before_, nullptr, sizeof before_);
  }

 private:
  std::uint64_t before_ = 0;
  bool is_set_ = false;
};

/// A record that is published at the end of the scope.
class Posting {
 public:
  Posting(const HeapRecord& header, std::size_t most_payload) {
    if (writer.is_writing) return;  // In the handler of a fault in another.
    writer.is_writing = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (!LockWithRoom(most_payload)) {
      writer.is_writing = false;
      return;
    }
    record_ = reinterpret_cast<HeapRecord*>(reinterpret_cast<char*>(channel) +
                                            layout.Offset(channel->written));
    *record_ = header;
  }
  Posting(const Posting&) = delete;
  Posting& operator=(const Posting&) = delete;
  ~Posting() {
    if (record_ == nullptr) return;
    channel->written.store(layout.After(channel->written, record_->payload_size),
                           std::memory_order_release);
    pthread_mutex_unlock(&channel->mutex);
    writer.is_writing = false;
  }

  /// Null if it cannot be sent.
  HeapRecord* record() const { return record_; }

 private:
  SignalDelay delay_;
  HeapRecord* record_ = nullptr;
};

void PostMaps(Kind kind) {
  const std::int32_t pid = kind == Kind::kStart ? getpid() : process->pid.load();
  const Posting posting({.kind = kind, .pid = pid, .time = ReadClock(CLOCK_MONOTONIC)},
                        layout.payload_bytes);
  HeapRecord* record = posting.record();
  if (record == nullptr) return;
  // Another thread may have introduced the process while this one waited.
  if (process->pid.exchange(pid) != 0 && kind == Kind::kStart) record->kind = Kind::kMaps;
  if (process->posted_since_maps.exchange(false) || kind == Kind::kStart) {
    record->payload_size = ReadExecutableMaps(record->payload(), layout.payload_bytes);
  }
}

/// Asking for the name costs as much as the rest of a sample, and most threads take theirs early.
void IdentifyThread(std::int32_t pid, std::int64_t now) {
  constexpr std::int64_t kEarlySamples = 100;
  constexpr std::int64_t kNameLife = 50'000;
  if (writer.pid != pid) {
    writer.pid = pid;
    writer.tid = static_cast<std::int32_t>(syscall(SYS_gettid));
  }
  if (++writer.samples > kEarlySamples && now - writer.name_read_at < kNameLife) return;
  syscall(SYS_prctl, PR_GET_NAME, writer.name.data(), 0L, 0L, 0L);
  writer.name_read_at = now;
}

/// How much of the thread's own stack lies above `sp`; zero if that is in some other stack.
/// pthread_getattr_np would say, but it allocates while it holds the thread's lock.
std::size_t OwnStackAbove(std::uintptr_t sp) {
  constexpr std::uintptr_t kLargestStep = std::uintptr_t{16} << 20U;
  WriterState& state = writer;
  if (state.stack_high == 0) {
    // glibc puts a thread's descriptor at the top of its stack, but for the first thread's.
    const auto main_top = reinterpret_cast<std::uintptr_t>(__libc_stack_end);
    const auto descriptor = static_cast<std::uintptr_t>(pthread_self());
    const bool is_main = main_top - sp < descriptor - sp;
    state.stack_low = state.stack_high = is_main ? main_top : descriptor;
  }
  if (state.protections != protections) {
    state.protections = protections;
    state.stack_low = state.stack_high;
    state.unreadable = 0;
  }
  if (sp >= state.stack_high || sp < state.unreadable) return 0;
  if (sp < state.stack_low) {
    const std::size_t step = state.stack_low - sp;
    if (step > kLargestStep) return 0;
    if (const std::size_t readable = ReadableBytes(sp, step); readable != step) {
      state.unreadable = sp + readable;
      return 0;
    }
    state.stack_low = sp;
  }
  return state.stack_high - sp;
}

[[gnu::always_inline]] inline void SaveRegisters(HeapCapture& capture) {
  static_assert(offsetof(HeapCapture, registers) == offsetof(HeapCapture, pc) + 16);
#if defined(__x86_64__)
  asm volatile(
      "lea 0(%%rip), %%rax; mov %%rax, (%0); mov %%rsp, 8(%0); mov %%rbx, 16(%0);"
      "mov %%rbp, 24(%0); mov %%r12, 32(%0); mov %%r13, 40(%0); mov %%r14, 48(%0);"
      "mov %%r15, 56(%0)"
      :
      : "r"(&capture.pc)
      : "rax", "memory");
#else
  asm volatile(
      "adr x9, .; mov x10, sp; stp x9, x10, [%0]; stp x19, x20, [%0, 16];"
      "stp x21, x22, [%0, 32]; stp x23, x24, [%0, 48]; stp x25, x26, [%0, 64];"
      "stp x27, x28, [%0, 80]; stp x29, x30, [%0, 96]"
      :
      : "r"(&capture.pc)
      : "x9", "x10", "memory");
#endif
}

}  // namespace

bool OpenChannel() {
  constexpr int kWipeOnFork = 18;  // MADV_WIPEONFORK, from Linux 4.14 on.
  std::size_t size = 0;
  auto* found = static_cast<HeapChannel*>(MapRecordersMemory(kHeapVariable, sizeof *channel, size));
  if (found == nullptr) return false;
  if (found->version == HeapChannel::kVersion && found->layout.TotalBytes() == size) {
    process = static_cast<ProcessState*>(MapZeros(sizeof *process));
  }
  if (process == nullptr) {
    syscall(SYS_munmap, found, size);
    return false;
  }
  syscall(SYS_madvise, process, sizeof *process, kWipeOnFork);
  channel = found;
  layout = found->layout;
  // The first thread is on its own stack now, which it may not be at its first sample.
  OwnStackAbove(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)));
  return true;
}

bool IsRecording() { return channel->state == HeapChannel::State::kRecording; }

float ChooseInterval(std::int64_t now, float recent_bytes) {
  return channel->interval != 0 ? static_cast<float>(channel->interval)
                                : budget::Interval(channel->paid_until, now, recent_bytes);
}

void NoteSampled() { channel->is_sampled.store(true, std::memory_order_relaxed); }

void NoteFork() { process->pid = 0; }

void NoteProtection() { ++protections; }

void CountLostBlock() { ++channel->lost_allocations; }

bool PostBlock(Kind kind, const void* block, std::size_t size, double scale, std::int64_t now) {
  constexpr std::size_t kMostOfOtherStacks = std::size_t{32} << 10U;
  if (process->pid == 0) PostMaps(Kind::kStart);
  const std::int32_t pid = process->pid;
  IdentifyThread(pid, now);
  HeapCapture capture{.scale = scale, .thread_name = writer.name, .tid = writer.tid};
  SaveRegisters(capture);
  const std::size_t own = OwnStackAbove(capture.sp);
  std::size_t bytes =
      std::min<std::size_t>(own != 0 ? own : kMostOfOtherStacks, layout.stack_bytes);
  if (kind == Kind::kAllocate) {
    channel->paid_until.store(budget::Charge(channel->paid_until, now, bytes),
                              std::memory_order_relaxed);
  }
  if (pid == 0) return false;

  const Hold hold(static_cast<double>(size) * scale, now);
  const Posting posting({.kind = kind,
                         .pid = pid,
                         .time = now,
                         .address = reinterpret_cast<std::uintptr_t>(block),
                         .bytes = size},
                        sizeof capture + bytes);
  HeapRecord* record = posting.record();
  if (record == nullptr) return false;
  std::memcpy(record->payload(), &capture, sizeof capture);
  char* copy = record->payload() + sizeof capture;
  if (own != 0) {
    std::memcpy(copy, reinterpret_cast<const void*>(capture.sp), bytes);
  } else {
    bytes = CopyWhileMapped(pid, capture.sp, bytes, copy);
  }
  record->payload_size = sizeof capture + bytes;
  process->posted_since_maps.store(true, std::memory_order_relaxed);
  return true;
}

void PostRelease(Kind kind, const void* block, std::size_t size) {
  const std::int32_t pid = process->pid;
  if (pid == 0) return;  // The block is the parent's.
  const Posting posting({.kind = kind,
                         .pid = pid,
                         .time = ReadClock(CLOCK_MONOTONIC),
                         .address = reinterpret_cast<std::uintptr_t>(block),
                         .bytes = size},
                        0);
  if (posting.record() == nullptr) ++channel->lost_frees;
}

void PostStart() { PostMaps(Kind::kStart); }

void PostMapsIfNeeded() {
  if (process->pid != 0 && process->posted_since_maps) PostMaps(Kind::kMaps);
}

void PostExiting() {
  // The child of a vfork shares this memory with its parent.
  if (process->pid == getpid()) PostMaps(Kind::kExiting);
}

void PostOwnAllocator() {
  const Posting posting({.kind = Kind::kOwnAllocator, .pid = getpid()}, 0);
}

}  // namespace fg::agent
