#include "sampler/agent/signal_stack.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "sampler/agent/next.h"

namespace fg::agent {
namespace {

/// The program's handlers run here too, if they ask for an alternate stack and have none. So it is
/// as large as a thread's, unless address space is limited. Only what is used takes memory.
std::size_t stack_bytes = std::size_t{8} << 20;
constexpr std::size_t kLimitedStackBytes = std::size_t{256} << 10;
constexpr std::size_t kGuardBytes = std::size_t{64} << 10;
/// What our handler needs beyond the kernel's frame.
constexpr std::size_t kHandlerBytes = 1024;

struct SignalStacks {
  char* ours = nullptr;
  stack_t programs{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};  ///< If ours stands in.
};
[[gnu::tls_model("initial-exec")]] constinit thread_local SignalStacks signal_stacks;

std::atomic<std::size_t> frame_bytes{0};
/// Those of ended threads, as mapping one costs as much as a short thread's work.
constinit std::array<std::atomic<char*>, 16> spare_stacks{};

int KernelsSignalStack(const stack_t* stack, stack_t* old_stack) {
  return static_cast<int>(syscall(SYS_sigaltstack, stack, old_stack));
}

/// Not through the C library, whose functions for masks the agent replaces.
void SetKernelsMask(int how, const std::uint64_t* mask, std::uint64_t* old_mask) {
  syscall(SYS_rt_sigprocmask, how, mask, old_mask, sizeof *mask);
}

std::uint64_t MaskOf(int signal) { return std::uint64_t{1} << static_cast<unsigned>(signal - 1); }

bool MapStack() {
  if (signal_stacks.ours != nullptr) return true;
  for (std::atomic<char*>& spare : spare_stacks) {
    signal_stacks.ours = spare.exchange(nullptr);
    if (signal_stacks.ours != nullptr) return true;
  }
  void* memory = mmap(nullptr, kGuardBytes + stack_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return false;
  mprotect(memory, kGuardBytes, PROT_NONE);
  madvise(memory, kGuardBytes + stack_bytes, MADV_NOHUGEPAGE);
  signal_stacks.ours = static_cast<char*>(memory) + kGuardBytes;
  return true;
}

bool InstallOurs() {
  const stack_t stack{.ss_sp = signal_stacks.ours, .ss_flags = 0, .ss_size = stack_bytes};
  return KernelsSignalStack(&stack, nullptr) == 0;
}

bool StandInIfNeeded() {
  stack_t current{};
  if (KernelsSignalStack(nullptr, &current) != 0) return false;
  if (current.ss_size >= frame_bytes + kHandlerBytes) return true;
  signal_stacks.programs = current;
  return InstallOurs();
}

void NoteFrameSize(int /*signal*/) {
  frame_bytes = static_cast<std::size_t>(signal_stacks.ours + stack_bytes -
                                         static_cast<char*>(__builtin_frame_address(0)));
}

}  // namespace

bool MeasureSignalFrame(int signal) {
  constinit static Next<int(int, const struct sigaction*, struct sigaction*)> change("sigaction");
  rlimit space{};
  if (getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur != RLIM_INFINITY)
    stack_bytes = kLimitedStackBytes;
  stack_t programs{};
  if (!MapStack() || KernelsSignalStack(nullptr, &programs) != 0 || !InstallOurs()) return false;
  struct sigaction action {};
  action.sa_handler = NoteFrameSize;
  action.sa_flags = SA_ONSTACK | static_cast<int>(SA_RESETHAND);
  change.get()(signal, &action, nullptr);

  const std::uint64_t ours = MaskOf(signal);
  std::uint64_t mask = 0;
  SetKernelsMask(SIG_UNBLOCK, &ours, &mask);
  syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), signal);
  SetKernelsMask(SIG_SETMASK, &mask, nullptr);
  KernelsSignalStack(&programs, nullptr);
  // No signal came, or a sanitizer has put it off.
  constexpr std::size_t kLargestFrame = std::size_t{16} << 10;
  if (frame_bytes == 0 || frame_bytes > kLargestFrame) frame_bytes = kLargestFrame;
  return true;
}

bool AcquireSignalStack() { return MapStack() && StandInIfNeeded(); }

void ReleaseSignalStack() {
  char* const stack = signal_stacks.ours;
  stack_t current{};
  if (stack == nullptr || KernelsSignalStack(nullptr, &current) != 0) return;
  if (current.ss_sp == stack && KernelsSignalStack(&signal_stacks.programs, nullptr) != 0) return;
  signal_stacks.ours = nullptr;
  for (std::atomic<char*>& spare : spare_stacks) {
    char* none = nullptr;
    if (spare.compare_exchange_strong(none, stack)) return;
  }
  munmap(stack - kGuardBytes, kGuardBytes + stack_bytes);
}

int ChangeSignalStack(const stack_t* stack, stack_t* old_stack, int signal) {
  if (signal_stacks.ours == nullptr) return KernelsSignalStack(stack, old_stack);
  const std::uint64_t ours = MaskOf(signal);
  std::uint64_t mask = 0;
  SetKernelsMask(SIG_BLOCK, &ours, &mask);
  const int result = KernelsSignalStack(stack, old_stack);
  if (result == 0 && old_stack != nullptr && old_stack->ss_sp == signal_stacks.ours) {
    const int on_it = old_stack->ss_flags & SS_ONSTACK;
    *old_stack = signal_stacks.programs;
    if (old_stack->ss_size != 0) old_stack->ss_flags |= on_it;
  }
  if (result == 0 && stack != nullptr) StandInIfNeeded();
  SetKernelsMask(SIG_SETMASK, &mask, nullptr);
  return result;
}

}  // namespace fg::agent
