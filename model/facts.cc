#include "model/facts.h"

#include <array>
#include <utility>

#include "model/merge.h"
#include "model/metrics.h"
#include "model/names/word_lists.h"
#include "model/units.h"

namespace fg {
namespace {

bool IsJitModule(std::string_view module) {
  const std::string_view base = Basename(module);
  return (base.starts_with("perf-") && base.ends_with(".map")) ||
         StartsWithAny(base, {"jitted-", "[JIT]", "memfd:"}) || module == "//anon";
}

bool IsKernelModule(std::string_view module) {
  const std::string_view base = Basename(module);
  if (IsBracketed(module)) {  // perf names a loadable module like `[xfs]`.
    return !StartsWithAny(module, {"[unknown", "[vdso", "[vsyscall", "[vvar", "[heap", "[stack",
                                   "[anon", "[uprobes", "[JIT"});
  }
  return StartsWithAny(base, {"vmlinux", "kernel.kallsyms", "ntoskrnl"}) || base.ends_with(".ko") ||
         Contains(base, ".ko.") || IsAny(module, {"unix", "genunix", "kernel", "mach_kernel"});
}

/// Version managers install these under the user's home.
bool IsRuntime(std::string_view module) {
  const std::string_view base = Basename(module);
  const std::string_view unversioned = base.substr(0, base.find_last_not_of("0123456789.") + 1);
  return IsAny(unversioned,
               {"node", "nodejs", "java", "python", "ruby", "perl", "php", "dotnet"}) ||
         IsAny(base, {"libjava.so", "libjli.so", "libjimage.so", "libnio.so", "libnet.so",
                      "libverify.so", "libjsvml.so", "libcoreclr.so", "libclrjit.so"}) ||
         (base.starts_with("libstd-") && base.ends_with(".so"));
}

bool IsLibraryModule(std::string_view module) {
  if (module.empty()) return false;
  const std::string_view base = Basename(module);
  if (StartsWithAny(
          base,
          {"libc.so",     "libc-2",       "libm.so",    "libm-2",     "ld-linux",    "ld-2",
           "ld-musl",     "ld.so",        "libpthread", "libdl.so",   "librt.so",    "libstdc++",
           "libc++",      "libgcc_s",     "libgomp",    "libomp.",    "libtcmalloc", "libjemalloc",
           "libmimalloc", "libprofiler.", "libfgkit-",  "libasan",    "libtsan",     "libjvm.",
           "libpython",   "libnode.",     "libruby",    "libsystem_", "libdyld",     "vgpreload_",
           "linux-vdso",  "[vdso",        "[vsyscall",  "ntdll",      "kernel32",    "ucrtbase"})) {
    return true;
  }
  const bool is_installed =
      StartsWithAny(module, {"/usr/", "/lib/", "/lib32/", "/lib64/", "/bin/", "/System/",
                             "/system/", "/nix/store/"}) ||
      ContainsAny(module, {"/site-packages/", "/dist-packages/", "/lib-dynload/", "/node_modules/",
                           "/conda/", "/miniconda3/", "/anaconda3/", "/miniforge3/", "/.sdkman/",
                           "/Microsoft.NETCore.App/"});
  const bool is_shared = base.ends_with(".so") || base.ends_with(".node") ||
                         ContainsAny(base, {".so.", ".dylib"}) || Contains(module, ".framework/");
  const bool is_interpreter = StartsWithAny(base, {"python", "ruby", "perl", "php"});
  return IsRuntime(module) || (is_installed && (is_shared || is_interpreter));
}

Language LanguageOfFile(std::string_view file) {
  const std::string_view extension = file.substr(std::min(file.rfind('.'), file.size()));
  if (extension.empty()) return Language::kUnknown;
  if (extension == ".c") return Language::kC;
  if (IsAny(extension, {".cc", ".cpp", ".cxx", ".hpp", ".tcc"})) return Language::kCpp;
  if (extension == ".rs") return Language::kRust;
  if (extension == ".go") return Language::kGo;
  if (extension == ".java") return Language::kJava;
  if (IsAny(extension, {".js", ".mjs", ".cjs", ".ts"})) return Language::kJavaScript;
  if (extension == ".py") return Language::kPython;
  if (extension == ".rb") return Language::kRuby;
  return extension == ".php" ? Language::kPhp : Language::kUnknown;
}

/// As in `int java.util.Map.size()`.
bool IsInJvmMap(std::string_view name) {
  if (!name.ends_with(')')) return false;
  const std::string_view type = TakeUntil(name, ' ');
  const std::string_view method = TakeUntil(name, '(');
  return type.find_first_of(":(") == std::string_view::npos && Contains(method, ".") &&
         method.find_first_of(": ") == std::string_view::npos && !name.empty();
}

FrameMark TakeMark(std::string& name) {
  if (!name.ends_with(']')) return FrameMark::kNone;
  for (const FrameMark mark : {FrameMark::kKernel, FrameMark::kJit, FrameMark::kInlined}) {
    if (std::string_view rest = name; ConsumeSuffix(rest, SuffixOf(mark)) && !rest.empty()) {
      name.resize(rest.size());
      return mark;
    }
  }
  return FrameMark::kNone;
}

}  // namespace

ModuleKind JudgeModule(std::string_view path) {
  if (path.empty()) return ModuleKind::kUnknown;
  if (IsKernelModule(path)) return ModuleKind::kKernel;
  if (IsJitModule(path)) return ModuleKind::kJit;
  if (IsLibraryModule(path)) return ModuleKind::kLibrary;
  return IsBracketed(path) ? ModuleKind::kUnknown : ModuleKind::kOwn;
}

Language JudgeLanguage(std::string_view name, std::string_view file) {
  if (file.empty() && name.ends_with(')')) {  // As in `work (app.py:12)`.
    file = name.substr(0, name.find_last_not_of(":0123456789)") + 1);
  }
  if (const Language known = LanguageOfFile(file); known != Language::kUnknown) return known;
  if (name.starts_with("_Z")) {
    constexpr std::size_t kRustHash = std::string_view("17h0123456789abcdefE").size();
    const bool is_rust =
        name.size() > kRustHash && name.substr(name.size() - kRustHash, 3) == "17h";
    return is_rust ? Language::kRust : Language::kCpp;
  }
  if (StartsWithAny(name, {"_RN", "_RI"})) return Language::kRust;
  if (StartsWithAny(name, {"JS:", "LazyCompile:", "Builtin:", "BytecodeHandler:"})) {
    return Language::kJavaScript;
  }
  if (StartsWithAny(name, {"java.", "java/", "jdk.", "jdk/"}) ||
      (name.starts_with('L') && Contains(name, ";")) || IsInJvmMap(name)) {
    return Language::kJava;
  }
  if (name.ends_with(']') && Contains(name, ")[") && Contains(name, "::")) return Language::kDotNet;
  if (name.starts_with("py::") && Contains(name, ".py")) return Language::kPython;
  return StartsWithAny(name, {"runtime.", "main.(", "main.main"}) ? Language::kGo
                                                                  : Language::kUnknown;
}

MetricKind JudgeMetric(const Metric& metric) {
  if (metric.kind != MetricKind::kUnknown) return metric.kind;
  const std::string name = ToLower(WithoutModifiers(metric.name));
  if (metric.unit == "bytes") return MetricKind::kMemory;
  if (IsAny(name, {"cpu", "cpu-clock", "task-clock", "cycles", "cpu-cycles", "cpu time"}) ||
      name.ends_with("/cycles/")) {
    return MetricKind::kCpu;
  }
  if (IsAny(name, {"wall", "wall-clock"})) return MetricKind::kWall;
  if (IsAny(name, {"offcpu-time", "delay", "wait", "lock-held"})) return MetricKind::kWait;
  // These could be of anything.
  const bool is_vague = NanosecondsPer(metric.unit) || IsAny(metric.unit, {"samples", "percent"}) ||
                        IsAny(name, {"weight", "before", "samples", "cost"});
  return is_vague ? MetricKind::kUnknown : MetricKind::kCount;
}

void TakeMarksFromNames(Profile& profile) {
  Table<FunctionId, FrameMark> marks;
  for (Function& function : profile.functions) {
    const FrameMark mark = marks[marks.Add(TakeMark(function.name))];
    if (mark == FrameMark::kKernel) function.origin = ModuleKind::kKernel;
    if (mark == FrameMark::kJit) function.origin = ModuleKind::kJit;
  }
  if (std::ranges::count(marks, FrameMark::kNone) == std::ssize(marks)) return;
  for (Frame& frame : profile.frames) {
    if (marks[frame.function] != FrameMark::kNone) frame.mark = marks[frame.function];
    frame.inlined |= frame.mark == FrameMark::kInlined;
  }
  Rebuild(profile);
}

std::string_view SuffixOf(FrameMark mark) {
  return std::array{"", "_[k]", "_[j]", "_[i]", ""}.at(static_cast<std::size_t>(mark));
}

}  // namespace fg
