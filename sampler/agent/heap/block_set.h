#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace fg::agent {

/// Zeros that take room only where they are written. Null on failure.
inline void* MapZeros(std::size_t size) {
  const long memory = syscall(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1L, 0L);
  if (memory == -1) return nullptr;
  syscall(SYS_madvise, memory, size, MADV_NOHUGEPAGE);
  return reinterpret_cast<void*>(memory);
}

/// The addresses of the live sampled blocks, as a bit for every eight bytes of the address space.
/// It needs no lock and never has to be rebuilt.
class BlockSet {
 public:
  /// A quicker test, which few other addresses pass.
  bool MayHave(const void* block) const {
    return __atomic_load_n(&counts_[CountOf(block)], __ATOMIC_RELAXED) != 0;
  }

  bool Has(const void* block) const {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    const Word* region = regions_[RegionOf(address)].load(std::memory_order_acquire);
    return region != nullptr &&
           (region[WordOf(address)].load(std::memory_order_relaxed) >> BitOf(address) & 1U) != 0;
  }

  /// False if there is no memory for that.
  bool Add(const void* block) {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    std::atomic<Word*>& slot = regions_[RegionOf(address)];
    Word* region = slot;
    if (region == nullptr) {
      auto* fresh = static_cast<Word*>(MapZeros(kWords * sizeof(Word)));
      if (fresh == nullptr) return false;
      if (slot.compare_exchange_strong(region, fresh)) {
        region = fresh;
      } else {
        syscall(SYS_munmap, fresh, kWords * sizeof(Word));
      }
    }
    const std::uint64_t bit = std::uint64_t{1} << BitOf(address);
    if ((region[WordOf(address)].fetch_or(bit) & bit) == 0) Count(block, 1);
    return true;
  }

  /// Only for a block that it has.
  void Remove(const void* block) {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    const std::uint64_t bit = std::uint64_t{1} << BitOf(address);
    Word& word = regions_[RegionOf(address)].load()[WordOf(address)];
    if ((word.fetch_and(~bit) & bit) != 0) Count(block, -1);
  }

 private:
  using Word = std::atomic<std::uint64_t>;
  static constexpr unsigned kRegionBits = 30;
  static constexpr std::size_t kRegions = std::size_t{1} << (48 - kRegionBits);
  static constexpr std::size_t kWords = std::size_t{1} << (kRegionBits - 9);

  static constexpr std::size_t kCounts = std::size_t{1} << 20U;

  static std::size_t CountOf(const void* block) {
    return (reinterpret_cast<std::uintptr_t>(block) >> 4U) % kCounts;
  }
  static std::size_t RegionOf(std::uintptr_t address) {
    return (address >> kRegionBits) % kRegions;
  }
  static std::size_t WordOf(std::uintptr_t address) { return (address >> 9U) % kWords; }
  static unsigned BitOf(std::uintptr_t address) { return (address >> 3U) % 64; }

  /// A count that reaches its limit stays there.
  void Count(const void* block, int change) {
    std::uint8_t* count = &counts_[CountOf(block)];
    std::uint8_t old = __atomic_load_n(count, __ATOMIC_RELAXED);
    while (old != UINT8_MAX &&
           !__atomic_compare_exchange_n(count, &old, static_cast<std::uint8_t>(old + change), true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
    }
  }

  /// Not of std::atomic, of which clang cannot initialise so many at compile time.
  std::array<std::uint8_t, kCounts> counts_{};
  std::array<std::atomic<Word*>, kRegions> regions_{};
};

}  // namespace fg::agent
