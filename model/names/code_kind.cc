#include "model/names/code_kind.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/text.h"
#include "model/facts.h"
#include "model/names.h"
#include "model/names/syntax.h"
#include "model/names/word_lists.h"
#include "model/profile.h"

namespace fg {
namespace {

/// string_view::find_first_of calls memchr for each character of the text.
std::size_t FindFirstOf(std::string_view text, char one, char other) {
  return std::min(text.find(one), text.find(other));
}

/// The functions by which Linux is entered, for formats that record no module.
bool IsKernelEntry(std::string_view name) {
  return StartsWithAny(name, {"entry_SYSCALL_", "do_syscall_64", "__x64_sys_", "__arm64_sys_",
                              "asm_exc_", "asm_sysvec_", "asm_common_interrupt", "el0t_64_",
                              "ret_from_fork", "system_call_fastpath"});
}

bool IsLibraryFolder(std::string_view parent, std::string_view folder) {
  if (parent == "share") return folder == "nodejs";
  if (parent == "lib" || parent == "lib64")
    return StartsWithAny(folder, {"python", "gcc", "clang", "ruby"});
  if (parent == "usr") return folder == "include";
  if (parent == "include") return folder == "c++";
  if (parent == "pkg") return folder == "mod";
  if (parent == ".cargo") return folder == "registry";
  return folder.ends_with("site-packages") || folder.ends_with("node_modules") ||
         folder.ends_with("node:internal") || folder.starts_with("glibc-") ||
         IsAny(folder, {"dist-packages", "sysdeps", "libstdc++-v3", "rustc"});
}

/// `node:path`, also as the location in `JS:~resolve node:path:1097:10`.
bool IsNodeBuiltIn(std::string_view name, std::string_view file) {
  if (file.starts_with("node:")) return true;
  ConsumeSuffix(name, ")");
  if (name.empty() || !IsDigit(name.back())) return false;
  std::string_view location = TakeLastWord(name);
  ConsumePrefix(location, "(");
  return location.starts_with("node:") && !location.starts_with("node::");
}

/// Also judges names that carry their location, as in `run (/usr/lib/python3.11/threading.py:9)`.
bool HasLibraryPath(std::string_view text) {
  if (Contains(text, "<frozen ")) return true;
  std::string_view parent;
  for (std::size_t end = 0; (end = text.find('/')) != std::string_view::npos;) {
    const std::string_view folder = text.substr(0, end);
    if (IsLibraryFolder(std::exchange(parent, folder), folder)) return true;
    text.remove_prefix(end + 1);
  }
  return false;
}

bool IsPythonStandardFile(std::string_view file) {
  return StartsWithAny(file, {"threading.py", "runpy.py", "selectors.py", "asyncio/", "importlib/",
                              "concurrent/futures/", "multiprocessing/", "json/", "logging/"});
}

/// What a statically linked program, or a format without modules, shows of the C library.
bool IsCLibraryName(std::string_view name) {
  if (IsAny(name, {"malloc",
                   "calloc",
                   "realloc",
                   "free",
                   "cfree",
                   "memalign",
                   "posix_memalign",
                   "aligned_alloc",
                   "sysmalloc",
                   "memcpy",
                   "memmove",
                   "memset",
                   "memcmp",
                   "memchr",
                   "bcmp",
                   "strlen",
                   "strcmp",
                   "strncmp",
                   "strchr",
                   "strcpy",
                   "strdup",
                   "qsort",
                   "qsort_r",
                   "printf",
                   "fprintf",
                   "snprintf",
                   "vfprintf",
                   "fwrite",
                   "fread",
                   "mmap",
                   "munmap",
                   "syscall",
                   "clone",
                   "clone3",
                   "start_thread",
                   "thread_start",
                   "execute_native_thread_routine",
                   "dl_main",
                   "mcount",
                   "frame_dummy",
                   "malloc_consolidate",
                   "unlink_chunk",
                   "munmap_chunk",
                   "mremap_chunk",
                   "sysmalloc_mmap",
                   "systrim",
                   "heap_trim",
                   "arena_get2",
                   "do_lookup_x",
                   "new_do_write",
                   "_start",
                   "_init",
                   "_fini",
                   "_exit",
                   "_mcount",
                   "Interpreter",
                   "call_stub"})) {
    return true;
  }
  if (StartsWithAny(name, {"_int_", "_dl_", "pthread_", "_pthread_", "tcache_", "tc_", "je_",
                           "msort_with_tmp", "PyEval_", "PyObject_", "PyRun_", "Py_", "pymain_",
                           "Builtins_", "rust_begin_"})) {
    return true;
  }
  // C and C++ reserve these names for their implementation. Python's `__init__` is not one.
  const bool is_reserved =
      name.size() > 2 && name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
  return is_reserved && !name.ends_with("__");
}

/// `runtime.mallocgc` and `net/http.(*conn).serve`, but not C's `hash.part.0`.
bool IsGoStandardName(std::string_view name) {
  const std::size_t end = FindFirstOf(name, '.', '/');
  return end != std::string_view::npos &&
         IsAny(name.substr(0, end),
               {"runtime", "internal", "sync",    "syscall",   "reflect", "fmt",      "os",
                "io",      "bufio",    "bytes",   "strings",   "strconv", "sort",     "slices",
                "maps",    "math",     "time",    "net",       "crypto",  "encoding", "compress",
                "regexp",  "unicode",  "context", "container", "hash",    "testing",  "errors"}) &&
         OwnName(name).size() < name.size() && !ContainsAny(name, {".py", ".js", ".rb"});
}

/// C++ programs have namespaces called `core` too, so the module inside has to be one of Rust's.
bool IsRustCoreName(std::string_view name) {
  if (!ConsumePrefix(name, "core::") && !ConsumePrefix(name, "alloc::")) return false;
  return IsAny(
      TakeUntil(name, ':'),
      {"alloc",       "array",     "borrow",     "boxed",   "cell",      "char", "clone",  "cmp",
       "collections", "convert",   "core_arch",  "default", "f32",       "f64",  "fmt",    "future",
       "hash",        "hint",      "intrinsics", "iter",    "mem",       "num",  "ops",    "option",
       "panic",       "panicking", "pin",        "ptr",     "raw_vec",   "rc",   "result", "slice",
       "str",         "string",    "sync",       "task",    "ub_checks", "vec"});
}

/// Whether a type or trait in Rust's `<Type as Trait>` is the standard library's. One with no path
/// is built in, or a parameter.
bool IsRustLibraryType(std::string_view type) {
  while (ConsumePrefix(type, "&") || ConsumePrefix(type, "mut ") || ConsumePrefix(type, "dyn ") ||
         ConsumePrefix(type, "<")) {
  }
  const auto crate_end = std::ranges::find_if_not(type, IsIdentifierCharacter);
  const std::string_view crate(type.begin(), crate_end);
  return !type.substr(crate.size()).starts_with("::") ||
         IsAny(crate, {"std", "core", "alloc", "hashbrown"});
}

/// `<Type as Trait>::f` is written by whoever owns one of the two, and `<Type>::f` by Type's owner.
bool IsRustLibraryImpl(std::string_view name) {
  const std::string_view impl = name.substr(1, SkipBrackets(name, 0) - 1);
  if (!IsRustLibraryType(impl)) return false;
  const std::size_t as = impl.rfind(" as ");
  if (as != std::string_view::npos) return IsRustLibraryType(impl.substr(as + 4));
  // Other languages have scopes such as `<lambda_1>` and `<unnamed>`.
  return Contains(impl, "::") ||
         StartsWithAny(impl, {"[", "*", "str>", "char>", "u8>", "u32>", "u64>", "usize>", "i32>",
                              "i64>", "f32>", "f64>"});
}

bool IsJdkName(std::string_view name) {
  return StartsWithAny(name, {"java.",
                              "java/",
                              "Ljava/",
                              "javax.",
                              "jdk.",
                              "jdk/",
                              "Ljdk/",
                              "sun.",
                              "sun/",
                              "Lsun/",
                              "Ljavax/",
                              "javax/",
                              "com.sun.",
                              "com/sun/",
                              "Lcom/sun/",
                              "kotlin.",
                              "kotlin/",
                              "Lkotlin/",
                              "scala.",
                              "scala/",
                              "Lscala/",
                              "I2C/C2I ",
                              "flush_icache_stub",
                              "vtable chunks"});
}

/// What HotSpot calls the code that it generates for itself. Out of a JIT map, most could be C.
bool IsJvmStub(std::string_view name) {
  if (name.find_first_of(".:") != std::string_view::npos) return false;
  const Words endings = {"_stub",        " stub",         "Blob",          "adapters",
                         "_Java",        "_arraycopy",    "_barrier_slow", " throw_exception",
                         "_static_call", "_virtual_call", "CacheBuffer",   " handlers"};
  return name.starts_with("jni_fast_") ||
         std::ranges::any_of(endings, [name](auto ending) { return name.ends_with(ending); });
}

/// `name` has neither a return type nor arguments.
bool IsLibraryName(std::string_view name) {
  if (name.ends_with("@plt")) return true;
  name = name.substr(0, name.find('@'));
  if (name.starts_with('<') && Contains(name, ">::")) return IsRustLibraryImpl(name);
  ConsumePrefix(name, "<");  // As in Python's `<built-in method len>`.
  return StartsWithAny(
             name, {"std::", "__gnu_cxx::", "__cxxabiv1::", "operator new", "operator delete",
                    "hashbrown::", "tcmalloc::", "boost::", "absl::", "v8::", "php::", "Builtin:",
                    "BytecodeHandler:", "Stub:", "built-in ", "method '"}) ||
         IsAny(name, {"(below main)", "(garbage collector)", "(program)", "(idle)"}) ||
         IsJdkName(name) || IsRustCoreName(name);
}

/// The assembly of the method itself is the last before its name.
bool IsDotNetLibrary(std::string_view name) {
  const std::size_t assembly = name.rfind(" [", name.find("::"));
  return assembly != std::string_view::npos &&
         StartsWithAny(name.substr(assembly + 2), {"System.", "Microsoft."});
}

bool IsScript(std::string_view name, std::string_view file) {
  return Contains(name, " (") || ContainsAny(Basename(file), {".py", ".js", ".ts", ".php", ".rb"});
}

[[gnu::flatten]] bool IsLibraryCode(std::string_view name, std::string_view file) {
  if (HasLibraryPath(file) || HasLibraryPath(name)) return true;
  if (IsNodeBuiltIn(name, file) || name.starts_with("StubRoutines")) return true;
  // .NET puts a method's assembly in brackets.
  if (name.starts_with("stub<") || ContainsAny(name, {" [System.", " [Microsoft."})) {
    return !Contains(name, "::") || IsDotNetLibrary(name);
  }
  if (IsScript(name, file) && !Contains(name, "::")) {
    if (file.starts_with('/')) return false;  // Its folders would have told.
    const std::size_t open = name.find('(');
    return IsPythonStandardFile(open == std::string_view::npos ? file : name.substr(open + 1));
  }
  std::string stripped;
  std::string_view bare = name;
  if (MayBeMangled(name) || Contains(name, "(")) bare = stripped = WithoutSignature(Demangle(name));
  if (IsLibraryName(bare)) return true;
  // Go's names have no return type, and Java's packages start with `io.` and `net.` too.
  if (IsGoStandardName(bare)) return name.starts_with(bare);
  return !Contains(bare.substr(0, bare.find('<')), "::") &&
         IsCLibraryName(bare.substr(0, FindFirstOf(bare, '@', '.')));
}

bool IsUnresolved(std::string_view name) {
  return IsBracketed(name) || name == "???" || (name.starts_with("0x") && ParseHex(name));
}

/// Folded stacks have no modules, but name one as `[libc.so.6]` or, from DTrace, as ``libc.so`f``.
std::string_view ModuleInName(std::string_view& name) {
  if (IsBracketed(name)) {
    const std::string_view inner = name.substr(1, name.size() - 2);
    return inner != "unknown" ? inner : std::string_view();
  }
  return Contains(name, "`") ? TakeUntil(name, '`') : std::string_view();
}

bool IsGeneratedForLibrary(const Profile& profile, const Function& function) {
  return IsJvmStub(function.name) || IsLibraryCode(function.name, profile.files[function.file]);
}

CodeKind KindOfCode(const Profile& profile, const Function& function, bool heed_origin) {
  std::string_view name = function.name;
  const Module& module = profile.modules[function.module];
  const std::string_view path = module.path.empty() ? ModuleInName(name) : module.path;
  ModuleKind kind = module.kind != ModuleKind::kUnknown ? module.kind : JudgeModule(path);
  if (heed_origin && function.origin != ModuleKind::kUnknown) kind = function.origin;

  if (kind == ModuleKind::kKernel || (path.empty() && IsKernelEntry(name)))
    return CodeKind::kKernel;
  if (kind == ModuleKind::kJit) return CodeKind::kJit;
  if (kind == ModuleKind::kLibrary || IsLibraryCode(name, profile.files[function.file])) {
    return CodeKind::kLibrary;
  }
  return IsUnresolved(name) ? CodeKind::kUnknown : CodeKind::kOwn;
}

}  // namespace

std::string_view CodeKindName(CodeKind kind) {
  switch (kind) {
    case CodeKind::kOwn:
      return "own code";
    case CodeKind::kLibrary:
      return "library";
    case CodeKind::kKernel:
      return "kernel";
    case CodeKind::kJit:
      return "JIT";
    case CodeKind::kInlined:
      return "inlined";
    case CodeKind::kUnknown:
      break;
  }
  return "unknown";
}

CodeKind KindOfFunction(const Profile& profile, FunctionId function) {
  return KindOfCode(profile, profile.functions[function], true);
}

bool IsOwnFunction(const Profile& profile, FunctionId function) {
  return IsOwnFunction(profile, function, KindOfFunction(profile, function));
}

bool IsOwnFunction(const Profile& profile, FunctionId function, CodeKind kind) {
  const Function& row = profile.functions[function];
  const std::string& module = profile.modules[row.module].path;
  switch (kind) {
    case CodeKind::kOwn:
      return true;
    case CodeKind::kJit:
      return !IsUnresolved(row.name) && !IsGeneratedForLibrary(profile, row);
    case CodeKind::kUnknown:
      return !module.empty() && !IsBracketed(module);
    default:
      return false;
  }
}

CodeKind KindOfFrame(const Profile& profile, FrameId frame) {
  const Frame& row = profile.frames[frame];
  if (row.inlined) return CodeKind::kInlined;
  const Function& function = profile.functions[row.function];
  const bool is_marked = row.mark != FrameMark::kNone;
  const CodeKind kind = KindOfCode(profile, function, is_marked);
  // A mark asks for its own colour. Otherwise, whose code it is tells more than how it was made.
  return kind == CodeKind::kJit && !is_marked && IsGeneratedForLibrary(profile, function)
             ? CodeKind::kLibrary
             : kind;
}

}  // namespace fg
