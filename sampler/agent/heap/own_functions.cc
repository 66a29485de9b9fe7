// An allocator's own functions cannot be replaced by defining them, as malloc is: programs look for
// these names to tell which allocator they have, and would find one that is not there. So where the
// allocator has one, the callers' relocations are pointed at ours.

#include "sampler/agent/heap/own_functions.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <span>
#include <utility>

#include "sampler/agent/heap/tracker.h"

namespace fg::agent {
namespace {

/// After jemalloc's two that allocate, each frees its first argument, and has up to two more.
constexpr std::array kOwnNames{"mallocx",         "rallocx",
                               "dallocx",         "sdallocx",
                               "free_sized",      "free_aligned_sized",
                               "tc_free",         "tc_free_sized",
                               "tc_delete",       "tc_delete_sized",
                               "tc_deletearray",  "tc_deletearray_sized",
                               "mi_free",         "mi_free_size",
                               "mi_free_aligned", "mi_free_size_aligned"};
/// Null for those that the allocator lacks.
constinit std::array<void*, kOwnNames.size()> own_functions{};

/// The blocks of an arena that the program names may all go at once, with no free.
bool NamesArena(int flags) { return static_cast<unsigned>(flags) >> 20U != 0; }

void* Mallocx(std::size_t size, int flags) {
  const auto call = [flags](std::size_t bytes) {
    return reinterpret_cast<void* (*)(std::size_t, int)>(own_functions[0])(bytes, flags);
  };
  return NamesArena(flags) ? call(size) : Allocate(size, call);
}

void* Rallocx(void* block, std::size_t size, int flags) {
  const auto call = [block, flags](std::size_t bytes) {
    return reinterpret_cast<void* (*)(void*, std::size_t, int)>(own_functions[1])(block, bytes,
                                                                                  flags);
  };
  if (sampled_blocks.Has(block)) NoteFree(block);
  return NamesArena(flags) ? call(size) : Allocate(size, call);
}

/// Arguments are in registers, so it does no harm to pass on more than a function has.
template <std::size_t kIndex>
void FreeByOwnFunction(void* block, std::size_t second, std::size_t third) {
  if (sampled_blocks.MayHave(block) && sampled_blocks.Has(block)) NoteFree(block);
  reinterpret_cast<void (*)(void*, std::size_t, std::size_t)>(own_functions[kIndex])(block, second,
                                                                                     third);
}

template <std::size_t... kFrees>
void* ReplacementOf(std::size_t index, std::index_sequence<kFrees...> /*frees*/) {
  const std::array all{reinterpret_cast<void*>(Mallocx), reinterpret_cast<void*>(Rallocx),
                       reinterpret_cast<void*>(FreeByOwnFunction<2 + kFrees>)...};
  return all[index];
}

/// A program or library in memory.
class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info)
      : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  bool Holds(std::uintptr_t address, ElfW(Word) flags = 0) const {
    for (const ElfW(Phdr) & segment : segments_) {
      const bool is_inside = address - base_ - segment.p_vaddr < segment.p_memsz;
      if (segment.p_type == PT_LOAD && is_inside) return (segment.p_flags & flags) == flags;
    }
    return false;
  }

  /// Of the relocations in the table that these two dynamic tags give.
  void Redirect(ElfW(Sxword) table_tag, ElfW(Sxword) size_tag) const {
    const auto* table = Table<ElfW(Rela)>(table_tag);
    const auto* symbols = Table<ElfW(Sym)>(DT_SYMTAB);
    const auto* names = Table<char>(DT_STRTAB);
    if (table == nullptr || symbols == nullptr || names == nullptr) return;
    for (const ElfW(Rela) & relocation : std::span(table, Dynamic(size_tag) / sizeof *table)) {
      const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_name == 0 || symbol.st_shndx != SHN_UNDEF) continue;
      for (std::size_t i = 0; i < kOwnNames.size(); ++i) {
        if (own_functions[i] == nullptr || std::strcmp(names + symbol.st_name, kOwnNames[i]) != 0) {
          continue;
        }
        const std::uintptr_t slot = base_ + relocation.r_offset;
        if (slot % sizeof(void*) != 0 || !Holds(slot, PF_W)) continue;
        void* const bound = *reinterpret_cast<void**>(slot);
        const bool is_lazy =
            table_tag == DT_JMPREL && Holds(reinterpret_cast<std::uintptr_t>(bound));
        if (bound != own_functions[i] && !is_lazy) continue;
        Store(slot, ReplacementOf(i, std::make_index_sequence<kOwnNames.size() - 2>()));
      }
    }
  }

 private:
  std::uintptr_t Dynamic(ElfW(Sxword) tag) const {
    for (const ElfW(Phdr) & segment : segments_) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(base_ + segment.p_vaddr);
           entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == tag) return entry->d_un.d_val;
      }
    }
    return 0;
  }

  /// The dynamic linker adds the base to the address only where it can write.
  template <typename Row>
  const Row* Table(ElfW(Sxword) tag) const {
    const std::uintptr_t address = Dynamic(tag);
    if (address == 0) return nullptr;
    return reinterpret_cast<const Row*>(Holds(address) ? address : base_ + address);
  }

  void Store(std::uintptr_t slot, void* function) const {
    const auto size = static_cast<std::uintptr_t>(getpagesize());
    bool is_read_only = false;
    for (const ElfW(Phdr) & segment : segments_) {
      const std::uintptr_t start = base_ + segment.p_vaddr;
      is_read_only |= segment.p_type == PT_GNU_RELRO && slot / size >= start / size &&
                      slot / size < (start + segment.p_memsz) / size;
    }
    void* page = reinterpret_cast<void*>(slot / size * size);
    if (is_read_only && next.mprotect(page, size, PROT_READ | PROT_WRITE) != 0) return;
    *reinterpret_cast<void**>(slot) = function;
    if (is_read_only) next.mprotect(page, size, PROT_READ);
  }

  std::uintptr_t base_;
  std::span<const ElfW(Phdr)> segments_;
};

int RedirectIn(dl_phdr_info* info, std::size_t /*size*/, void* /*unused*/) {
  const LoadedObject object(*info);
  object.Redirect(DT_JMPREL, DT_PLTRELSZ);
  object.Redirect(DT_RELA, DT_RELASZ);
  return 0;
}

}  // namespace

void RedirectOwnFunctions() {
  const int saved_errno = errno;
  const SlowPath path;
  bool has_any = false;
  for (std::size_t i = 0; i < kOwnNames.size(); ++i) {
    void* function = dlsym(RTLD_NEXT, kOwnNames[i]);
    if (!IsInAllocator(function)) continue;
    if (dlsym(RTLD_DEFAULT, kOwnNames[i]) != function && IsDefinedAhead(kOwnNames[i])) continue;
    own_functions[i] = function;
    has_any = true;
  }
  // The program must not find our error waiting. The second call frees it.
  dlerror();
  dlerror();
  if (has_any) dl_iterate_phdr(RedirectIn, nullptr);
  errno = saved_errno;
}

}  // namespace fg::agent
