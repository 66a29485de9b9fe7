#include "cli/heap/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "cli/heap/small_blocks.h"

namespace fg {

void TuneHeap() {
#ifdef __GLIBC__
  constexpr int kMebibyte = 1 << 20;
  constexpr std::uintptr_t kHugePageBytes = 2 * kMebibyte;
  mallopt(M_ARENA_MAX, 1);
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) != 0 || address_space.rlim_cur != RLIM_INFINITY) return;
  mallopt(M_MMAP_THRESHOLD, 32 * kMebibyte);
  mallopt(M_TRIM_THRESHOLD, 1024 * kMebibyte);

  // One allocation makes the heap grow by the padding, which costs nothing until it is touched.
  mallopt(M_TOP_PAD, 256 * kMebibyte);
  void* volatile block = std::malloc(kMebibyte);
  const auto start = reinterpret_cast<std::uintptr_t>(block);
  std::free(block);
  mallopt(M_TOP_PAD, kMebibyte);
  // Up to the first huge page, small ones would fault one by one. That part is never used.
  const std::uintptr_t aligned = (start + kHugePageBytes) & -kHugePageBytes;
  madvise(reinterpret_cast<void*>(aligned), reinterpret_cast<std::uintptr_t>(sbrk(0)) - aligned,
          MADV_HUGEPAGE);
  // The small blocks end within a huge page, which a small job thus shares with all else.
  static auto* const taken =
      static_cast<std::byte*>(std::malloc(aligned - start + kSmallBlocksBytes));
  if (taken != nullptr) ServeSmallBlocksFrom(taken + (aligned - start));
#endif
}

}  // namespace fg
