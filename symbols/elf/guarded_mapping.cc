#include "symbols/elf/guarded_mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <cstdint>

namespace fg {
namespace {

// All that the handler reads. It may take no lock, so a range is claimed by setting its start.
struct Guard {
  struct Range {
    std::atomic<std::uintptr_t> start;
    std::atomic<std::size_t> size;
  };

  std::array<Range, 256> ranges{};
  struct sigaction earlier {};
  std::uintptr_t page_size = static_cast<std::uintptr_t>(getpagesize());
};

Guard& TheGuard() {
  static Guard guard;
  return guard;
}

void OnBusError(int signal, siginfo_t* info, void* /*context*/) {
  const Guard& guard = TheGuard();
  const bool is_fault = info->si_code > 0;
  const auto address = std::bit_cast<std::uintptr_t>(info->si_addr);
  for (const Guard::Range& range : guard.ranges) {
    if (!is_fault || address - range.start >= range.size) continue;
    void* const page = std::bit_cast<void*>(address - address % guard.page_size);
    if (mmap(page, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page) return;
  }
  // A fault happens again on return.
  sigaction(signal, &guard.earlier, nullptr);
  if (!is_fault) static_cast<void>(raise(signal));
}

bool InstallGuard() {
  struct sigaction action {};
  action.sa_sigaction = OnBusError;
  action.sa_flags = SA_SIGINFO;
  return sigaction(SIGBUS, &action, &TheGuard().earlier) == 0;
}

}  // namespace

GuardedMapping::GuardedMapping(int descriptor, std::size_t size) : size_(size) {
  static const bool kInstalled = InstallGuard();
  void* const start =
      mmap(nullptr, size + TheGuard().page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return;
  start_ = static_cast<char*>(start);
  if (!kInstalled ||
      mmap(start, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) != start) {
    return;
  }
  auto& ranges = TheGuard().ranges;
  for (std::size_t i = 0; i < ranges.size() && !slot_; ++i) {
    std::uintptr_t none = 0;
    if (!ranges[i].start.compare_exchange_strong(none, std::bit_cast<std::uintptr_t>(start)))
      continue;
    ranges[i].size = size;
    slot_ = i;
  }
}

GuardedMapping::~GuardedMapping() {
  if (slot_) {
    TheGuard().ranges[*slot_].size = 0;
    TheGuard().ranges[*slot_].start = 0;
  }
  if (start_ != nullptr) munmap(start_, size_ + TheGuard().page_size);
}

}  // namespace fg
