// Every operator new and delete. jemalloc, tcmalloc and mimalloc have their own, which never reach
// malloc, and behind the C++ library's all callers would look alike. All of those are malloc and
// free in effect, so ours call these directly. If the program has any operator of its own, ours
// only pass each call on, and its allocations are seen where it calls malloc.

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <new>

#include "sampler/agent/heap/tracker.h"

namespace fg::agent {
namespace {

constexpr std::array kSymbols{"_Znwm",
                              "_Znam",
                              "_ZnwmRKSt9nothrow_t",
                              "_ZnamRKSt9nothrow_t",
                              "_ZnwmSt11align_val_t",
                              "_ZnamSt11align_val_t",
                              "_ZnwmSt11align_val_tRKSt9nothrow_t",
                              "_ZnamSt11align_val_tRKSt9nothrow_t",
                              "_ZdlPv",
                              "_ZdaPv",
                              "_ZdlPvRKSt9nothrow_t",
                              "_ZdaPvRKSt9nothrow_t",
                              "_ZdlPvm",
                              "_ZdaPvm",
                              "_ZdlPvSt11align_val_t",
                              "_ZdaPvSt11align_val_t",
                              "_ZdlPvSt11align_val_tRKSt9nothrow_t",
                              "_ZdaPvSt11align_val_tRKSt9nothrow_t",
                              "_ZdlPvmSt11align_val_t",
                              "_ZdaPvmSt11align_val_t"};

consteval std::size_t IndexOf(const char* symbol) {
  std::size_t index = 0;
  while (__builtin_strcmp(kSymbols[index], symbol) != 0) ++index;
  return index;
}

enum class Route : std::uint8_t { kUndecided, kDirect, kPassOn };
std::atomic<Route> route{Route::kUndecided};
constinit std::array<std::atomic<void*>, kSymbols.size()> hidden_operators{};

bool IsMallocInEffect(void* function) {
  Dl_info info{};
  return function == nullptr || IsInAllocator(function) ||
         (dladdr(function, &info) != 0 && (std::strstr(info.dli_fname, "libstdc++") != nullptr ||
                                           std::strstr(info.dli_fname, "libc++") != nullptr));
}

[[gnu::constructor]] void Decide() {
  if (route != Route::kUndecided) return;
  const int saved_errno = errno;
  bool direct = IsActive();
  const SlowPath path;
  for (std::size_t i = 0; i < kSymbols.size(); ++i) {
    hidden_operators[i] = dlsym(RTLD_NEXT, kSymbols[i]);
    direct = direct && IsMallocInEffect(hidden_operators[i]) && !IsDefinedAhead(kSymbols[i]);
  }
  // A C program has none of them, and must not find that error waiting. The second call frees it.
  dlerror();
  dlerror();
  route = direct ? Route::kDirect : Route::kPassOn;
  errno = saved_errno;
}

void* FindIn(const char* library, const char* symbol) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  void* function = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  return function != dlsym(RTLD_DEFAULT, symbol) ? function : nullptr;
}

/// A C program may load C++ code whose libraries only that code sees. Null if there is none.
void* FindHidden(std::size_t index, const void* caller) {
  void* function = hidden_operators[index];
  if (function != nullptr) return function;
  Dl_info info{};
  if (dladdr(caller, &info) != 0) function = FindIn(info.dli_fname, kSymbols[index]);
  for (const char* library : {"libstdc++.so.6", "libc++.so.1"}) {
    if (function == nullptr) function = FindIn(library, kSymbols[index]);
  }
  hidden_operators[index] = function;
  return function;
}

void* Obtain(std::size_t size) { return next.malloc(size); }
void* Obtain(std::size_t size, const std::nothrow_t& /*unused*/) { return next.malloc(size); }
void* Obtain(std::size_t size, std::align_val_t alignment, const auto&... /*nothrow*/) {
  return next.memalign(static_cast<std::size_t>(alignment), size);
}

/// Also where memory has run out: the hidden operator calls the new-handler, and throws.
template <typename... Rest>
[[gnu::noinline]] void* PassOnNew(std::size_t index, const void* caller, std::size_t size,
                                  Rest... rest) {
  void* function = FindHidden(index, caller);
  if (function == nullptr) return Obtain(size, rest...);
  return reinterpret_cast<void* (*)(std::size_t, Rest...)>(function)(size, rest...);
}

[[gnu::noinline]] bool DecidesOnDirect() {
  Decide();
  return route == Route::kDirect;
}

[[gnu::always_inline]] inline bool IsDirect() {
  return __builtin_expect(route.load(std::memory_order_acquire) == Route::kDirect, 1) ||
         DecidesOnDirect();
}

template <typename... Rest>
[[gnu::always_inline]] inline void* New(std::size_t index, std::size_t size, Rest... rest) {
  if (IsDirect()) {
    void* block = Allocate(size, [=](std::size_t bytes) { return Obtain(bytes, rest...); });
    if (block != nullptr) return block;
  }
  return PassOnNew<Rest...>(index, __builtin_return_address(0), size, rest...);
}

template <typename... Rest>
[[gnu::noinline]] void DeleteSlowly(void* block, Rest... rest, std::size_t index,
                                    const void* caller) {
  void* function = IsDirect() ? nullptr : FindHidden(index, caller);
  if (function == nullptr) return Free(block);
  if (sampled_blocks.Has(block) && IsInAllocator(function)) NoteFree(block);
  reinterpret_cast<void (*)(void*, Rest...)>(function)(block, rest...);
}

template <typename... Rest>
[[gnu::always_inline]] inline void Delete(std::size_t index, void* block, Rest... rest) {
  if (route.load(std::memory_order_acquire) == Route::kDirect) [[likely]] {
    return Free(block);
  }
  DeleteSlowly<Rest...>(block, rest..., index, __builtin_return_address(0));
}

}  // namespace
}  // namespace fg::agent

