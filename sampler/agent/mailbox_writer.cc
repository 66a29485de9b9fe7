#include "sampler/agent/mailbox_writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "sampler/agent/system.h"
#include "sampler/timer/mailbox.h"

// Files are read through syscall(): the C library's wrappers are cancellation points, and the
// program may have replaced them.
namespace fg::agent {
namespace {

Mailbox* mailbox = nullptr;
std::int32_t own_pid = 0;
std::int32_t forked_from = 0;
std::atomic<bool> sampled_since_maps{false};

enum class Introduction : std::uint8_t { kNotMade, kUnderWay, kMade };
std::atomic<Introduction> introduction{Introduction::kNotMade};

/// A claimed slot, which is handed to the recorder at the end of the scope.
class Slot {
 public:
  explicit Slot(Message::Kind kind) {
    const bool can_be_spared = kind == Message::Kind::kCommand || kind == Message::Kind::kThreadEnd;
    const std::size_t slots = mailbox->layout.slots / (can_be_spared ? 2 : 1);
    for (std::size_t slot = 0; slot < slots; ++slot) {
      std::int32_t state = mailbox->states[slot].load(std::memory_order_relaxed);
      if (state != Mailbox::kFree) continue;
      if (!mailbox->states[slot].compare_exchange_strong(state, own_pid)) continue;
      state_ = &mailbox->states[slot];
      message_ = reinterpret_cast<Message*>(reinterpret_cast<char*>(mailbox) +
                                            mailbox->layout.SlotOffset(slot));
      message_->kind = kind;
      message_->sequence = mailbox->next_sequence++;
      message_->pid = own_pid;
      message_->tid = static_cast<std::int32_t>(syscall(SYS_gettid));
      message_->payload_size = 0;
      message_->time = ReadClock(CLOCK_MONOTONIC);
      return;
    }
  }
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot() {
    if (state_ != nullptr) *state_ = Mailbox::kFull;
  }

  /// Null if every slot is taken.
  Message* message() const { return message_; }

 private:
  std::atomic<std::int32_t>* state_ = nullptr;
  Message* message_ = nullptr;
};

bool PostMaps(Message::Kind kind) {
  const Slot slot(kind);
  Message* message = slot.message();
  if (message == nullptr) return false;
  message->payload_size = static_cast<std::uint32_t>(
      ReadExecutableMaps(message->payload(), mailbox->layout.payload_bytes));
  return true;
}

/// Sends the mappings before a process's first sample: it may be gone before the recorder looks.
bool Introduce() {
  Introduction state = Introduction::kNotMade;
  if (!introduction.compare_exchange_strong(state, Introduction::kUnderWay)) {
    return state == Introduction::kMade;
  }
  const bool sent = PostMaps(Message::Kind::kNewProgram);
  introduction = sent ? Introduction::kMade : Introduction::kNotMade;
  return sent;
}

#if defined(__x86_64__)
constexpr std::uintptr_t kRedZone = 128;  ///< What code may use below its stack pointer.
#else
constexpr std::uintptr_t kRedZone = 0;
#endif

/// Returns the stack pointer.
std::uintptr_t SaveRegisters(const mcontext_t& machine, Message& message) {
#if defined(__x86_64__)
  for (int i = 0; i <= REG_RIP; ++i) message.registers[i] = machine.gregs[i];
  return machine.gregs[REG_RSP];
#elif defined(__aarch64__)
  for (int i = 0; i < 31; ++i) message.registers[i] = machine.regs[i];
  message.registers[31] = machine.sp;
  message.registers[32] = machine.pc;
  return machine.sp;
#else
#error "The agent supports x86-64 and aarch64."
#endif
}

std::size_t CopyStack(std::uintptr_t from, StackBounds stack, char* to) {
  const std::size_t most = mailbox->layout.stack_bytes;
  // A coroutine's stack, or a signal handler's.
  if (from < stack.low || from >= stack.high) return CopyWhileMapped(own_pid, from, most, to);
  // Not memcpy, which a sanitizer in the program replaces with one that checks the stack's gaps.
  const std::size_t words =
      ReadableBytes(from, std::min(most, stack.high - from)) / sizeof(std::uint64_t);
  const auto* source = reinterpret_cast<const volatile std::uint64_t*>(from);
  auto* destination = reinterpret_cast<std::uint64_t*>(to);
  for (std::size_t i = 0; i < words; ++i) destination[i] = source[i];
  return words * sizeof(std::uint64_t);
}

}  // namespace

bool OpenMailbox() {
  std::size_t size = 0;
  void* memory = MapRecordersMemory(kMailboxVariable, sizeof(Mailbox), size);
  if (memory == nullptr) return false;
  auto* found = static_cast<Mailbox*>(memory);
  if (found->version != Mailbox::kVersion || found->layout.TotalBytes() != size) {
    munmap(memory, size);
    return false;
  }
  mailbox = found;
  own_pid = getpid();
  return true;
}

std::int64_t SamplingPeriod() { return mailbox->period; }

bool IsSampling() { return mailbox->sampling; }

void NoteFork() {
  forked_from = own_pid;
  own_pid = getpid();
  introduction = Introduction::kNotMade;
  sampled_since_maps = false;
}

bool PostSample(const ucontext_t& context, StackBounds stack, std::int64_t cpu_time,
                std::int64_t thread_start) {
  if (!Introduce()) return false;
  const Slot slot(Message::Kind::kSample);
  Message* message = slot.message();
  if (message == nullptr) {
    ++mailbox->lost;
    return true;
  }
  message->cpu_time = cpu_time;
  message->thread_start = thread_start;
  message->forked_from = forked_from;
  syscall(SYS_prctl, PR_GET_NAME, message->thread_name.data(), 0, 0, 0);
  const std::uintptr_t pointer = SaveRegisters(context.uc_mcontext, *message);
  // On a stack that is nearly full, the red zone reaches into the guard page.
  for (const std::uintptr_t from : {pointer - kRedZone, pointer}) {
    message->stack_address = from;
    message->payload_size = static_cast<std::uint32_t>(CopyStack(from, stack, message->payload()));
    if (message->payload_size != 0) break;
  }
  sampled_since_maps = true;
  return true;
}

void PostCommand() {
  const Slot slot(Message::Kind::kCommand);
  Message* message = slot.message();
  if (message == nullptr) return;
  const long file = syscall(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  message->payload_size = static_cast<std::uint32_t>(
      std::max(0L, syscall(SYS_read, file, message->payload(), mailbox->layout.payload_bytes)));
  syscall(SYS_close, file);
}

void PostThreadEnd() { const Slot slot(Message::Kind::kThreadEnd); }

void PostMapsIfNeeded() {
  if (sampled_since_maps.exchange(false)) PostMaps(Message::Kind::kMaps);
}

}  // namespace fg::agent
