#include "cli/heap/small_blocks.h"

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

namespace fg {
namespace {

constexpr std::size_t kStep = __STDCPP_DEFAULT_NEW_ALIGNMENT__;
constexpr std::size_t kSizes = 16;
constexpr std::size_t kPageBytes = 4096;
constexpr std::size_t kPages = kSmallBlocksBytes / kPageBytes;

struct FreeBlock {
  FreeBlock* next;
};

// A size is given in steps, less one. Each page has blocks of one size.
std::byte* first_page = nullptr;
std::atomic<std::ptrdiff_t> pages_left = 0;
std::array<std::uint8_t, kPages> sizes_of_pages;
thread_local std::array<FreeBlock*, kSizes> free_blocks;

void Release(void* block, std::size_t size) {
  free_blocks[size] = new (block) FreeBlock{free_blocks[size]};
}

[[maybe_unused]] bool TakePage(std::size_t size) {
  const std::ptrdiff_t page = pages_left > 0 ? --pages_left : -1;
  if (page < 0) return false;
  sizes_of_pages[page] = static_cast<std::uint8_t>(size);
  const std::size_t bytes = (size + 1) * kStep;
  for (std::size_t block = kPageBytes / bytes; block-- > 0;) {
    Release(first_page + page * kPageBytes + block * bytes, size);
  }
  return true;
}

}  // namespace

void ServeSmallBlocksFrom(std::byte* region) {
  first_page = region;
  pages_left = kPages;
}

}  // namespace fg

#ifndef FGKIT_SANITIZED  // A sanitizer must see every block.

void* operator new(std::size_t bytes) {
  using fg::free_blocks;
  const std::size_t size = (bytes - 1) / fg::kStep;
  if (size < fg::kSizes && (free_blocks[size] != nullptr || fg::TakePage(size))) {
    return std::exchange(free_blocks[size], free_blocks[size]->next);
  }
  if (void* const block = std::malloc(bytes == 0 ? 1 : bytes)) return block;
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept {
  const std::size_t page =
      (reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(fg::first_page)) /
      fg::kPageBytes;
  if (page >= fg::kPages || fg::first_page == nullptr) return std::free(block);
  fg::Release(block, fg::sizes_of_pages[page]);
}

void operator delete(void* block, std::size_t /*bytes*/) noexcept { operator delete(block); }

#endif