using fg::agent::Delete;
using fg::agent::IndexOf;
using fg::agent::New;
using std::align_val_t;
using std::size_t;
using Nothrow = const std::nothrow_t&;

#pragma GCC visibility push(default)

void* operator new(size_t size) { return New(IndexOf("_Znwm"), size); }

void* operator new[](size_t size) { return New(IndexOf("_Znam"), size); }

void* operator new(size_t size, Nothrow tag) noexcept {
  return New<Nothrow>(IndexOf("_ZnwmRKSt9nothrow_t"), size, tag);
}

void* operator new[](size_t size, Nothrow tag) noexcept {
  return New<Nothrow>(IndexOf("_ZnamRKSt9nothrow_t"), size, tag);
}

void* operator new(size_t size, align_val_t alignment) {
  return New(IndexOf("_ZnwmSt11align_val_t"), size, alignment);
}

void* operator new[](size_t size, align_val_t alignment) {
  return New(IndexOf("_ZnamSt11align_val_t"), size, alignment);
}

void* operator new(size_t size, align_val_t alignment, Nothrow tag) noexcept {
  return New<align_val_t, Nothrow>(IndexOf("_ZnwmSt11align_val_tRKSt9nothrow_t"), size, alignment,
                                   tag);
}

void* operator new[](size_t size, align_val_t alignment, Nothrow tag) noexcept {
  return New<align_val_t, Nothrow>(IndexOf("_ZnamSt11align_val_tRKSt9nothrow_t"), size, alignment,
                                   tag);
}

void operator delete(void* block) noexcept { Delete(IndexOf("_ZdlPv"), block); }

void operator delete[](void* block) noexcept { Delete(IndexOf("_ZdaPv"), block); }

void operator delete(void* block, Nothrow tag) noexcept {
  Delete<Nothrow>(IndexOf("_ZdlPvRKSt9nothrow_t"), block, tag);
}

void operator delete[](void* block, Nothrow tag) noexcept {
  Delete<Nothrow>(IndexOf("_ZdaPvRKSt9nothrow_t"), block, tag);
}

void operator delete(void* block, size_t size) noexcept { Delete(IndexOf("_ZdlPvm"), block, size); }

void operator delete[](void* block, size_t size) noexcept {
  Delete(IndexOf("_ZdaPvm"), block, size);
}

void operator delete(void* block, align_val_t alignment) noexcept {
  Delete(IndexOf("_ZdlPvSt11align_val_t"), block, alignment);
}

void operator delete[](void* block, align_val_t alignment) noexcept {
  Delete(IndexOf("_ZdaPvSt11align_val_t"), block, alignment);
}

void operator delete(void* block, align_val_t alignment, Nothrow tag) noexcept {
  Delete<align_val_t, Nothrow>(IndexOf("_ZdlPvSt11align_val_tRKSt9nothrow_t"), block, alignment,
                               tag);
}

void operator delete[](void* block, align_val_t alignment, Nothrow tag) noexcept {
  Delete<align_val_t, Nothrow>(IndexOf("_ZdaPvSt11align_val_tRKSt9nothrow_t"), block, alignment,
                               tag);
}

void operator delete(void* block, size_t size, align_val_t alignment) noexcept {
  Delete(IndexOf("_ZdlPvmSt11align_val_t"), block, size, alignment);
}

void operator delete[](void* block, size_t size, align_val_t alignment) noexcept {
  Delete(IndexOf("_ZdaPvmSt11align_val_t"), block, size, alignment);
}

#pragma GCC visibility pop
