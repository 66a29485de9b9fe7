// The C functions that the heap library replaces. Each goes on to the one that it hides, so the
// program keeps its allocator, its addresses' alignment and its errors.

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdlib>

#include "sampler/agent/heap/channel_writer.h"
#include "sampler/agent/heap/tracker.h"
#include "sampler/agent/next.h"

namespace fg::agent {
namespace {

constinit Next<int(void*)> next_dlclose("dlclose");

/// The old block is let go first, since another thread may get its address before this returns.
[[gnu::always_inline]] inline void* Reallocate(void* block, std::size_t size) {
  if (sampled_blocks.Has(block)) NoteFree(block);
  return Allocate(size, [block](std::size_t bytes) { return next.realloc(block, bytes); });
}

std::size_t InWholePages(std::size_t size) {
  const auto page = static_cast<std::size_t>(getpagesize());
  return (size + page - 1) / page * page;
}

/// An allocator's own mappings hold the blocks that are recorded one by one.
bool IsProgramsCall(const void* caller) { return IsActive() && !IsInAllocator(caller); }

void NoteUnmapIfValid(void* start, std::size_t size) {
  if (reinterpret_cast<std::uintptr_t>(start) % getpagesize() == 0 && size != 0) {
    NoteUnmap(start, InWholePages(size));
  }
}

void* Map(const void* caller, void* place, std::size_t size, int protection, int flags, int file,
          off_t offset) {
  if (!IsResolved()) {
    return reinterpret_cast<void*>(syscall(SYS_mmap, place, size, protection, flags, file, offset));
  }
  if (!IsProgramsCall(caller)) return next.mmap(place, size, protection, flags, file, offset);
  const SlowPath path;
  void* start = next.mmap(place, size, protection, flags, file, offset);
  if (start == MAP_FAILED) return start;
  if ((flags & MAP_FIXED) != 0) {
    NoteUnmapIfValid(start, size);
    if ((protection & PROT_READ) == 0) NoteProtection();
  }
  // Address space that is only reserved is no memory.
  if ((flags & MAP_ANONYMOUS) != 0 && protection != PROT_NONE)
    path.Mapped(start, InWholePages(size));
  return start;
}

}  // namespace
}  // namespace fg::agent

#pragma GCC visibility push(default)
extern "C" {

namespace agent = fg::agent;
using agent::Allocate;
using agent::next;

void* malloc(size_t size) noexcept {
  return Allocate(size, [](size_t bytes) { return next.malloc(bytes); });
}

void free(void* block) noexcept { agent::Free(block); }

void* calloc(size_t count, size_t size) noexcept {
  return Allocate(count * size, [=](size_t) { return next.calloc(count, size); });
}

void* realloc(void* block, size_t size) noexcept { return agent::Reallocate(block, size); }

void* reallocarray(void* block, size_t count, size_t size) noexcept {
  size_t bytes = 0;
  if (!__builtin_mul_overflow(count, size, &bytes)) return agent::Reallocate(block, bytes);
  errno = ENOMEM;
  return nullptr;
}

void* memalign(size_t alignment, size_t size) noexcept {
  return Allocate(size, [=](size_t bytes) { return next.memalign(alignment, bytes); });
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return Allocate(size, [=](size_t bytes) { return next.aligned_alloc(alignment, bytes); });
}

int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  int error = ENOMEM;
  Allocate(size, [&](size_t bytes) {
    error = next.posix_memalign(block, alignment, bytes);
    return error == 0 ? *block : nullptr;
  });
  return error;
}

void* valloc(size_t size) noexcept {
  return Allocate(size, [](size_t bytes) { return next.valloc(bytes); });
}

void* pvalloc(size_t size) noexcept {
  return Allocate(size, [](size_t bytes) { return next.pvalloc(bytes); });
}

void* mmap(void* place, size_t size, int protection, int flags, int file, off_t offset) noexcept {
  return agent::Map(__builtin_return_address(0), place, size, protection, flags, file, offset);
}

void* mmap64(void* place, size_t size, int protection, int flags, int file,
             off64_t offset) noexcept {
  return agent::Map(__builtin_return_address(0), place, size, protection, flags, file, offset);
}

int munmap(void* start, size_t size) noexcept {
  if (!agent::IsResolved()) return static_cast<int>(syscall(SYS_munmap, start, size));
  if (agent::IsProgramsCall(__builtin_return_address(0))) agent::NoteUnmapIfValid(start, size);
  return next.munmap(start, size);
}

void* mremap(void* start, size_t size, size_t new_size, int flags, ...) noexcept {
  va_list rest;
  va_start(rest, flags);
  void* place = (flags & ~MREMAP_MAYMOVE) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  if (!agent::IsProgramsCall(__builtin_return_address(0))) {
    return next.mremap(start, size, new_size, flags, place);
  }
  const agent::SlowPath path;
  const bool is_anonymous = agent::sampled_blocks.Has(start);
  agent::NoteUnmapIfValid(start, size);
  void* moved = next.mremap(start, size, new_size, flags, place);
  if (moved != MAP_FAILED && (flags & MREMAP_FIXED) != 0) agent::NoteUnmapIfValid(moved, new_size);
  if (is_anonymous) {
    path.Mapped(moved != MAP_FAILED ? moved : start,
                agent::InWholePages(moved != MAP_FAILED ? new_size : size));
  }
  return moved;
}

int mprotect(void* start, size_t size, int protection) noexcept {
  if ((protection & PROT_READ) == 0) agent::NoteProtection();
  return agent::IsResolved() ? next.mprotect(start, size, protection)
                             : static_cast<int>(syscall(SYS_mprotect, start, size, protection));
}

int dlclose(void* library) noexcept {
  const int saved_errno = errno;
  if (agent::IsActive()) agent::PostMapsIfNeeded();
  errno = saved_errno;
  return agent::next_dlclose.get()(library);
}

void _exit(int status) {
  if (agent::IsActive()) agent::PostExiting();
  next.exit(status);
  __builtin_unreachable();
}

}  // extern "C"
#pragma GCC visibility pop
