#include "sampler/agent/heap/tracker.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <ctime>

#include "sampler/agent/heap/channel_writer.h"
#include "sampler/agent/heap/own_functions.h"
#include "sampler/agent/system.h"

// A sanitizer's runtime is an allocator that must see its callers, and would check our copies.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_get_heap_size();

namespace fg::agent {
namespace {

using Kind = HeapRecord::Kind;

enum class Stage : std::uint8_t { kLoaded, kResolving, kResolved, kIdle, kActive };
std::atomic<Stage> stage{Stage::kLoaded};

struct ThreadState {
  Strata* strata = nullptr;
  const void* last_block = nullptr;  ///< If it was sampled, and none has been allocated since.
  bool in_slow_path = false;
  bool is_ending = false;  ///< Its exit hook has run, and will not again.
};
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadState this_thread;

Strata no_strata;
/// Those of ended threads. A new thread carries on with one, so many short threads are sampled
/// like one long one.
constinit std::array<std::atomic<Strata*>, 256> spare_strata{};
pthread_key_t exit_hook;

std::uintptr_t allocator_start = 0;
std::uintptr_t allocator_size = 0;

class ErrnoKeeper {
 public:
  ErrnoKeeper() = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ErrnoKeeper& operator=(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

Strata* TakeStrata() {
  for (std::atomic<Strata*>& spare : spare_strata) {
    if (spare.load(std::memory_order_relaxed) == nullptr) continue;
    if (Strata* strata = spare.exchange(nullptr)) return strata;
  }
  auto* strata = static_cast<Strata*>(MapZeros(sizeof(Strata)));
  if (strata != nullptr) strata->Seed(static_cast<std::uint64_t>(ReadClock(CLOCK_MONOTONIC)));
  return strata;
}

void GiveUpStrata() {
  Strata* strata = this_thread.strata;
  fast_strata = &no_strata;
  this_thread.strata = nullptr;
  if (strata == nullptr) return;
  for (std::atomic<Strata*>& spare : spare_strata) {
    Strata* none = nullptr;
    if (spare.compare_exchange_strong(none, strata)) return;
  }
  syscall(SYS_munmap, strata, sizeof(Strata));
}

void LeaveThisThread(void* /*unused*/) {
  this_thread.is_ending = true;
  GiveUpStrata();
}

void FollowForkedChild() {
  NoteFork();
  if (this_thread.strata != nullptr) this_thread.strata->Seed(static_cast<std::uint64_t>(getpid()));
}

int FindAllocator(dl_phdr_info* object, std::size_t /*size*/, void* /*unused*/) {
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const ElfW(Phdr)& segment = object->dlpi_phdr[i];
    const std::uintptr_t start = object->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD &&
        reinterpret_cast<std::uintptr_t>(next.malloc) - start < segment.p_memsz) {
      allocator_start = start;
      allocator_size = segment.p_memsz;
      return 1;
    }
  }
  return 0;
}

template <typename Function>
void Find(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

void Resolve() {
  Find(next.free, "free");
  Find(next.malloc, "malloc");
  Find(next.calloc, "calloc");
  Find(next.realloc, "realloc");
  Find(next.memalign, "memalign");
  Find(next.aligned_alloc, "aligned_alloc");
  Find(next.posix_memalign, "posix_memalign");
  Find(next.valloc, "valloc");
  Find(next.pvalloc, "pvalloc");
  Find(next.mmap, "mmap");
  Find(next.munmap, "munmap");
  Find(next.mremap, "mremap");
  Find(next.mprotect, "mprotect");
  Find(next.exit, "_exit");
}

bool Activate() {
  if (!OpenChannel()) return false;
  if (IsDefinedAhead("malloc") || &__sanitizer_get_heap_size != nullptr) {
    PostOwnAllocator();
    return false;
  }
  if (pthread_key_create(&exit_hook, LeaveThisThread) != 0) return false;
  dl_iterate_phdr(FindAllocator, nullptr);
  PostStart();
  return true;
}

/// Other libraries' constructors allocate before ours runs. No second thread can be there yet,
/// since making one allocates.
[[gnu::noinline]] void SetUp() {
  const ErrnoKeeper keeper;
  if (stage == Stage::kLoaded) {
    stage = Stage::kResolving;
    Resolve();
    stage = Stage::kResolved;
  }
  // The dynamic linker allocates before the C library has its environment.
  if (stage != Stage::kResolved || environ == nullptr) return;
  stage = Stage::kIdle;
  if (Activate()) stage = Stage::kActive;
}

void FreeBeforeSetUp(void* block) {
  if (block != nullptr && IsResolved()) next.free(block);
}

[[gnu::constructor]] void OnLoad() {
  if (!IsActive()) return;
  pthread_atfork(nullptr, nullptr, FollowForkedChild);
  RedirectOwnFunctions();
}

[[gnu::destructor]] void OnExit() {
  if (stage == Stage::kActive) PostExiting();
}

}  // namespace

constinit Allocator next{.free = FreeBeforeSetUp};
constinit BlockSet sampled_blocks;
[[gnu::tls_model("initial-exec")]] constinit thread_local Strata* fast_strata = &no_strata;

bool IsResolved() {
  if (stage < Stage::kIdle) SetUp();
  return stage >= Stage::kResolved;
}

bool IsActive() { return IsResolved() && stage == Stage::kActive; }

bool IsInAllocator(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - allocator_start < allocator_size;
}

bool IsDefinedAhead(const char* symbol) {
  Dl_info ours{};
  Dl_info first{};
  void* entry = nullptr;
  if (dladdr(&stage, &ours) == 0 ||
      dladdr1(dlsym(RTLD_DEFAULT, symbol), &first, &entry, RTLD_DL_SYMENT) == 0) {
    return false;
  }
  // A program that only takes a function's address has a stub in its place.
  return first.dli_fbase != ours.dli_fbase && entry != nullptr &&
         static_cast<const ElfW(Sym)*>(entry)->st_shndx != SHN_UNDEF;
}

SlowPath::SlowPath() : is_outermost_(!this_thread.in_slow_path && stage == Stage::kActive) {
  if (!is_outermost_) return;
  fast_strata = &no_strata;
  this_thread.in_slow_path = true;
  this_thread.last_block = nullptr;
}

SlowPath::~SlowPath() {
  if (!is_outermost_) return;
  ThreadState& thread = this_thread;
  if (thread.is_ending) GiveUpStrata();
  thread.in_slow_path = false;
  // After a sample, the next allocation comes this way too, to say that the block has outlived it.
  if (thread.strata != nullptr && thread.last_block == nullptr) fast_strata = thread.strata;
}

void SlowPath::Allocated(const void* block, std::size_t size, std::size_t stratum) {
  if (!is_outermost_ || block == nullptr || !IsRecording()) return;
  ThreadState& thread = this_thread;
  const ErrnoKeeper keeper;
  if (thread.strata == nullptr) {
    thread.strata = TakeStrata();
    if (thread.strata == nullptr) return CountLostBlock();
    if (!thread.is_ending) pthread_setspecific(exit_hook, &thread);
  }
  if (thread.strata->PassOver(stratum, size)) return;

  const std::int64_t now = ReadClock(CLOCK_MONOTONIC);
  const double scale = thread.strata->Weigh(
      stratum, size, now, [now](float recent_bytes) { return ChooseInterval(now, recent_bytes); });
  if (!thread.strata->IsExact(stratum)) NoteSampled();
  if (!sampled_blocks.Add(block)) return CountLostBlock();
  if (PostBlock(Kind::kAllocate, block, size, scale, now)) {
    thread.last_block = block;
  } else {
    sampled_blocks.Remove(block);
    CountLostBlock();
  }
}

void SlowPath::Mapped(const void* start, std::size_t size) const {
  if (!is_outermost_ || !IsRecording()) return;
  const ErrnoKeeper keeper;
  if (!sampled_blocks.Add(start) ||
      !PostBlock(Kind::kMap, start, size, 1, ReadClock(CLOCK_MONOTONIC))) {
    CountLostBlock();
  }
}

void NoteFree(const void* block) {
  const ErrnoKeeper keeper;
  sampled_blocks.Remove(block);
  PostRelease(block == this_thread.last_block ? Kind::kFreeTemporary : Kind::kFree, block, 0);
}

void NoteUnmap(const void* start, std::size_t size) {
  const ErrnoKeeper keeper;
  if (sampled_blocks.Has(start)) sampled_blocks.Remove(start);
  PostRelease(Kind::kUnmap, start, size);
}

void FreeSlowly(void* block) {
  if (sampled_blocks.Has(block)) NoteFree(block);
  next.free(block);
}

}  // namespace fg::agent
