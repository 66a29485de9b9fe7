// Works where there is no room for a signal's frame, and exits with 1 if it notices any change.
//
//   tight_stacks WAY

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>
#include <thread>

namespace {

constexpr std::size_t kRoomLeft = 96;
volatile std::uint64_t sink = 0;

void Require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "tight_stacks: %s\n", what);
  std::_Exit(1);
}

/// With a page below it that may not be touched.
char* GuardedStack(std::size_t size) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* memory =
      mmap(nullptr, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Require(memory != MAP_FAILED && mprotect(memory, page, PROT_NONE) == 0, "mmap failed");
  return static_cast<char*>(memory) + page;
}

char* stack_end = nullptr;

}  // namespace

/// Calls nothing, so it needs next to no stack.
extern "C" [[gnu::noinline]] void TightWork() {
  for (int i = 0; i < 200'000'000; ++i) {
    std::uint64_t value = 3;
    asm volatile("" : "+r"(value));
    value *= value;
    asm volatile("" : : "r"(value));
  }
  sink = 1;
}

namespace {

[[gnu::noinline]] void WorkNearStackEnd() {
  const auto room =
      static_cast<std::size_t>(static_cast<char*>(__builtin_frame_address(0)) - stack_end);
  void* used = __builtin_alloca(room - kRoomLeft);
  asm volatile("" : : "r"(used) : "memory");
  TightWork();
  sink = 2;
}

void Coroutine() {
  constexpr std::size_t kSize = 8192;
  ucontext_t caller{};
  ucontext_t coroutine{};
  getcontext(&coroutine);
  stack_end = GuardedStack(kSize);
  coroutine.uc_stack = {.ss_sp = stack_end, .ss_flags = 0, .ss_size = kSize};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, WorkNearStackEnd, 0);
  swapcontext(&caller, &coroutine);
}

/// A fiber within the thread's own stack, with a guard page above it.
void Carved() {
  constexpr std::size_t kPart = 64 << 10;
  char* const room = static_cast<char*>(__builtin_alloca(3 * kPart));
  char* const guard = room + 2 * kPart - reinterpret_cast<std::uintptr_t>(room) % kPart;
  ucontext_t caller{};
  ucontext_t fiber{};
  getcontext(&fiber);
  fiber.uc_stack = {.ss_sp = guard - kPart, .ss_flags = 0, .ss_size = kPart};
  fiber.uc_link = &caller;
  makecontext(&fiber, TightWork, 0);
  Require(mprotect(guard, kPart, PROT_NONE) == 0, "mprotect failed");
  swapcontext(&caller, &fiber);
  mprotect(guard, kPart, PROT_READ | PROT_WRITE);
}

/// As a trap handler does, it asks for a signal stack that is not there, uses much, and jumps out.
void LeftHandler() {
  static jmp_buf out;
  struct sigaction action {};
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  action.sa_handler = [](int) {
    constexpr std::size_t kSize = 1 << 20;
    auto* const used = static_cast<volatile char*>(__builtin_alloca(kSize));
    for (std::size_t i = kSize; i > 0; i -= 1024) used[i - 1] = 1;
    _longjmp(out, 1);
  };
  sigaction(SIGUSR1, &action, nullptr);
  if (_setjmp(out) == 0) std::raise(SIGUSR1);
  TightWork();
}

/// As fiber libraries do, with no call to the C library.
void Switched() {
  char* const top = GuardedStack(kRoomLeft) + kRoomLeft;
#if defined(__x86_64__)
  asm volatile("mov %%rsp, %%rbx; mov %0, %%rsp; call *%1; mov %%rbx, %%rsp"
               :
               : "r"(top), "r"(TightWork)
               : "rbx", "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "memory",
                 "cc");
#else
  asm volatile("mov x19, sp; mov sp, %0; blr %1; mov sp, x19"
               :
               : "r"(top), "r"(TightWork)
               : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x19",
                 "x30", "memory", "cc");
#endif
}

void SetSignalStack(std::size_t size) {
  stack_t seen{};
  Require(sigaltstack(nullptr, &seen) == 0 && seen.ss_flags == SS_DISABLE, "there is one already");
  stack_end = GuardedStack(size);
  const stack_t stack{.ss_sp = stack_end, .ss_flags = 0, .ss_size = size};
  Require(sigaltstack(&stack, nullptr) == 0, "sigaltstack failed");
  Require(sigaltstack(nullptr, &seen) == 0 && seen.ss_sp == stack_end && seen.ss_size == size,
          "the signal stack is not the one that was set");
}

void UnusedSignalStack() {
#if defined(__x86_64__)
  SetSignalStack(2048);  // The least that the kernel takes, and less than most frames.
#else
  SetSignalStack(5120);
#endif
  Switched();
  const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  Require(sigaltstack(&none, nullptr) == 0, "it cannot be taken away");
  Switched();
}

void FullSignalStack() {
  constexpr std::size_t kSize = 16384;
  SetSignalStack(kSize);
  struct sigaction action {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int) {
    const auto* here = static_cast<char*>(__builtin_frame_address(0));
    Require(here > stack_end && here < stack_end + kSize, "the handler is on another stack");
    WorkNearStackEnd();
  };
  sigaction(SIGUSR1, &action, nullptr);
  sigaction(SIGUSR1, nullptr, &action);
  Require(sigismember(&action.sa_mask, SIGURG) == 0, "the handler's mask has changed");
  std::raise(SIGUSR1);
  Switched();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, void (*)()> ways = {
      {"coroutine", Coroutine},
      {"carved", Carved},
      {"left-handler", LeftHandler},
      {"switched", Switched},
      {"thread", [] { std::thread(Coroutine).join(); }},
      {"unused-signal-stack", UnusedSignalStack},
      {"full-signal-stack", FullSignalStack}};
  if (argc != 2 || !ways.contains(argv[1])) {
    std::fputs("usage: tight_stacks WAY, which is one of:", stderr);
    for (const auto& [name, run] : ways) std::fprintf(stderr, " %s", name.data());
    std::fputs("\n", stderr);
    return 2;
  }
  ways.at(argv[1])();
  return 0;
}
