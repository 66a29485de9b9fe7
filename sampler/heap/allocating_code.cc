#include "sampler/heap/allocating_code.h"

#include <algorithm>
#include <string_view>

#include "base/text.h"
#include "model/names/word_lists.h"
#include "sampler/preload.h"

namespace fg {
namespace {

std::string_view SymbolAt(const CodeLocation& location) {
  const ObjectFile* object = location.module != nullptr ? location.module->object() : nullptr;
  return object != nullptr ? object->NameAt(location.module->Address(location.offset)) : "";
}

/// Whether the program must free a block that the C library allocated in `frames`, which end at the
/// function that it called. Names may have glibc's prefixes, as in `__GI___strdup`.
bool CLibraryHandsOver(std::span<const CodeLocation> frames) {
  if (ContainsAny(SymbolAt(frames.front()), {"doallocate"})) return false;
  const std::string_view entry = SymbolAt(frames.back());
  // fopen and opendir end in a jump to a function whose name is only in the debug information.
  if (entry.empty()) return frames.size() <= 2;
  if (ContainsAny(entry, {"asprintf", "regcomp", "re_compile", "memstream"})) return true;
  // Deeper down, these load the locale or the name services.
  return frames.size() <= 3 && ContainsAny(entry, {"strdup",
                                                   "strndup",
                                                   "wcsdup",
                                                   "getdelim",
                                                   "getline",
                                                   "fopen",
                                                   "fdopen",
                                                   "popen",
                                                   "fmemopen",
                                                   "tmpfile",
                                                   "opendir",
                                                   "alloc_dir",
                                                   "scandir",
                                                   "realpath",
                                                   "canonicalize",
                                                   "getcwd",
                                                   "current_dir_name",
                                                   "tempnam",
                                                   "glob",
                                                   "wordexp",
                                                   "getaddrinfo",
                                                   "getifaddrs",
                                                   "nameindex",
                                                   "backtrace_symbols",
                                                   "tsearch",
                                                   "hcreate",
                                                   "obstack",
                                                   "argz_",
                                                   "fts_",
                                                   "duplocale",
                                                   "cpualloc",
                                                   "spawn_file_actions"});
}

/// The standard streams' buffers, locales' caches, and the lists of destructors to run at exit.
bool IsKeptByCppLibrary(const CodeLocation& location) {
  const std::string_view name = SymbolAt(location);
  return StartsWithAny(name,
                       {"_ZNSt8ios_base", "_ZNSt6locale", "_ZNKSt6locale", "__cxa_get_globals",
                        "__cxa_thread_atexit", "_ZNSt3__16locale", "_ZNSt3__18ios_base"}) ||
         ContainsAny(name, {"_cacheI", "_M_cache"});
}

}  // namespace

AllocatingCode::Role AllocatingCode::RoleAt(const CodeLocation& location) {
  if (location.module == nullptr) return Role::kProgram;
  const auto [known, is_new] = roles_.try_emplace(location, Role::kProgram);
  if (!is_new) return known->second;
  const std::string_view file = Basename(location.module->path());
  Role& role = known->second;
  if (StartsWithAny(file, {kHeapLibrary, "libjemalloc", "libtcmalloc", "libmimalloc"}) ||
      StartsWithAny(SymbolAt(location), {"_Znwm", "_Znam"})) {
    role = Role::kAllocator;
  } else if (file == kAgentLibrary) {
    role = Role::kAgent;
  } else if (StartsWithAny(file, {"ld-linux", "ld-2.", "libdl.so", "libdl-2."})) {
    role = Role::kLoader;
  } else if (StartsWithAny(
                 file, {"libc.so", "libc-2.", "libpthread", "libnss_", "libresolv", "libgcc_s"})) {
    role = Role::kC;
  } else if (StartsWithAny(file, {"libstdc++", "libc++"})) {
    role = Role::kCpp;
  }
  return role;
}

std::span<const CodeLocation> AllocatingCode::FromCaller(std::span<const CodeLocation> stack) {
  while (stack.size() > 1 && RoleAt(stack.front()) == Role::kAllocator) stack = stack.subspan(1);
  return stack;
}

AllocatingCode::Owner AllocatingCode::OwnerOf(std::span<const CodeLocation> stack) {
  std::size_t in_c = 0;
  while (in_c < stack.size() && RoleAt(stack[in_c]) == Role::kC) ++in_c;
  if (in_c < stack.size() && RoleAt(stack[in_c]) == Role::kAgent) return Owner::kRecorder;
  if (in_c > 0 && !CLibraryHandsOver(stack.first(in_c))) return Owner::kRuntime;
  // Up to the program's own code, if there is any.
  for (const CodeLocation& location : stack.subspan(in_c)) {
    const Role role = RoleAt(location);
    if (role == Role::kProgram) break;
    if (role == Role::kLoader || (role == Role::kCpp && IsKeptByCppLibrary(location))) {
      return Owner::kRuntime;
    }
  }
  return Owner::kProgram;
}

}  // namespace fg
