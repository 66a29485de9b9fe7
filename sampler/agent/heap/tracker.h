#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>

#include "sampler/agent/heap/block_set.h"
#include "sampler/agent/heap/strata.h"

// What stands between a program and its allocator. An allocation that is not sampled costs a hash
// and a subtraction, and its free one load; then each jumps to the allocator's own function.
#pragma GCC visibility push(hidden)
namespace fg::agent {

/// The functions that ours hide. `free` may be called at any time; the rest once IsResolved().
struct Allocator {
  void (*free)(void*);
  void* (*malloc)(std::size_t);
  void* (*calloc)(std::size_t, std::size_t);
  void* (*realloc)(void*, std::size_t);
  void* (*memalign)(std::size_t, std::size_t);
  void* (*aligned_alloc)(std::size_t, std::size_t);
  int (*posix_memalign)(void**, std::size_t, std::size_t);
  void* (*valloc)(std::size_t);
  void* (*pvalloc)(std::size_t);
  void* (*mmap)(void*, std::size_t, int, int, int, off_t);
  int (*munmap)(void*, std::size_t);
  void* (*mremap)(void*, std::size_t, std::size_t, int, ...);
  int (*mprotect)(void*, std::size_t, int);
  void (*exit)(int);
};
extern Allocator next;
extern BlockSet sampled_blocks;

/// The thread's own strata, or ones that pass nothing over, to send it down the slow path.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Strata* fast_strata;

/// Sets the library up if it can. False only for what dlsym allocates meanwhile.
bool IsResolved();
/// Whether this process is recorded. Sets the library up too.
bool IsActive();

/// Whether `address` is in the library that `next.malloc` is in.
bool IsInAllocator(const void* address);
/// Whether the program, or a library that was loaded before this one, defines the symbol.
bool IsDefinedAhead(const char* symbol);

/// While one lives, the thread's allocations are the allocator's or our own, and not the program's.
class SlowPath {
 public:
  SlowPath();
  SlowPath(const SlowPath&) = delete;
  SlowPath& operator=(const SlowPath&) = delete;
  ~SlowPath();

  /// Each does nothing inside another SlowPath.
  void Allocated(const void* block, std::size_t size, std::size_t stratum);
  void Mapped(const void* start, std::size_t size) const;

 private:
  bool is_outermost_;
};

/// For a block in `sampled_blocks`, before it is freed.
void NoteFree(const void* block);
void NoteUnmap(const void* start, std::size_t size);

template <typename Call>
[[gnu::noinline]] void* AllocateAndNote(std::size_t size, std::size_t stratum, Call call) {
  SlowPath path;
  void* block = call(size);
  path.Allocated(block, size, stratum);
  return block;
}

/// In a process that is not recorded, this leaves no frame to cut a sanitizer's stacks short.
template <typename Call>
[[gnu::noinline]] void* AllocateSlowly(std::size_t size, std::size_t stratum, Call call) {
  if (IsActive()) return AllocateAndNote(size, stratum, call);
  return IsResolved() ? call(size) : nullptr;
}

/// Makes `call(size)` on behalf of the caller of the function that this is inlined into.
template <typename Call>
[[gnu::always_inline]] inline void* Allocate(std::size_t size, Call call) {
  std::uintptr_t stack_pointer = 0;
#if defined(__x86_64__)
  asm("mov %%rsp, %0" : "=r"(stack_pointer));
#else
  asm("mov %0, sp" : "=r"(stack_pointer));
#endif
  const std::size_t stratum = Strata::IndexOf(
      reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)), stack_pointer, size);
  if (fast_strata->PassOver(stratum, size)) [[likely]] {
    return call(size);
  }
  return AllocateSlowly(size, stratum, call);
}

[[gnu::noinline]] void FreeSlowly(void* block);

[[gnu::always_inline]] inline void Free(void* block) {
  if (sampled_blocks.MayHave(block)) [[unlikely]] {
    FreeSlowly(block);
  } else {
    next.free(block);
  }
}

}  // namespace fg::agent
#pragma GCC visibility pop
